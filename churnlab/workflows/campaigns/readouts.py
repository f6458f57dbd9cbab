"""Read out a stored campaign from a later file."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from churnlab.campaigns.readouts.answers import ReadoutAnswers, check_arms
from churnlab.campaigns.readouts.effect import compare_arms, with_profit
from churnlab.campaigns.readouts.outcome_files import read_seen, seen_in
from churnlab.data.files.formats.base import InputFile
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.matching import NEW_CUSTOMER, look_up_ids
from churnlab.data.sources import data_source
from churnlab.data.sources.base import ObservedOutcomes
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.workspace.records.datasets import Campaign, Readout, utc_now
from churnlab.workspace.store import Workspace


def read_out_campaign(
    workspace: Workspace, campaign: Campaign, files: Sequence[InputFile], answers: ReadoutAnswers
) -> Readout:
    def see(keys: pd.Series) -> ObservedOutcomes:
        return read_seen(workspace, campaign, keys, files, answers)

    return _read_out(workspace, campaign, files[0].name, see, answers)


def files_stored_since(workspace: Workspace, campaign: Campaign) -> dict[str, str]:
    """The names of the later files that can read it out, by hash. Of a log, only the table built from it is stored."""
    files = (
        []
        if data_source(campaign.proposal.roles).is_built
        else workspace.later_files.undamaged(campaign.dataset)
    )
    return {file.id: file.name for file in files if file.created > campaign.created}


def read_out_from_stored_file(
    workspace: Workspace, campaign: Campaign, table: str, answers: ReadoutAnswers
) -> Readout:
    def see(keys: pd.Series) -> ObservedOutcomes:
        return seen_in(
            workspace, campaign, keys, workspace.later_table(campaign.dataset, table), answers
        )

    return _read_out(
        workspace, campaign, workspace.later_files.get(table, campaign.dataset).name, see, answers
    )


def _read_out(
    workspace: Workspace,
    campaign: Campaign,
    name: str,
    see: Callable[[pd.Series], ObservedOutcomes],
    answers: ReadoutAnswers,
) -> Readout:
    """Customers count in the arm that they were given, contacted or not. A clear verdict releases them all."""
    proposal, members = campaign.proposal, workspace.campaigns.table(campaign)
    if not proposal.forecast.controls:
        raise InputError(
            f"{quote_names([campaign.name])} has no control group, so its effect cannot be measured."
        )
    seen = see(members["key"])
    labels, absent = _outcomes(campaign, members, seen, answers)
    control = members["control"].to_numpy()
    risk = members["probability"].to_numpy()
    # Campaigns from before format 9 valued a kept customer at their lifetime value.
    value = members["worth" if "worth" in members else "value"].to_numpy()
    check_arms(labels, control)
    effect = compare_arms(labels, control, proposal.terms.loss).replace(
        unfinished=seen.is_unfinished
    )
    readout = Readout(
        file=name,
        created=utc_now(),
        effect=with_profit(effect, labels, control, value, proposal.terms, risk),
        absent=absent,
        missing=answers.missing if absent else None,
        notes=seen.notes,
        had_outcome=sorted(
            {
                *members["key"][labels == 1],
                *([] if seen.labels is None else seen.ids[seen.labels == 1]),
            }
        ),
        refused=seen.opted_out,
    )

    def with_readout(latest: Campaign) -> Campaign:
        # A click during the reading makes a page send the same file twice.
        if (
            latest.latest_readout
            and latest.latest_readout.replace(created=readout.created) == readout
        ):
            return latest
        return latest.replace(
            readouts=(*latest.readouts, readout), released=latest.released or effect.is_conclusive
        )

    workspace.campaigns.change(campaign, with_readout)
    return readout


def remove_readout(workspace: Workspace, campaign: Campaign) -> None:
    """Take back the latest that `campaign` has. Its customers are held again, unless another one was clear."""

    def without_it(latest: Campaign) -> Campaign:
        others = tuple(readout for readout in latest.readouts if readout != campaign.latest_readout)
        return latest.replace(
            readouts=others, released=any(readout.effect.is_conclusive for readout in others)
        )

    workspace.campaigns.change(campaign, without_it)


def release_campaign(workspace: Workspace, campaign: Campaign) -> None:
    """Let its contacts and controls onto later lists."""
    workspace.campaigns.update(campaign, released=True)


def _outcomes(
    campaign: Campaign, members: pd.DataFrame, seen: ObservedOutcomes, answers: ReadoutAnswers
) -> tuple[Array, int]:
    """Each member's label, and how many were not in the file. Of a customer's several rows, any outcome counts."""
    ids, control = seen.ids.reset_index(drop=True), members["control"].to_numpy()
    position = look_up_ids(members["key"], ids)
    absent, words = position == NEW_CUSTOMER, campaign.proposal.roles.required_outcome().words
    if absent.all():
        raise InputError(
            f"None of the campaign's customers, such as {quote_names(members['key'][:2])}, is in this file."
        )
    # In a list of leavers or buyers an arm can be missing, but hardly while the other is there in full.
    covers_all = seen.labels is not None and (seen.labels == 0).any() and not seen.is_sparse
    if any(
        absent[arm].all() and (covers_all or absent[~arm].mean() < 0.1)
        for arm in (control, ~control)
    ):
        raise InputError(
            "The file has none of the contacts, or none of the controls. It must cover both."
        )
    if answers.missing is None and (absent.any() or seen.labels is None):
        choices = {"yes": f"Yes: {words.positive.lower()}", "no": f"No: {words.negative.lower()}"}
        choices |= {} if seen.labels is None else {"unknown": "Not known: set them aside"}
        contacts, controls = (
            f"{absent[arm].sum():,} of the {arm.sum():,}" for arm in (~control, control)
        )
        question = f"{contacts} contacts and {controls} controls are not in this file. Did they {words.verb}?"
        raise AmbiguousInputError(question, "missing", choices)
    missing = {"yes": 1, "no": 0}.get(str(answers.missing), UNLABELLED)
    if seen.labels is not None:
        present = (
            pd.Series(seen.labels).groupby(ids.to_numpy()).transform("max").to_numpy()[position]
        )
        return np.where(absent, missing, present), int(absent.sum())
    if missing == UNLABELLED:
        raise InputError(
            "This file has no outcomes, so say whether those who are not in it had the outcome."
        )
    return np.where(absent, missing, 1 - missing), int(absent.sum())
