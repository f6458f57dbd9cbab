"""From scored customers and a brief to a plan: who is eligible, who is chosen, and how that rule did on test rows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.campaigns import suppression
from churnlab.campaigns.backtest import Backtest, run_backtest
from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.plan import CampaignSettings, ContactSelection
from churnlab.data.dataset import Dataset, typed_column
from churnlab.data.inference.roles import feature_role
from churnlab.data.schema import Role, name_key
from churnlab.data.status import Status
from churnlab.errors import InputError
from churnlab.evaluation.assessment import ScoredRows
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.value.assumptions import Assumptions
from churnlab.value.base_rate import true_rate_weights
from churnlab.value.profit import OfferTerms, expected_maximum_profit
from churnlab.value.quadrants import ValueMap
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.later_files import later_performance
from churnlab.workflows.scoring.segments import current_segment_run, segment_titles
from churnlab.workflows.scoring.valuation import map_like, value_scored_customers
from churnlab.workspace.records.datasets import Campaign, Proposal

GROUP, SEGMENT = "Group", "Segment"
ON_OPEN_LIST = "on the list of an open campaign"


@dataclass(frozen=True)
class Audience:
    """Scored customers with their value, and each row's segment."""

    customers: ScoredCustomers
    valuation: Valuation
    segments: pd.Series

    def cells(self, name: str) -> pd.Series:
        """What a filter on this name looks at, for each customer."""
        return _cells(name, self.customers.dataset, self.valuation.value_map, self.segments)


@dataclass(frozen=True)
class CampaignPlan:
    """`chosen` and `lapsed` are indexed by file row. `campaigns` are those that there were when it was made."""

    audience: Audience
    proposal: Proposal
    chosen: pd.DataFrame
    lapsed: pd.Index
    campaigns: list[Campaign]


def build_audience(customers: ScoredCustomers, assumptions: Assumptions) -> Audience:
    return Audience(
        customers, value_scored_customers(customers, assumptions), segments_of(customers)
    )


def plan_campaign(
    audience: Audience, brief: CampaignSettings, but: Campaign | None = None
) -> CampaignPlan:
    """The customers of every open campaign stay off it, `but` those of one that is being planned again."""
    customers, model, everyone = (
        audience.customers,
        audience.customers.model,
        audience.valuation.value_map.customers,
    )
    if not model.report.assessment.beats_chance:
        raise InputError(
            f"{model.name} cannot be told apart from guessing, so it cannot say whom to contact."
        )
    campaigns = [campaign for campaign in model.workspace.campaigns.all() if campaign != but]
    barred = {
        reason: rows[everyone.index]
        for reason, rows in _barred(customers, brief, campaigns).items()
    }
    cells = {one.column: audience.cells(one.column) for one in brief.filters}
    for one in brief.filters:
        one.check(cells[one.column])
    barred["outside the filter"] = ~_passes(brief.filters, len(everyone), cells.__getitem__)
    eligible, left_off = np.ones(len(everyone), dtype=bool), {}
    for reason, rows in barred.items():
        left_off[reason] = int((eligible & rows).sum())
        eligible &= ~rows
    other_reasons = [rows for reason, rows in barred.items() if reason != _inactive(customers)]
    lapsed = (everyone["status"] == Status.LAPSED).to_numpy() & ~np.any(other_reasons, axis=0)
    valuation = audience.valuation
    terms = brief.terms(valuation.default_costs, model.predicts_loss)
    # Another seed for each campaign keeps the same customers from being held back every time.
    seed = sum(campaign.dataset == model.dataset_id for campaign in campaigns)
    choice = ContactSelection.among(everyone[eligible], brief, terms, seed)
    affordable = terms.affordable_contacts(brief.budget)
    reach = (
        1.0
        if affordable is None
        else affordable / (1 - brief.control_share) / max(eligible.sum(), 1)
    )
    contacts = choice.chosen.index[~choice.chosen["control"]]
    proposal = Proposal(
        run=model.run.id,
        model=model.report.key,
        model_name=model.name,
        table_hash=customers.table_hash,
        file_name=customers.name,
        roles=model.dataset.schema.replace(id_column=customers.dataset.schema.id_column),
        assumptions=audience.valuation.assumptions,
        settings=brief,
        terms=terms,
        forecast=choice.forecast,
        backtest=_backtest(audience, brief, terms, reach),
        left_off={reason: count for reason, count in left_off.items() if count},
        overlap=suppression.in_campaigns(customers, campaigns, controls=False)[contacts].sum(),
        as_of=customers.dataset.as_of if customers.dataset.source.is_dated else None,
        window_days=valuation.window.days if valuation.window else None,
        spend_days=valuation.spend_days,
        kept_months=valuation.assumptions.kept_months
        if valuation.basis in ("own rate", "hazard")
        else None,
    )
    return CampaignPlan(audience, proposal, choice.chosen, everyone.index[lapsed], campaigns)


def expected_maximum_profit_per_customer(
    valuation: Valuation, terms: OfferTerms, tested: ScoredRows
) -> float:
    """The expected maximum profit for each customer, with what keeping the average leaver is worth."""
    weights = true_rate_weights(tested.labels, valuation.file_rate, valuation.assumptions.true_rate)
    remaining = valuation.value_map.active
    if remaining.empty:
        return 0.0
    worth = float(np.average(remaining["worth"], weights=remaining["offer_risk"]))
    stretch = remaining["offer_risk"].sum() / remaining["probability"].sum()
    return expected_maximum_profit(
        tested.labels, tested.probability, worth, terms, weights, stretch
    )[0]


