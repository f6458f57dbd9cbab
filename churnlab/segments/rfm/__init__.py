"""The named RFM groups of a shop's customers: recency, frequency and monetary value.

Unlike the clusterers, this method follows a fixed rule, and always has the same ten segments.

Start at `grouping.find_rfm_groups`. `groups` lists the names, `scoring` finds the cut points and
applies them, `moves` counts who changed group, and `summary` is what a run stores about all that.
"""
