"""The commands, each in the module of its name.

`segment` and `assign` share `segments.py`, and `runs` and `models` share `listing.py`. A new
command must also be listed in `cli/main.py`. `score.py` is a short one to start with.
"""
