"""Is churn rising, where, and what will it cost? Counts and their intervals, without a model.

- `monthly.py`: customers and leavers in each month. Start here.
- `change.py`: whether churn has really changed, or only the mix of customers has.
- `revenue.py`: the movements of recurring revenue, and gross and net retention.
- `cohorts.py`: those who joined together, followed through time. `shop.py` does that for a shop.
- `survival.py`: Kaplan-Meier curves.
- `episodes.py`: the time that a customer spent in one group, such as a plan.
- `pockets.py`: small groups with a high rate, which `rule_search.py` finds and `rule_words.py`
  names.
- `forecast.py`: the interval around a model's expected leavers.
- `past_forecasts.py`: how such forecasts would have done before.
- `rates.py`: the interval of a share.
"""
