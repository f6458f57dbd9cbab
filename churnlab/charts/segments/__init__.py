"""Charts of customer segments.

- `overview.py`: what every segmentation has, from its rates and map to its elbow. Start here.
- `details.py`: one segment's traits and aisles, what only some methods find, and a new file.
- `methods.py`: several methods side by side.
"""
