"""Give each member of a campaign their outcome, and measure the campaign's effect."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.campaigns.plan import member_worth
from churnlab.campaigns.readouts.answers import AbsentOutcome, check_both_arms_have_outcomes
from churnlab.campaigns.readouts.effect import TreatmentEffect, compare_arms, with_profit
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.matching import NO_MATCH, look_up_ids
from churnlab.data.outcome import OutcomeWords
from churnlab.data.sources.exchange import ObservedOutcomes
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.value.profit import OfferTerms

# An arm counts as being in a file in full if less than this share of it is absent.
_MAX_ABSENT_SHARE = 0.1
# A file holds all customers, and not only a campaign's, if the share of the others whom it lacks is
# below a half, and at most this much above the share of the members.
_MAX_EXTRA_ABSENT_SHARE = 0.1
# The label of an absent member, by the analyst's answer. Any other answer leaves it unknown.
_ABSENT_LABELS: dict[AbsentOutcome | None, int] = {"yes": 1, "no": 0}


@dataclass(frozen=True)
class CampaignResult:
    """What a later file shows about a campaign.

    Attributes
    ----------
    effect
        The difference between contacts and controls, with the profit.
    absent_count
        How many members were not in the file.
    had_outcome
        The sorted IDs of everyone who has had the outcome, whether a member or not.
    absent_others
        How many of those are no members, and count only because the file lacks them.
    unknown
        The IDs of the members whose outcome is not known.
    offers
        For a campaign with several offers, each one's effect against its controls.
    """

    effect: TreatmentEffect
    absent_count: int
    had_outcome: list[str]
    absent_others: int
    unknown: list[str]
    offers: dict[str, TreatmentEffect]


def measure_campaign(
    members: pd.DataFrame,
    observed: ObservedOutcomes,
    absent_outcome: AbsentOutcome | None,
    terms: OfferTerms,
    words: OutcomeWords,
    active_keys: pd.Series,
) -> CampaignResult:
    """Measure a campaign by intention to treat: members count in their arm, contacted or not.

    Parameters
    ----------
    members
        The campaign's table of members, from `list_tables.member_table`.
    observed
        The IDs and outcomes in a later file.
    absent_outcome
        Whether the members who are not in that file had the outcome, if the analyst has said.
    terms
        The campaign's costs.
    words
        What the outcome is called, for a question.
    active_keys
        The IDs of all who were active in the campaign's file. What the later file says of a member,
        by naming them or by lacking them, it says of the others too.

    Raises
    ------
    AmbiguousInputError
        If `absent_outcome` is needed and not given.
    InputError
        If the file does not cover both arms.
    """
    is_control = members["control"].to_numpy()
    labels, is_absent = _member_labels(members["key"], is_control, observed, absent_outcome, words)
    check_both_arms_have_outcomes(labels, is_control)

    values = member_worth(members)
    probability = members["probability"].to_numpy()
    effect = compare_arms(labels, is_control, terms.loss).replace(unfinished=observed.is_unfinished)
    effect = with_profit(effect, labels, is_control, values, terms, probability)

    had_outcome = set(members["key"][labels == 1])
    if observed.labels is not None:
        had_outcome.update(observed.ids[observed.labels == 1])
    others = active_keys[look_up_ids(active_keys, members["key"]) == NO_MATCH]
    other_is_absent = look_up_ids(others, observed.ids.reset_index(drop=True)) == NO_MATCH
    absent_others = others[:0]
    if absent_outcome == "yes" and _holds_everyone(other_is_absent, is_absent):
        absent_others = others[other_is_absent]
    elif absent_outcome == "no" and observed.labels is None:
        had_outcome.update(others[~other_is_absent])
    had_outcome.update(absent_others)
    return CampaignResult(
        effect=effect,
        absent_count=int(is_absent.sum()),
        had_outcome=sorted(had_outcome),
        absent_others=len(absent_others),
        unknown=list(members["key"][labels == UNLABELLED]),
        offers=_effects_by_offer(members, labels, effect),
    )


def member_amounts(members: pd.DataFrame, observed: ObservedOutcomes, amounts: Array) -> Array:
    """Add up each member's `amounts`, which are those of a later file's rows.

    Someone who is not in the file has spent nothing. NaN stands for an amount that is not known.
    """
    ids = observed.ids.reset_index(drop=True)
    totals = pd.Series(amounts).groupby(ids.to_numpy()).transform("sum", min_count=1).to_numpy()
    positions = look_up_ids(members["key"], ids)
    return np.where(positions == NO_MATCH, 0, totals[positions])


def _effects_by_offer(
    members: pd.DataFrame, labels: Array, overall: TreatmentEffect
) -> dict[str, TreatmentEffect]:
    """Compare each offer's contacts with all controls, or with those who would have got it."""
    if "offer" not in members:
        return {}
    is_control = members["control"].to_numpy()
    effects = {}
    for name in sorted(set(members["offer"][~is_control])):
        is_compared = members["offer"].isin([name, ""]).to_numpy()
        if len(np.unique(is_control[is_compared & (labels != UNLABELLED)])) == 2:
            effect = compare_arms(labels[is_compared], is_control[is_compared], overall.loss)
            effects[name] = effect.replace(unfinished=overall.unfinished)
    return effects if len(effects) > 1 else {}


