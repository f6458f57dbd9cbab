"""Measure a stored campaign's effect from a later file, and let its customers onto new lists."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.campaigns.history import active_keys
from churnlab.campaigns.readouts.amounts import compared_amounts
from churnlab.campaigns.readouts.answers import ReadoutAnswers, check_both_arms_have_outcomes
from churnlab.campaigns.readouts.effect import TreatmentEffect, compare_means
from churnlab.campaigns.readouts.members import measure_campaign, member_amounts
from churnlab.campaigns.readouts.outcome_files import opted_out_ids, outcomes_in_table
from churnlab.data.dataset import Dataset
from churnlab.data.files.input_file import InputFile
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.intake import read_customer_list
from churnlab.data.matching import conform_to_dataset
from churnlab.data.origin import NO_COLUMN
from churnlab.data.sources.exchange import ObservedOutcomes
from churnlab.data.sources.registry import data_source
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names, readable_name
from churnlab.workflows.campaigns.campaign_files import open_campaign_dataset
from churnlab.workflows.datasets.campaign_days import campaign_day
from churnlab.workflows.datasets.exports import StoredExport, newest_export
from churnlab.workflows.scoring.scores import open_later_files
from churnlab.workspace.identifiers import hash_table
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.campaigns import Campaign, Readout
from churnlab.workspace.records.datasets import LaterFile
from churnlab.workspace.store import Workspace


def read_out_campaign(
    workspace: Workspace, campaign: Campaign, files: Sequence[InputFile], answers: ReadoutAnswers
) -> Readout:
    """Measure a campaign's effect from uploaded files, and store the readout with the campaign.

    A conclusive readout releases the campaign's customers for later lists.

    Parameters
    ----------
    workspace, campaign
        The campaign, and where it is stored.
    files
        A table, a list or a log from after the campaign.
    answers
        What the analyst has said about the files so far.

    Raises
    ------
    AmbiguousInputError
        If the analyst has to say more, such as what it means that a customer is absent.
    """
    members = _load_members(workspace, campaign)
    first = _open_first_file(workspace, campaign)
    observed = _outcomes_from_dates(workspace, campaign, files, answers)
    if observed is None:
        table = read_outcome_table(workspace, files, answers)
        observed = _outcomes_from_table(workspace, campaign, first, members, table, answers)
    return _store_readout(workspace, campaign, first, members, observed, files[0].name, answers)


def read_out_from_stored_file(
    workspace: Workspace, campaign: Campaign, key: str, answers: ReadoutAnswers
) -> Readout:
    """Do as `read_out_campaign` does, with one of the `files_stored_since` the campaign."""
    if data_source(campaign.proposal.roles).is_built:
        export = _newest_export(workspace, campaign)
        answers = answers.replace(**export.options.model_dump(exclude_none=True))
        return read_out_campaign(workspace, campaign, export.files, answers)
    file = next(each for each in _files_since(workspace, campaign) if each.id == key)
    members = _load_members(workspace, campaign)
    table = workspace.later_files.cells(file)
    first = _open_first_file(workspace, campaign)
    if file.absent_have_left:
        # The analyst has said so on New data, and is not asked again.
        answers = answers.replace(missing="yes")
        later = conform_to_dataset(table, first, ())
        if (first.source.later_labels(later, first) == UNLABELLED).all():
            answers = answers.replace(target=NO_COLUMN)
    observed = _outcomes_from_table(workspace, campaign, first, members, table, answers)
    return _store_readout(workspace, campaign, first, members, observed, file.name, answers)


def files_stored_since(workspace: Workspace, campaign: Campaign) -> dict[str, str]:
    """The names of the stored later files that can read out the campaign, by their keys."""
    if not data_source(campaign.proposal.roles).is_built:
        return {file.id: file.name for file in _files_since(workspace, campaign)}
    # The readout of a log needs its dates, and only the newest export is kept as it came.
    export = _newest_export(workspace, campaign)
    drawn_on = campaign_day(workspace, campaign)
    return {"newest": export.files[0].name} if export.files and export.day > drawn_on else {}


def _files_since(workspace: Workspace, campaign: Campaign) -> list[LaterFile]:
    """The later files of a campaign's project that were stored after it."""
    files = workspace.later_files.undamaged(workspace.projects.of(campaign.dataset).datasets)
    return [file for file in files if file.created > campaign.created]


def _newest_export(workspace: Workspace, campaign: Campaign) -> StoredExport:
    current = workspace.dataset(workspace.projects.of(campaign.dataset).current)
    return newest_export(workspace, current)


def read_outcome_table(
    workspace: Workspace, files: Sequence[InputFile], answers: ReadoutAnswers
) -> Table:
    """Read the files of a readout or of an A/B test as a plain table, however small."""
    with workspace.scratch.reading_folder() as scratch:
        return read_customer_list(files, answers, scratch)


