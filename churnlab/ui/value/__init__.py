"""The Value page: where the money is at risk, and why.

The page has three views, each a function of the scoring model. Start with `money_view`, which
shows the groups of `group_cards`. `why_view` explains the scores of the whole file, and
`customer_view` those of one customer. The settings behind the amounts are in `ui.widgets.money`.
"""
