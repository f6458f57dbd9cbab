"""From a model's probabilities to amounts of money, with the formulas in `churnlab.value`.

Start with `customer_values`, which values a file's customers and groups them into quadrants.
`projection` picks the formula that fits the dataset, and feeds it from the survival or spend model.
"""
