"""Load what the workspace knows about the customers of a file, for `campaigns.status` to judge.

Each look-up is cached in the dataset's memo, so that a page can plan again at every click.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Self

import numpy as np
import pandas as pd

from churnlab.campaigns import history, suppression
from churnlab.campaigns.history import ReportedIds, ReportedRows
from churnlab.campaigns.status import CustomerFacts
from churnlab.data.dataset import Dataset
from churnlab.data.matching import conform_to_dataset
from churnlab.data.schema import Schema
from churnlab.data.status import Status
from churnlab.record import Array
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workspace.records.campaigns import Campaign, DoNotContactList, Readout
from churnlab.workspace.store import Workspace


@dataclass(frozen=True)
class FactLoader:
    """Looks up the rows of one customer file in other files, readouts, lists and campaigns.

    Attributes
    ----------
    workspace
        Where those are stored.
    dataset_id, roles
        The stored dataset that the file belongs to, and the schema of that dataset's first file.
    dataset, table_hash
        The file itself, which is the first or a later one, and the hash of its table.
    """

    workspace: Workspace
    dataset_id: str
    roles: Schema
    dataset: Dataset
    table_hash: str

    @classmethod
    def for_customers(cls, customers: ScoredCustomers) -> Self:
        """The loader for the file of these scored customers."""
        model = customers.model
        return cls(
            workspace=customers.workspace,
            dataset_id=model.dataset_id,
            roles=model.dataset.schema,
            dataset=customers.dataset,
            table_hash=customers.table_hash,
        )

    @classmethod
    def for_campaign(cls, workspace: Workspace, campaign: Campaign, dataset: Dataset) -> Self:
        """The loader for `dataset`, which is the file that the campaign was drawn from."""
        return cls(
            workspace=workspace,
            dataset_id=campaign.dataset,
            roles=campaign.proposal.roles,
            dataset=dataset,
            table_hash=campaign.proposal.table_hash,
        )

    def all_facts(self, file_statuses: Array, campaigns: Iterable[Campaign]) -> CustomerFacts:
        """Everything that can bar a customer from a new list.

        Parameters
        ----------
        file_statuses
            Each row's `Status` in the file.
        campaigns
            The campaigns of all datasets. Only the open ones bar anyone.
        """
        ids = self.dataset.ids
        open_campaigns = [campaign for campaign in campaigns if campaign.is_open]
        return CustomerFacts(
            file_statuses=file_statuses,
            is_inactive=history.inactive_rows(self.dataset, file_statuses, self._history),
            lacks_id=False if ids is None else ids.isna().to_numpy(),
            opt_outs=self.opt_outs(),
            on_do_not_contact_list=self._do_not_contact_rows(),
            is_open_control=self.member_rows(open_campaigns, controls=True),
            is_open_contact=self.member_rows(open_campaigns, controls=False),
        )

    def refusal_facts(self) -> CustomerFacts:
        """Only the opt-outs and do-not-contact lists, which alone take anyone off a stored list."""
        return CustomerFacts(
            file_statuses=np.full(self.dataset.row_count, Status.ACTIVE),
            on_do_not_contact_list=self._do_not_contact_rows(),
            opt_outs=self.opt_outs(),
        )

    def opt_outs(self) -> dict[str, Array]:
        """For each opt-out column of any file or readout, whether each row has opted out."""
        return history.opted_out_rows(self.dataset, self._history)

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
            must_be_found=controls and campaign.dataset == self.dataset_id,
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
            same_dataset=stored_list.dataset == self.dataset_id,
        )

    @cached_property
    def _history(self) -> list[ReportedRows]:
        """What the dataset's other files and its readouts report. Without IDs, that is nothing."""
        if self.dataset.ids is None or self.roles.id_column is None:
            return []
        reports = []

        later_hashes = [file.id for file in self.workspace.later_files.all(self.dataset_id)]
        roles_json = self.roles.model_dump_json()
        for table_hash in [self.dataset_id, *later_hashes]:
            if table_hash != self.table_hash:
                file_key = (self.workspace, self.dataset_id, roles_json, table_hash)
                reports.append(self._matched(file_key, partial(_ids_in_stored_file, *file_key)))

        for campaign in self.workspace.campaigns.all(self.dataset_id):
            same_outcome = campaign.proposal.roles.outcome == self.roles.outcome
            for readout in campaign.readouts:
                readout_key = (campaign.id, readout.created, same_outcome)
                load = partial(_ids_in_readout, readout, same_outcome)
                reports.append(self._matched(readout_key, load))
        return reports

    def _matched(self, memo_key: Hashable, load: Callable[[], ReportedIds]) -> ReportedRows:
        return self.dataset.memo(memo_key, lambda: history.match_reported_ids(self.dataset, load()))


# A table never changes under its hash, so the cache cannot go stale.
@lru_cache(maxsize=32)
def _ids_in_stored_file(
    workspace: Workspace, dataset_id: str, roles_json: str, table_hash: str
) -> ReportedIds:
    """What a stored file reports. The schema comes as JSON, as a cache key must be hashable."""
    first = Dataset(workspace.table(dataset_id), Schema.model_validate_json(roles_json))
    if table_hash == dataset_id:
        return history.ids_reported_by_file(first, first)
    later = conform_to_dataset(workspace.later_table(dataset_id, table_hash), first, ())
    return history.ids_reported_by_file(later, first)


def _ids_in_readout(readout: Readout, same_outcome: bool) -> ReportedIds:
    """What a readout reports. If it measured another outcome, only its opt-outs count."""
    had_outcome = readout.had_outcome if same_outcome else ()
    opted_out = {column: pd.Series(ids, dtype="str") for column, ids in readout.refused.items()}
    return ReportedIds(pd.Series(had_outcome, dtype="str"), opted_out)
