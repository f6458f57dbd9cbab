"""The settings that turn probabilities into amounts, on the Value and Campaign pages.

Start with `value_settings.valuation_or_ask`. It returns the valuation, or ends the page with the
question that is still open: what a customer is worth (`amount_source`), or over what time the
file's leavers left (`window_question`). Every answer is stored in the dataset's `Assumptions`,
through `saving`.
"""
