"""Charts of customer segments.

A `sweep` is one run's search over k, the number of segments, and a `solution` is its segmentation
at one k. A `segment` is a number from 0, for the largest. A trait is a column's mean, or the share
with one of its values, in a segment against all customers.

- `overview.py`: what every segmentation has, from its rates and map to its elbow. Start here.
- `details.py`: one segment's traits and aisles, column weights, fuzzy memberships, and a new file.
- `methods.py`: several methods side by side.
- `rfm.py`: a shop's named groups, and who moved between them.
"""
