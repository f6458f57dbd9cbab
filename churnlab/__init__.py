"""Customer segments, churn models and the money at risk."""

__version__ = "0.1.0"
