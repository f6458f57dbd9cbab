"""Survival analysis for subscriptions: the risk of leaving in each month after the window.

A classifier says who leaves within one window. Lifetime value needs all the later months too.

- `hazard`: the hazard model. Start here.
- `customer_months`: the rows that it learns from.
- `hazard_terms`: its basis functions and their priors. `poisson`: how its weights are found.
- `carry_over`: joins a classifier's risk in the window to the hazard model's later months.
"""
