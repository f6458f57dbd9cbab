"""Customer segmentation: finding segments, measuring their quality, and describing them.

Start at `sweep.run_sweep`. A sweep segments a dataset once for each number of segments, k, in a
range. On its way:

- `embedding` turns customers into points, and `levenshtein` places text by its edit distance.
- A method of the `catalogue`, one of the `clusterers`, learns an `assignment` rule from the points.
- `evaluator` measures the segments by the `indices`, and describes them in `profiles` and `aisles`.
- `solutions` holds the results, and suggests a k.

`rfm` has a shop's named groups, which follow a rule and need no sweep.

A `segmenter.Segmenter` is what is kept to place the customers of a later file. `outcome_rates`
compares the finished segments' outcomes, and `given_names` carries the analyst's names over to a
new sweep.
"""
