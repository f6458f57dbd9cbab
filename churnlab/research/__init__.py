"""Replications of the five papers: what each printed, what we run, and how the two compare.

Start at any module in `papers`, which lists a paper's figures and designs its experiment. Then:

- `drafting` fits that design to a dataset, with the builder in `design` and a size from `sizes`.
- The result is an `experiment`: a list of `cells`, each of which is one measurement.
- `runner` measures one cell, on the rows that `samples` draws, with the figures of `metrics`.
- `comparison` sets the results beside the published figures, and `verdicts` says what helps.

A paper's *system* is the model that it proposes, and a *stage* is one part of that, such as its
tuning. An *exhibit* is a table or chart of results. A *contrast* is a paired comparison of two
variants over several seeds. A *repair* is our correction of a method as the paper prints it.

`paper` and `public_files` hold the types that describe a paper and its datasets. docs/research.md
explains the method.
"""
