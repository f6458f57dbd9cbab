"""The options of the `campaign` command, and the settings that they stand for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.offers import Offer
from churnlab.campaigns.settings import CampaignSettings
from churnlab.cli.options import (
    AmountType,
)
from churnlab.data.outcome import OutcomeKind
from churnlab.data.schema import Schema
from churnlab.errors import InputError
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.explain.typed_choices import split_action, with_typed_choices
from churnlab.text import quote_names
from churnlab.value.assumptions import AmountPeriod, AmountSource, Assumptions, LeftWithin
from churnlab.workflows.scoring.customers import ScoringModel

# Text that looks like a number, which tells an amount in --value from a misspelt column.
_NUMBER = re.compile(r"[-+\d.e]+")
# COLUMN>=NUMBER, COLUMN<=NUMBER or COLUMN=VALUE. The "=" of "!=" does not count.
_RULE = re.compile(
    r"(?P<column>.+?)\s*"
    r"(?:(?P<side>[<>])=\s*(?P<limit>-?\d+(?:\.\d+)?)|(?<![<>!])=\s*(?P<value>.+))"
)


@dataclass(frozen=True)
class CampaignOptions:
    """The command's options, which their help texts explain. `budget` is --spend."""

    out: Path | None
    controls_out: Path | None
    lapsed_out: Path | None
    columns: Sequence[str]
    changeable: Sequence[str]
    actions: Sequence[str]
    dry_run: bool
    as_json: bool
    budget: float | None
    contact_cost: float | None
    offer_cost: float | None
    acceptance: float
    uplift: str | None
    offers: Sequence[str]
    beyond_tested: bool
    control_share: float
    rest_days: int
    where: Sequence[str]
    do_not_contact: Sequence[Path]
    not_opt_outs: Sequence[str]
    value: str | None
    period: AmountPeriod | None
    margin: float | None
    true_rate: float | None
    kept_months: int | None
    spend_days: int | None
    kind: OutcomeKind | None
    left_within: LeftWithin | None
    accept_changes: bool
    model: str | None


def parse_filters(rules: Iterable[str]) -> list[CustomerFilter]:
    """Turn the rules of --where into filters. Several values for one column are alternatives."""
    filters: dict[str, CustomerFilter] = {}
    for rule in rules:
        match = _RULE.fullmatch(rule)
        if match is None:
            raise InputError(
                f"{quote_names([rule])} is no rule. "
                "Write COLUMN=VALUE, COLUMN>=NUMBER or COLUMN<=NUMBER."
            )
        column = match["column"]
        so_far = filters.get(column, CustomerFilter(column=column))
        if match["side"] == ">":
            filters[column] = so_far.replace(low=float(match["limit"]))
        elif match["side"] == "<":
            filters[column] = so_far.replace(high=float(match["limit"]))
        else:
            filters[column] = so_far.replace(values=(*so_far.values, match["value"]))
    return list(filters.values())


def assumptions_from(model: ScoringModel, options: CampaignOptions) -> Assumptions:
    """The stored assumptions about money, with those that the options give in their place."""
    stored = model.assumptions
    return stored.replace(
        margin=options.margin or stored.margin,
        true_rate=options.true_rate or stored.true_rate,
        kept_months=options.kept_months or stored.kept_months,
        spend_days=options.spend_days or stored.spend_days,
        source=_amount_source(stored.source, model.dataset.schema, options),
    )


def _amount_source(
    stored: AmountSource | None, schema: Schema, options: CampaignOptions
) -> AmountSource:
    """What a customer is worth, from --value and --period as far as they are given."""
    if options.value is None:
        if stored is None:
            raise InputError(
                "Say what a customer is worth: give --value an amount, "
                "or a column together with --period."
            )
        return stored.replace(period=options.period or stored.period)

    if schema.find_column(options.value) is None and _NUMBER.fullmatch(options.value):
        amount = AmountType(above_zero=True).convert(options.value, None, None)
        return AmountSource(constant=amount, period=options.period or "lifetime")

    column = schema.column(options.value).name
    if options.period is None:
        raise InputError(
            f"Say what {quote_names([column])} covers: add --period monthly, yearly or lifetime."
        )
    return AmountSource(columns=(column,), period=options.period)


def campaign_settings_from(schema: Schema, options: CampaignOptions) -> CampaignSettings:
    not_opt_outs = as_spelled_in(schema, options.not_opt_outs)
    return CampaignSettings(
        budget=options.budget,
        contact_cost=options.contact_cost,
        offer_cost=options.offer_cost,
        acceptance=options.acceptance,
        uplift=options.uplift,
        offers=[_parse_offer(text) for text in options.offers],
        beyond_tested=options.beyond_tested,
        control_share=options.control_share,
        rest_days=options.rest_days,
        filters=parse_filters(options.where),
        not_opt_outs=not_opt_outs,
    )


def _parse_offer(text: str) -> Offer:
    """Turn NAME or NAME=COST into an offer."""
    name, has_cost, cost = text.rpartition("=")
    if not (name if has_cost else text).strip():
        raise InputError(f"{quote_names([text])} is no offer. Write NAME or NAME=COST.")
    if not has_cost:
        return Offer(name=text.strip())
    return Offer(name=name.strip(), cost=AmountType().convert(cost, None, None))


def reason_choices_from(model: ScoringModel, options: CampaignOptions) -> ReasonChoices | None:
    """The choices about reasons that --changeable and --action give, or None without either."""
    if not (options.changeable or options.actions):
        return None
    actions = dict(split_action(model.dataset, rule) for rule in options.actions)
    stored = model.stored_dataset.reason_choices
    return with_typed_choices(stored, model.dataset, options.changeable or None, actions or None)


def as_spelled_in(schema: Schema, names: Sequence[str]) -> list[str]:
    """The columns' names as the file spells them. Raises InputError for one that it lacks."""
    return [schema.column(name).name for name in names]
