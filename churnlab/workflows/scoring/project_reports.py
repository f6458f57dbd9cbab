"""Load what a project's files and readouts report: who has had the outcome or has opted out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import pandas as pd

from churnlab.campaigns import history
from churnlab.campaigns.history import ReportedIds
from churnlab.data.dataset import Dataset
from churnlab.data.matching import conform_to_dataset
from churnlab.data.schema import Schema
from churnlab.workspace.records.campaigns import Readout
from churnlab.workspace.store import Workspace


@dataclass(frozen=True)
class DatasetReports:
    """What the files of one dataset report. A table is read only the first time that it is needed.

    Attributes
    ----------
    workspace, dataset_id, roles
        The dataset, and the roles by which its files are understood.
    opened
        Those of its files that are open, by their table's hash. Others are added as they are read.
    """

    workspace: Workspace
    dataset_id: str
    roles: Schema
    opened: dict[str, Dataset] = field(default_factory=dict)

    @cached_property
    def hashes(self) -> list[str]:
        """The hashes of the first file and of the later ones, oldest first."""
        later_files = self.workspace.later_files.in_order(self.dataset_id)
        return [self.dataset_id, *(file.id for file in later_files)]

    @cached_property
    def full_exports(self) -> list[str]:
        """The hashes of the later files of which the analyst has said that the absent have left."""
        later_files = self.workspace.later_files.undamaged(self.dataset_id)
        return [file.id for file in later_files if file.absent_have_left]

    def all(self, without: str) -> Iterator[ReportedIds]:
        """Yield what each file states, except for one, and who has left by being absent."""
        for table_hash in self.hashes:
            if table_hash != without:
                yield self.stated_in(table_hash)
        for table_hash in self.full_exports:
            yield self.absent_from(table_hash)

    def stated_in(self, table_hash: str) -> ReportedIds:
        """Return who has had the outcome, and who has opted out, according to one file."""
        if table_hash in self.opened:
            return self._in_full(table_hash)
        make = partial(self._in_full, table_hash)
        return self._kept(("stated in", table_hash), make)

    def absent_from(self, table_hash: str) -> ReportedIds:
        """Return those whom the files before a later one leave active, and whom that one lacks."""
        earlier = self.hashes[: self.hashes.index(table_hash)]
        # Whoever was missing from an earlier full export has been reported with that one.
        full = [position for position, each in enumerate(earlier) if each in self.full_exports]
        earlier = earlier[max(full, default=0) :]

        def make() -> ReportedIds:
            reports = [self._in_full(each) for each in earlier]
            return history.absent_ids(self._in_full(table_hash), reports)

        return self._kept(("absent from", table_hash, earlier), make)

    def _kept(self, subject: Sequence[object], make: Callable[[], ReportedIds]) -> ReportedIds:
        outcome = self.roles.outcome.model_dump_json() if self.roles.outcome else None
        basis = (subject, outcome, self.roles.id_column)
        return self.workspace.reported_ids.get_or_create(self.dataset_id, basis, make)

    def _in_full(self, table_hash: str) -> ReportedIds:
        """Return all that a file reports. A table never changes under its hash."""
        if self.dataset_id not in self.opened:
            table = self.workspace.table(self.dataset_id)
            self.opened[self.dataset_id] = Dataset(table, self.roles)
        first = self.opened[self.dataset_id]

        def load() -> ReportedIds:
            dataset = self.opened.get(table_hash)
            if dataset is None:
                table = self.workspace.later_table(self.dataset_id, table_hash)
                dataset = conform_to_dataset(table, first, ())
            return history.ids_reported_by_file(dataset, first)

        return first.memo(("IDs in", table_hash), load)


def reported_by_readout(readout: Readout) -> ReportedIds:
    """Return who has had the outcome, and who has opted out, according to a readout."""
    opted_out = {column: pd.Series(ids, dtype="str") for column, ids in readout.refused.items()}
    return ReportedIds(pd.Series(readout.had_outcome, dtype="str"), opted_out, readout.as_of)


def only_opt_outs(reported: ReportedIds) -> ReportedIds:
    """Return a report without its outcomes, for a dataset that has another outcome."""
    return ReportedIds(pd.Series(dtype="str"), reported.opted_out, reported.as_of)
