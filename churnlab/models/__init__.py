"""Classifiers, their catalogue, and how they are fitted, tuned and blended."""
