"""Customer segmentation: finding segments, measuring their quality, and describing them.

Start at `sweep.run_sweep`, which segments a dataset at each k of a range. On its way:

- `embedding` turns customers into points, with `levenshtein` for text that counts by its spelling.
- A method of the `catalogue`, one of the `clusterers`, learns an `assignment` rule from the points.
- `evaluator` measures the segments by the `indices`, and describes them in `profiles` and `aisles`.
- `solutions` holds the results, and suggests a k.

A `segmenter.Segmenter` is what is kept to place the customers of a later file. `outcome_rates`
compares the finished segments' outcomes.
"""
