"""Splits, metrics, curves, intervals and the Pareto front."""
