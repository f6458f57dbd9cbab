"""What customers are worth, and what contacting them earns. Nothing here reads or stores a file.

Customer lifetime value (CLV) is computed in `lifetime_value.py`, so start there. A shop's customers
are never seen to leave, so their value is the expected spend of `expected_spend.py` instead.

The modules, in the order in which a valuation uses them:

- `assumptions.py`: what the analyst says about money, such as the margin and the horizon.
- `outcome_window.py`: the period that a dataset's probabilities cover.
- `amounts.py`: what each customer pays.
- `base_rate.py`: the correction of probabilities for an oversampled file.
- `lifetime_value.py`: the value of those who pay until they leave.
- `purchase_models.py`, `expected_spend.py`: the value of a shop's customers.
- `outlook.py`: each customer's value and value at risk in money.
- `quadrants.py`: customers grouped by value and risk.
- `valuation.py`: the result that pages and reports show.
- `profit.py`: the cost and the expected profit of a contact.
"""