def remove_readout(workspace: Workspace, campaign: Campaign) -> None:
    """Delete the latest readout that `campaign` has.

    Its customers stay off later lists again, unless another of its readouts is conclusive.
    """

    def without_readout(stored: Campaign) -> Campaign:
        others = tuple(readout for readout in stored.readouts if readout != campaign.latest_readout)
        released = any(readout.effect.is_conclusive for readout in others)
        return stored.replace(readouts=others, released=released)

    workspace.campaigns.change(campaign, without_readout)


def release_campaign(workspace: Workspace, campaign: Campaign) -> None:
    """Let a campaign's contacts and controls onto later lists."""
    workspace.campaigns.update(campaign, released=True)


def _open_first_file(workspace: Workspace, campaign: Campaign) -> Dataset:
    return Dataset(workspace.table(campaign.dataset), campaign.proposal.roles)


def _load_members(workspace: Workspace, campaign: Campaign) -> pd.DataFrame:
    """The campaign's contacts and controls. Raises InputError if it has no controls."""
    members = workspace.campaigns.table(campaign)
    if not campaign.proposal.forecast.controls:
        raise InputError(
            f"{quote_names([campaign.name])} has no control group, "
            "so its effect cannot be measured."
        )
    return members


def _outcomes_from_dates(
    workspace: Workspace, campaign: Campaign, files: Sequence[InputFile], answers: ReadoutAnswers
) -> ObservedOutcomes | None:
    """What happened since the list's day, if that follows from the files' dates, as in a log."""
    roles = campaign.proposal.roles
    with open_later_files(workspace, campaign.dataset, roles, files, answers.read_options) as later:
        observed = data_source(roles).read_outcomes_since(later, campaign.proposal.as_of)
        if observed is None or observed.table is None:
            return observed
        return replace(observed, opted_out=opted_out_ids(observed.table, observed.ids))


def _outcomes_from_table(
    workspace: Workspace,
    campaign: Campaign,
    first: Dataset,
    members: pd.DataFrame,
    table: Table,
    answers: ReadoutAnswers,
) -> ObservedOutcomes:
    """Who has had the outcome, according to a later table's own rows and columns."""
    proposal = campaign.proposal
    campaign_dataset = open_campaign_dataset(workspace, campaign, first)
    origin = workspace.dataset(campaign.dataset).origin
    outcome, first_values = first.source.stated_outcome(first, origin)
    if hash_table(table) in (campaign.dataset, proposal.table_hash):
        raise InputError(
            "This file is from before the campaign, so it cannot show its effect. Give a later one."
        )
    return outcomes_in_table(
        table,
        answers,
        campaign_dataset=campaign_dataset,
        member_keys=members["key"],
        id_column=proposal.roles.id_column,
        outcome=outcome,
        first_values=first_values,
    )


def _with_amount(
    effect: TreatmentEffect, members: pd.DataFrame, observed: ObservedOutcomes, column: str | None
) -> tuple[TreatmentEffect, Array]:
    """Add the comparison of a `column` of amounts, if one is named, and return each member's."""
    if not column:
        return effect, np.zeros(0)
    row_amounts = compared_amounts(observed.table, column) if observed.table else observed.amounts
    if row_amounts is None:
        raise InputError("An amount can be compared only in a table with a row for each customer.")
    amounts = member_amounts(members, observed, row_amounts)
    is_control = members["control"].to_numpy()
    check_both_arms_have_outcomes(np.where(np.isnan(amounts), UNLABELLED, 0), is_control)
    return effect.replace(amount=compare_means(amounts, is_control, readable_name(column))), amounts


def _store_readout(
    workspace: Workspace,
    campaign: Campaign,
    first: Dataset,
    members: pd.DataFrame,
    observed: ObservedOutcomes,
    file_name: str,
    answers: ReadoutAnswers,
) -> Readout:
    """Measure the effect, and add the readout to the stored campaign."""
    proposal = campaign.proposal
    words = proposal.roles.required_outcome().words
    keys = active_keys(open_campaign_dataset(workspace, campaign, first), first)
    result = measure_campaign(members, observed, answers.missing, proposal.terms, words, keys)
    notes = observed.notes
    if result.absent_others:
        others = format_count(result.absent_others, "other customer")
        notes += (f"The file also lacks {others}, who now count as {words.already}.",)
    effect, amounts = _with_amount(result.effect, members, observed, answers.compare)
    readout = Readout(
        file=file_name,
        created=utc_now(),
        effect=effect,
        absent=result.absent_count,
        missing=answers.missing if result.absent_count else None,
        notes=notes,
        had_outcome=result.had_outcome,
        refused=observed.opted_out,
        as_of=observed.table.as_of if observed.table else None,
        unknown=result.unknown,
        offers=result.offers,
        member_amounts=[None if np.isnan(amount) else amount for amount in amounts],
    )

    def with_readout(stored: Campaign) -> Campaign:
        latest = stored.latest_readout
        # A click during the reading makes a page send the same file twice.
        if latest and latest.replace(created=readout.created) == readout:
            return stored
        return stored.replace(
            readouts=(*stored.readouts, readout),
            released=stored.released or readout.effect.is_conclusive,
        )

    workspace.campaigns.change(campaign, with_readout)
    return readout
