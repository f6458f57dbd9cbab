"""The Segments page: what kinds of customer there are.

A search clusters the customers once for each number of segments, k, in a range. Its `sweep` holds
all those results, a `solution` is the result at one k, and `run.k` is the k that is shown.

Start with `overview`, which has the choice of a segmentation, its headline and its controls.
`search_form` starts a new search. Each tab is a function of the segment run and its dataset:
`profiles_tab` (with its `cards`), `methods_tab` and `assign_tab`. RFM groups have no k to choose,
and have `rfm_groups_tab` and `moves_tab` in place of the first two.
"""
