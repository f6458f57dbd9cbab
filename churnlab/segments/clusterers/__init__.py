"""The segment methods, as scikit-learn clusterers on a numeric matrix without missing values.

Start at `base.Clusterer`, and at `kmeans` for the simplest example. `fuzzy`, `hierarchical` and
`deep_belief` give soft memberships, and `subspace` weights the columns. Each method from a paper
has a page in docs/methods, with its formulas and its departures from that paper.

A column is one of the file's, and an axis is one of the matrix's: a category has several axes.
"""
