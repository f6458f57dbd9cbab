"""The Segments page: what kinds of customer there are.

Start with `overview`, which has the choice of a segmentation, its headline and its controls.
`search_form` starts a new search. Each tab is a function of the segment run and its dataset:
`profiles_tab` (with its `cards`), `methods_tab` and `assign_tab`.
"""
