"""The learner families, and batch prediction for their fitted models."""
