"""What a plan's rule would have earned on the model's test rows, whose outcomes are known."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from churnlab.campaigns.filters import CustomerFilter, FilterColumns, apply_filters
from churnlab.campaigns.readouts.effect import Z_95
from churnlab.data.schema import Schema, name_key
from churnlab.evaluation.assessment import ScoredRows
from churnlab.record import Array, Record
from churnlab.value.base_rate import true_rate_weights
from churnlab.value.profit import OfferTerms, expected_maximum_profit
from churnlab.value.valuation import Valuation

# A backtest's figures are given for this many customers.
PER_CUSTOMERS = 1000
# With fewer contacts, one customer decides the result, and its interval is far too narrow.
_MIN_CONTACTS = 30

# Whom to contact: those with the highest expected profit, as the plan does; as many of those with
# the highest probability; as many at random; or everyone.
TargetingRule = Literal["plan", "risk", "random", "everyone"]


class RuleEarnings(Record):
    """What one targeting rule would have earned per 1,000 customers (`PER_CUSTOMERS`).

    Attributes
    ----------
    rule
        The targeting rule.
    contacts
        How many customers it contacts.
    profit
        The profit of those contacts, after costs.
    margin
        The margin of error, which is half the width of the profit's 95% interval.
    """

    rule: TargetingRule
    contacts: float
    profit: float
    margin: float


class Backtest(Record):
    """The plan's rule beside three simpler ones, on the test rows.

    Attributes
    ----------
    rows
        How many test rows there were.
    earned
        The earnings of each `TargetingRule`, in the order in which they are listed there.
    """

    rows: int
    earned: tuple[RuleEarnings, ...]

    def earnings_of(self, rule: TargetingRule) -> RuleEarnings:
        """The entry of `earned` that belongs to this rule."""
        return next(earnings for earnings in self.earned if earnings.rule == rule)

    @property
    def has_enough_contacts(self) -> bool:
        """Whether the plan's rule chose enough test rows for the result to mean something."""
        return self.rows * self.earnings_of("plan").contacts / PER_CUSTOMERS >= _MIN_CONTACTS


def filters_for_test_rows(
    filters: Sequence[CustomerFilter], planned_schema: Schema, training_schema: Schema
) -> list[CustomerFilter]:
    """Drop the filters on columns that only a later file has, as the test rows lack those."""
    new_columns = {
        name_key(column.name)
        for column in planned_schema.columns
        if not training_schema.find_column(column.name)
    }
    return [rule for rule in filters if name_key(rule.column) not in new_columns]


def backtest_plan(
    test_customers: FilterColumns,
    filters: Sequence[CustomerFilter],
    valuation: Valuation,
    terms: OfferTerms,
    max_share: float,
) -> Backtest | None:
    """Backtest a plan on the test rows that pass its filters.

    Parameters
    ----------
    test_customers
        The test rows of the training file, valued as if all were still active.
    filters
        The plan's filters.
    valuation
        The plan's valuation, which gives the true rate and the source of the amounts.
    terms
        The costs and the acceptance.
    max_share
        The share of the customers that the budget reaches.

    Returns
    -------
    Backtest or None
        None unless some of these rows had the outcome, and some did not.
    """
    dataset = test_customers.dataset
    customers = test_customers.value_map.customers
    labels = dataset.labels[customers.index]
    weights = true_rate_weights(labels, valuation.file_rate, valuation.assumptions.true_rate)
    # The test rows are a sample, so they may well lack a value that a filter names.
    passes = apply_filters(filters, test_customers, check=False)
    test_rows = customers.assign(label=labels, weight=weights)[passes]

    source = valuation.assumptions.source
    has_worth = test_rows["worth"] > 0
    if source and has_worth.any() and _any_leaks(source.columns, dataset.schema):
        # The amount is a leak, so a zero is taken to have been cleared on leaving. It is imputed
        # with the other customers' mean worth, weighted by their probability.
        others = test_rows[has_worth]
        average_worth = np.average(others["worth"], weights=others["probability"])
        test_rows["worth"] = test_rows["worth"].where(has_worth, average_worth)

    if test_rows["label"].nunique() != 2:
        return None
    return run_backtest(test_rows, terms, max_share)


