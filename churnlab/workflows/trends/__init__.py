"""Load what the Trends page shows, and hand it to the rules in `churnlab.trends`.

- `dataset_trends.py`: everything that needs no model. Start here.
- `ledgers.py`: a dataset's ledger, and the amounts in it.
- `groups.py`: the columns and segments that trends can be split by.
- `pockets.py`: pockets with their money, their customers, and their use in a campaign.
- `forecasts.py`: a model's forecast.
"""