def _holds_everyone(other_is_absent: Array, member_is_absent: Array) -> bool:
    """Whether a file was exported for all customers, so that absence means the same for all.

    The members were chosen for their risk, so the others should not be absent much more often.
    """
    if not len(other_is_absent):
        return False
    limit = min(0.5, member_is_absent.mean() + _MAX_EXTRA_ABSENT_SHARE)
    return bool(other_is_absent.mean() < limit)


def _member_labels(
    keys: pd.Series,
    is_control: Array,
    observed: ObservedOutcomes,
    absent_outcome: AbsentOutcome | None,
    words: OutcomeWords,
) -> tuple[Array, Array]:
    """Each member's label, and whether they are absent from the file."""
    ids = observed.ids.reset_index(drop=True)
    positions = look_up_ids(keys, ids)
    is_absent = positions == NO_MATCH
    if is_absent.all():
        raise InputError(
            f"None of the campaign's customers, such as {quote_names(keys[:2])}, is in this file."
        )
    _check_covers_both_arms(is_absent, is_control, observed)
    if absent_outcome is None and (is_absent.any() or observed.labels is None):
        raise _question_about_absent(is_absent, is_control, observed, words)

    absent_label = _ABSENT_LABELS.get(absent_outcome, UNLABELLED)
    if observed.labels is not None:
        # A customer with several rows has the outcome if any of them has.
        by_customer = pd.Series(observed.labels).groupby(ids.to_numpy()).transform("max")
        return np.where(is_absent, absent_label, by_customer.to_numpy()[positions]), is_absent
    if absent_label == UNLABELLED:
        raise InputError(
            "This file has no outcomes, so say whether those who are not in it had the outcome."
        )
    # The file is a bare list, so those who are on it get the opposite label to those who are not.
    return np.where(is_absent, absent_label, 1 - absent_label), is_absent


def _check_covers_both_arms(
    is_absent: Array, is_control: Array, observed: ObservedOutcomes
) -> None:
    """Raise InputError if the file seems to have been exported for one arm only.

    A list of leavers or buyers can lack a whole arm, but hardly while the other is there in full.
    """
    has_negatives = observed.labels is not None and (observed.labels == 0).any()
    lists_everyone = has_negatives and not observed.is_sparse
    for in_arm in (is_control, ~is_control):
        if not is_absent[in_arm].all():
            continue
        if lists_everyone or is_absent[~in_arm].mean() < _MAX_ABSENT_SHARE:
            raise InputError(
                "The file has none of the contacts, or none of the controls. It must cover both."
            )


def _question_about_absent(
    is_absent: Array, is_control: Array, observed: ObservedOutcomes, words: OutcomeWords
) -> AmbiguousInputError:
    """The question whether the members who are not in the file had the outcome."""

    def absent_of(in_arm: Array) -> str:
        return f"{is_absent[in_arm].sum():,} of the {in_arm.sum():,}"

    choices = {"yes": f"Yes: {words.positive.lower()}", "no": f"No: {words.negative.lower()}"}
    if observed.labels is not None:
        choices["unknown"] = "Not known: set them aside"
    question = (
        f"{absent_of(~is_control)} contacts and {absent_of(is_control)} controls "
        f"are not in this file. Did they {words.verb}?"
    )
    return AmbiguousInputError(question, "missing", choices)
