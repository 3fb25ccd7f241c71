"""Metrics: a `PredictionTable` in, a `MetricEstimate` out."""