def _inactive(customers: ScoredCustomers) -> str:
    return customers.dataset.source.inactive_label or customers.model.outcome.words.already


def _barred(
    customers: ScoredCustomers, brief: CampaignSettings, campaigns: Sequence[Campaign]
) -> dict[str, Array]:
    """The rows that cannot be on a list, by reason. Those who have the outcome come first."""
    model, dataset, history = customers.model, customers.dataset, customers.history
    if model.dataset.schema.id_column and not dataset.schema.id_column:
        name = quote_names([model.dataset.schema.id_column])
        raise InputError(
            f"The file lacks {name}, so a list could not say who is meant. Export it again."
        )
    refusals = {
        name: rows for name, rows in history.opted_out().items() if name not in brief.not_opt_outs
    }
    measured = [campaign for campaign in campaigns if campaign.is_open]
    not_started = customers.statuses == Status.NOT_STARTED
    return {
        _inactive(customers): history.already(customers.is_inactive & ~not_started),
        "not started": not_started,
        "without an ID": np.zeros(dataset.row_count, dtype=bool)
        if dataset.ids is None
        else dataset.ids.isna().to_numpy(),
        **{f"opted out in {quote_names([name])}": rows for name, rows in refusals.items()},
        "on a do-not-contact list": suppression.on_lists(
            model.workspace, model.dataset_id, customers.table_hash, dataset
        ),
        "in an open control group": suppression.in_campaigns(customers, measured, controls=True),
        # A second offer would count towards the first one's readout.
        ON_OPEN_LIST: suppression.in_campaigns(customers, measured, controls=False),
    }


def warm_caches(customers: ScoredCustomers) -> None:
    """Do for a later file, in one wait, what pages would otherwise stop for one after another."""
    _ = customers.probability, customers.drifts, customers.training_rows, segments_of(customers)
    # What is wrong with the file is said where it matters.
    with suppress(InputError):
        for scored in (customers, customers.model.training_customers):
            _barred(scored, CampaignSettings(), customers.model.workspace.campaigns.all())
        later_performance(customers)


def segments_of(customers: ScoredCustomers) -> pd.Series:
    model = customers.model
    run = current_segment_run(model.workspace.runs(model.dataset_id))
    key, later = (
        run and (run.id, *run.sweep.solution(run.k).titles),
        customers.raw_table if customers.is_later else None,
    )
    return customers.memo(
        "segments", lambda: segment_titles(model.workspace, run, model.dataset, later), key
    )


def _cells(name: str, dataset: Dataset, value_map: ValueMap, segments: pd.Series) -> pd.Series:
    rows = value_map.customers.index
    if dataset.schema.find_column(name) is None and name_key(name) in map(
        name_key, (GROUP, SEGMENT)
    ):
        return (
            value_map.group_names
            if name_key(name) == name_key(GROUP)
            else segments.loc[rows].str[:1]
        )
    column = dataset.schema.column(name)
    if column.role not in (Role.NUMBER, Role.CATEGORY):
        column = column.replace(role=feature_role(dataset.table, column.name))
    return typed_column(dataset.table, column, dataset.schema.as_of).loc[rows]


def _passes(
    filters: Sequence[CustomerFilter], rows: int, cells: Callable[[str], pd.Series]
) -> Array:
    return np.asarray(
        np.all(
            [np.ones(rows, dtype=bool), *(one.matches(cells(one.column)) for one in filters)],
            axis=0,
        )
    )


def _backtest(
    audience: Audience, brief: CampaignSettings, terms: OfferTerms, reach: float
) -> Backtest | None:
    """Test rows are taken as they were before their outcome, under those filters that they can be put through."""
    model, valuation = audience.customers.model, audience.valuation
    dataset = model.dataset
    # No plan contacts those of a log who had already lapsed.
    rows = np.flatnonzero(model.split.test & (dataset.statuses != Status.LAPSED))
    probability = model.predictions["test_probability"].to_numpy()
    active = np.full(dataset.row_count, Status.ACTIVE)
    tested = map_like(
        valuation, model.projector(valuation.assumptions), dataset, rows, probability, active
    )
    segments = (
        segments_of(model.training_customers) if audience.customers.is_later else audience.segments
    )
    later_only = {
        name_key(c.name)
        for c in audience.customers.dataset.schema.columns
        if not dataset.schema.find_column(c.name)
    }
    filters = [one for one in brief.filters if name_key(one.column) not in later_only]
    kept = _passes(filters, len(rows), lambda name: _cells(name, dataset, tested, segments))
    labels = dataset.labels[rows]
    weight = true_rate_weights(labels, valuation.file_rate, valuation.assumptions.true_rate)
    table = tested.customers.assign(happened=labels, weight=weight)[kept]
    source = valuation.assumptions.source
    paying = table["worth"] > 0
    if source and paying.any() and any(dataset.schema.column(name).leak for name in source.columns):
        # The amount was cleared for those who left, so they count as the others at risk do on average.
        usual = np.average(table["worth"][paying], weights=table["probability"][paying])
        table["worth"] = table["worth"].where(paying, usual)
    return run_backtest(table, terms, reach) if table["happened"].nunique() == 2 else None
