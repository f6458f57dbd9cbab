"""Clusterers, their quality and the profiles of their segments."""
