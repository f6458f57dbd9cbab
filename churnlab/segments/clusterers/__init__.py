"""The segment methods, as scikit-learn clusterers on a matrix of numbers without gaps.

Start at `base.Clusterer`, and at `kmeans` for the simplest example. `fuzzy`, `hierarchical` and
`deep_belief` give memberships, and `subspace` weights the columns. Each method from a paper has a
page in docs/methods, with its formulas and its departures from that paper.
"""
