"""The `MetricName` enumeration, in a module that the command line can import without numpy."""

from enum import StrEnum


class MetricName(StrEnum):
    """The built-in metrics."""

    ACCURACY = "accuracy"
    BALANCED_ACCURACY = "balanced_accuracy"
    SENSITIVITY = "sensitivity"
    SPECIFICITY = "specificity"
    PRECISION = "precision"
    F1 = "f1"
    SENSITIVITY_SPECIFICITY = "sensitivity_specificity"
    ROC_AUC = "roc_auc"
    BRIER = "brier"
    LOG_LOSS = "log_loss"
    MAE = "mae"
    MSE = "mse"
    RMSE = "rmse"
    SCORE = "score"
    LOSS = "loss"