def run_backtest(test_rows: pd.DataFrame, terms: OfferTerms, max_share: float) -> Backtest:
    """Work out what each targeting rule would have earned.

    Parameters
    ----------
    test_rows
        Each customer's `probability`, `offer_risk` and `worth`, as for `select_contacts`; their
        `label`, which is 1 if they had the outcome in the window; and their `weight` in the real
        population.
    terms
        The costs and the acceptance.
    max_share
        The share of the customers that the budget reaches.
    """
    probability = test_rows["probability"].to_numpy()
    offer_risk = test_rows["offer_risk"].to_numpy()
    worth = test_rows["worth"].to_numpy()
    weights = test_rows["weight"].to_numpy() / test_rows["weight"].sum()

    expected_profit = terms.expected_profit(offer_risk, worth)
    # Labels cover the window, but an offer may hold for a different time. So each is scaled by the
    # ratio of the risk while the offer holds to the risk in the window.
    scaled_labels = test_rows["label"].to_numpy() * offer_risk / probability
    realised_profit = terms.expected_profit(offer_risk, worth, scaled_labels)

    share = min(max_share, weights[expected_profit > 0].sum())
    contacted_by_rule: dict[TargetingRule, Array] = {
        "plan": _within_top_share(expected_profit, weights, share),
        "risk": _within_top_share(probability, weights, share),
        # This is the expected result of a random draw, in which each row has the same chance.
        "random": np.full(len(weights), share),
        "everyone": np.ones(len(weights)),
    }
    earned = tuple(
        _rule_earnings(rule, contacted, realised_profit, weights)
        for rule, contacted in contacted_by_rule.items()
    )
    return Backtest(rows=len(test_rows), earned=earned)


def expected_maximum_profit_per_customer(
    valuation: Valuation, terms: OfferTerms, test_scores: ScoredRows
) -> float:
    """A model's expected maximum profit (EMP), with every leaver at the risk-weighted mean worth.

    Parameters
    ----------
    valuation
        The customers with their value. Only the active ones count.
    terms
        The costs of a contact and of the offer.
    test_scores
        The model's probabilities for its test rows, with their labels.

    Returns
    -------
    float
        The profit for each customer, or zero if no customer is active.
    """
    active = valuation.value_map.active
    if active.empty:
        return 0.0
    labels = test_scores.labels
    sample_weight = true_rate_weights(labels, valuation.file_rate, valuation.assumptions.true_rate)
    average_worth = float(np.average(active["worth"], weights=active["offer_risk"]))
    risk_multiplier = active["offer_risk"].sum() / active["probability"].sum()
    profit, _ = expected_maximum_profit(
        labels, test_scores.probability, average_worth, terms, sample_weight, risk_multiplier
    )
    return profit


def _any_leaks(columns: Sequence[str], schema: Schema) -> bool:
    """Whether any of these columns gives the outcome away."""
    return any(schema.column(name).leak for name in columns)


def _within_top_share(scores: Array, weights: Array, share: float) -> Array:
    """How much of each row lies within the top `share` by score. One row may lie partly in it."""
    order = np.argsort(-scores, kind="stable")
    weight_beyond_share = weights[order].cumsum() - share
    within = np.empty(len(scores))
    within[order] = (1 - weight_beyond_share / weights[order]).clip(0, 1)
    return within


def _rule_earnings(
    rule: TargetingRule, contacted: Array, realised_profit: Array, weights: Array
) -> RuleEarnings:
    """Total a rule's earnings. `contacted` is from 0 to 1 for each row, and weights sum to 1."""
    profits = contacted * realised_profit
    mean_profit = weights @ profits
    standard_error = np.linalg.norm(weights * (profits - mean_profit))
    margin = Z_95 * standard_error
    return RuleEarnings(
        rule=rule,
        contacts=PER_CUSTOMERS * weights @ contacted,
        profit=PER_CUSTOMERS * mean_profit,
        margin=PER_CUSTOMERS * margin,
    )
