"""Load what the workspace knows about the customers of a file, for `campaigns.status` to judge.

Each look-up is cached in a dataset's memo, so that a page can ask again at every click. What is
stored is listed afresh each time, so a new readout, file or list counts at once.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from churnlab.campaigns import history, marks, suppression
from churnlab.campaigns.history import ReportedIds, ReportedRows
from churnlab.campaigns.status import (
    ContactStatus,
    CustomerFacts,
    CustomerStatuses,
    customer_statuses,
)
from churnlab.data.dataset import Dataset
from churnlab.data.schema import Schema
from churnlab.data.status import Status
from churnlab.errors import InputError, WorkspaceError
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.workflows.scoring.project_reports import (
    DatasetReports,
    only_opt_outs,
    reported_by_readout,
)
from churnlab.workspace.files import read_undamaged
from churnlab.workspace.identifiers import hash_table
from churnlab.workspace.records.campaigns import Campaign, DoNotContactList, Proposal
from churnlab.workspace.store import Workspace


@dataclass(frozen=True)
class FactLoader:
    """Looks up the rows of one customer file in other files, readouts, lists and campaigns.

    Attributes
    ----------
    workspace
        Where those are stored.
    dataset_id, first
        The stored dataset that the file belongs to, and that dataset's first file.
    dataset, table_hash
        The file itself, which is the first or a later one, and the hash of its table.
    """

    workspace: Workspace
    dataset_id: str
    first: Dataset
    dataset: Dataset
    table_hash: str

    def known_statuses(self, file_statuses: Array) -> Array:
        """Each row's `Status`, given the file's own and all that files and readouts report."""
        outcome = self.first.schema.outcome
        if outcome is None:
            return file_statuses
        return history.known_statuses(self.dataset, file_statuses, self._history, outcome.kind)

    def contact_marks(self, file_statuses: Array) -> Array:
        """Each row's `ContactStatus` under the Campaign page's settings, to mark it in a table.

        The table's figures do not depend on it. So where a plan is refused, all are `UNCHECKED`.
        """
        settings = self.workspace.dataset(self.dataset_id).campaign_settings
        try:
            campaigns = self.workspace.campaigns.all()
            facts = self.all_facts(file_statuses, campaigns, settings.rest_days)
        except (InputError, WorkspaceError):
            return np.full(self.dataset.row_count, ContactStatus.UNCHECKED)
        return marks.contact_marks(customer_statuses(facts, settings.not_opt_outs), facts.statuses)

    def all_facts(
        self, file_statuses: Array, campaigns: Sequence[Campaign], rest_days: int
    ) -> CustomerFacts:
        """Everything that can bar a customer from a new list.

        Parameters
        ----------
        file_statuses
            Each row's `Status` in the file.
        campaigns
            The campaigns, of any dataset, whose members may have to stay off.
        rest_days
            For how long a campaign's contacts rest.

        Raises
        ------
        InputError
            If the file lacks a column by which barred customers are known.
        WorkspaceError
            If a stored record is damaged, since it may name customers who must stay off.
        """
        ids = self.dataset.ids
        id_column = self.first.schema.id_column
        if id_column and ids is None:
            raise InputError(
                f"The file lacks {quote_names([id_column])}, so a list could not say who is meant. "
                "Export it again."
            )
        # `_history` passes over a damaged record, which is good enough for a count but not here.
        self.workspace.projects.check_undamaged()
        self.workspace.later_files.all(self._project_ids)
        for dataset_id in self._project_ids:
            self.workspace.dataset(dataset_id)
        open_campaigns = [campaign for campaign in campaigns if campaign.is_open]
        recent = [campaign for campaign in campaigns if campaign.is_resting(rest_days)]
        return CustomerFacts(
            statuses=self.known_statuses(file_statuses),
            lacks_id=False if ids is None else ids.isna().to_numpy(),
            opt_outs=history.opted_out_rows(self.dataset, self._history),
            on_do_not_contact_list=self._do_not_contact_rows(),
            is_open_control=self.member_rows(open_campaigns, controls=True),
            is_open_contact=self.member_rows(open_campaigns, controls=False),
            is_resting=self.member_rows(recent, controls=False),
        )

    def lacks_earlier_customers(self) -> bool:
        """Whether this stored later file lacks anyone whom the files before it leave active."""
        if not self._has_ids:
            return False
        reports = self._own_reports

        def find() -> bool:
            return not reports.absent_from(self.table_hash).had_outcome.empty

        depends_on = (reports.hashes, reports.full_exports)
        return self.dataset.memo("lacks earlier customers", find, depends_on)

    def member_rows(self, campaigns: Iterable[Campaign], controls: bool) -> Array:
        """For each row, whether it is among the controls, or else the contacts, of any of these."""
        is_member = np.zeros(self.dataset.row_count, dtype=bool)
        for campaign in campaigns:
            load = partial(self._rows_in_arm, campaign, controls)
            is_member |= self.dataset.memo(("members", campaign.id, controls), load)
        return is_member

    def _rows_in_arm(self, campaign: Campaign, controls: bool) -> Array:
        members = self.workspace.campaigns.table(campaign)
        return suppression.rows_in_arm(
            self.dataset,
            members["key"][members["control"] == controls],
            id_column=campaign.proposal.roles.id_column,
            campaign_name=campaign.name,
            same_file=campaign.proposal.table_hash == self.table_hash,
            must_be_found=controls and campaign.dataset in self._project_ids,
        )

    def _do_not_contact_rows(self) -> Array:
        """For each row, whether it is on a do-not-contact list of any dataset."""
        is_listed = np.zeros(self.dataset.row_count, dtype=bool)
        for stored_list in self.workspace.do_not_contact.all():
            load = partial(self._rows_on_list, stored_list)
            is_listed |= self.dataset.memo(("listed", stored_list.id), load)
        return is_listed

    def _rows_on_list(self, stored_list: DoNotContactList) -> Array:
        return suppression.rows_on_list(
            self.dataset,
            self.workspace.do_not_contact.table(stored_list),
            list_name=stored_list.name,
            same_file=stored_list.table_hash == self.table_hash,
            same_dataset=stored_list.dataset in self._project_ids,
        )

    @cached_property
    def _project_ids(self) -> tuple[str, ...]:
        """The IDs of the datasets of this file's project."""
        return self.workspace.projects.of(self.dataset_id).datasets

    @cached_property
    def _own_reports(self) -> DatasetReports:
        opened = {self.dataset_id: self.first, self.table_hash: self.dataset}
        return DatasetReports(self.workspace, self.dataset_id, self.first.schema, opened)

    @cached_property
    def _history(self) -> list[ReportedRows]:
        """What the project's other files and its readouts report about this file's rows."""
        datasets = self._dataset_reports()
        campaigns = self._campaigns_with_readouts()

        def match() -> ReportedRows:
            reports = [
                self._as_it_applies(reported, dataset.roles)
                for dataset in datasets
                for reported in dataset.all(without=self.table_hash)
            ]
            reports += [
                self._as_it_applies(reported_by_readout(readout), campaign.proposal.roles)
                for campaign in campaigns
                for readout in campaign.readouts
            ]
            return history.match_reported_ids(self.dataset, *reports)

        depends_on = (
            [(each.hashes, each.full_exports, each.roles.outcome) for each in datasets],
            [(each.id, readout.created) for each in campaigns for readout in each.readouts],
        )
        return [self.dataset.memo("history", match, depends_on)]

    @property
    def _has_ids(self) -> bool:
        return self.dataset.ids is not None and self.first.ids is not None

    def _dataset_reports(self) -> list[DatasetReports]:
        """The reports of each of the project's datasets whose customers can be matched by ID."""
        if not self._has_ids:
            return []
        other_ids = [each for each in self._project_ids if each != self.dataset_id]
        others = read_undamaged(self.workspace.dataset, other_ids)
        return [self._own_reports] + [
            DatasetReports(self.workspace, stored.id, stored.roles)
            for stored in others
            if stored.roles.id_column
        ]

    def _campaigns_with_readouts(self) -> list[Campaign]:
        """The campaigns whose readouts apply. Without IDs, only those of this very file do."""

        def applies(proposal: Proposal) -> bool:
            if proposal.roles.id_column:
                return self._has_ids
            return self.dataset.ids is None and proposal.table_hash == self.table_hash

        campaigns = self.workspace.campaigns.undamaged(self._project_ids)
        return [each for each in campaigns if each.readouts and applies(each.proposal)]

    def _as_it_applies(self, reported: ReportedIds, roles: Schema) -> ReportedIds:
        """Return a report or, if it is about another outcome than this file's, its opt-outs."""
        return reported if roles.outcome == self.first.schema.outcome else only_opt_outs(reported)


