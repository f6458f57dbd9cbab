"""Who has had the outcome, or has said no, according to any file or readout that is stored with a dataset.

No file takes back what another has said, as nothing tells a customer who was won back from an old export.
Only a file with dates can, as it is known to be the newer one.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import date
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.campaigns.filters import find_opt_outs
from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import comparable_ids
from churnlab.data.matching import NEW_CUSTOMER, conform_to_dataset, look_up_ids
from churnlab.data.schema import Schema, name_key
from churnlab.data.status import Status
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.workspace.records.datasets import Readout
from churnlab.workspace.store import Workspace


class _Named(NamedTuple):
    """The IDs that one source names: those with the outcome, and by column those who have said no."""

    had_outcome: pd.Series
    refused: dict[str, pd.Series]
    as_of: date | None = None


class _Marked(NamedTuple):
    """The same, as a yes or no for each row of a file."""

    had_outcome: Array
    refused: dict[str, Array]


class History:
    """For the rows of `dataset`, the stored dataset or a later file with the hash `table`. `roles` are the first's."""

    def __init__(
        self, workspace: Workspace, dataset_id: str, roles: Schema, dataset: Dataset, table: str
    ) -> None:
        self._dataset = dataset
        self._named: list[_Marked] = []
        if dataset.ids is None or roles.id_column is None:
            return
        about = (workspace, dataset_id, roles.model_dump_json())
        for other in [dataset_id, *(file.id for file in workspace.later_files.all(dataset_id))]:
            if other != table:
                self._add((*about, other), partial(_stored, *about, other))
        for campaign in workspace.campaigns.all(dataset_id):
            same = campaign.proposal.roles.outcome == roles.outcome
            for readout in campaign.readouts:
                self._add((campaign.id, readout.created, same), partial(_read_out, readout, same))

    def already(self, own: Array) -> Array:
        """Those of the file's `own`, and the others. In a log, only the log itself says who is silent today."""
        others = (
            [named.had_outcome for named in self._named]
            if self._dataset.source.outcome_is_final
            else []
        )
        return np.asarray(np.any([_in_any_row(self._dataset, own), *others], axis=0))

    def opted_out(self) -> dict[str, Array]:
        """By column."""
        own = self._dataset.memo("opt-outs", lambda: find_opt_outs(self._dataset))
        found = {name: _in_any_row(self._dataset, rows) for name, rows in own.items()}
        for name, rows in (pair for named in self._named for pair in named.refused.items()):
            name = next((own for own in found if name_key(own) == name_key(name)), name)
            found[name] = rows | found.get(name, False)
        return found

    def _add(self, key: Hashable, source: Callable[[], _Named]) -> None:
        def marked() -> _Marked:
            had_outcome, refused, as_of = source()
            own_day = self._dataset.as_of
            if self._dataset.source.is_dated and as_of and own_day and as_of <= own_day:
                had_outcome = had_outcome.head(0)
            return _Marked(
                self._among(had_outcome), {name: self._among(ids) for name, ids in refused.items()}
            )

        self._named.append(self._dataset.memo(key, marked))

    def _among(self, listed: pd.Series) -> Array:
        ids = self._dataset.ids
        if ids is None or listed.empty:
            return np.zeros(self._dataset.row_count, dtype=bool)
        return np.asarray(look_up_ids(ids, listed.reset_index(drop=True)) != NEW_CUSTOMER)


def _read_out(readout: Readout, same_outcome: bool) -> _Named:
    refused = {name: pd.Series(ids, dtype="str") for name, ids in readout.refused.items()}
    return _Named(pd.Series(readout.had_outcome * same_outcome, dtype="str"), refused)


# A table never changes under its hash.
@lru_cache(maxsize=32)
def _stored(workspace: Workspace, dataset_id: str, roles: str, table: str) -> _Named:
    first = Dataset(workspace.table(dataset_id), Schema.model_validate_json(roles))
    dataset = first
    statuses = first.statuses
    if table != dataset_id:
        dataset = conform_to_dataset(workspace.later_table(dataset_id, table), first, ())
        statuses = np.full(dataset.row_count, Status.ACTIVE)
        # The file may have been stored for a model of another outcome.
        with suppress(InputError):
            statuses = first.source.later_statuses(dataset, first)

    def named(rows: Array) -> pd.Series:
        if dataset.ids is None:
            return pd.Series(dtype="str")
        latest = dataset.latest_rows
        return dataset.ids.iloc[latest[_in_any_row(dataset, rows)[latest]]].dropna().astype("str")

    refused = {name: named(rows) for name, rows in find_opt_outs(dataset).items()}
    return _Named(named(np.isin(statuses, (Status.LEFT, Status.BOUGHT))), refused, dataset.as_of)


def _in_any_row(dataset: Dataset, rows: Array) -> Array:
    """What one of a customer's rows says holds for all, unless they are periods, of which the latest is right."""
    if (ids := dataset.ids) is None:
        return rows
    # A row without an ID gets -1, and so the spare place at the end.
    customer = dataset.memo("comparable IDs", lambda: pd.factorize(comparable_ids(ids))[0])
    telling, marked = (
        dataset.current_rows[rows[dataset.current_rows]],
        np.zeros(dataset.row_count + 1, dtype=bool),
    )
    marked[customer[telling]] = True
    return np.asarray(rows | (marked[customer] & (customer >= 0)))
