"""Lifetime value, and customers grouped by value and risk."""