def statuses_for_list(
    workspace: Workspace, campaign: Campaign, dataset: Dataset
) -> CustomerStatuses:
    """The statuses that apply to a stored list, for `dataset`, the file that it was drawn from.

    Having been chosen for a list, this or another, takes nobody off it. All else does.
    """
    proposal = campaign.proposal

    def open_first_file() -> Dataset:
        return Dataset(workspace.table(campaign.dataset), proposal.roles)

    first = dataset
    if proposal.table_hash != campaign.dataset:
        first = dataset.memo("first file", open_first_file, proposal.roles)
    loader = FactLoader(workspace, campaign.dataset, first, dataset, proposal.table_hash)
    others = [other for other in workspace.campaigns.all() if other.id != campaign.id]
    # The members were active in their own file, or they would not have been chosen.
    facts = loader.all_facts(np.full(dataset.row_count, Status.ACTIVE), others, rest_days=0)
    facts = replace(facts, is_open_contact=False)
    return customer_statuses(facts, proposal.settings.not_opt_outs)


def contact_marks_without_model(
    workspace: Workspace, dataset_id: str, first: Dataset, dataset: Dataset
) -> Array:
    """The `FactLoader.contact_marks` of a dataset's `first` file, or of one conformed to it."""
    table_hash = dataset_id if dataset is first else hash_table(dataset.table)
    loader = FactLoader(workspace, dataset_id, first, dataset, table_hash)
    return loader.contact_marks(history.stated_statuses(dataset, first))
