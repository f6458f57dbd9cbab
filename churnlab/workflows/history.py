"""Who has had the outcome, or has said no, according to the newest file or readout that says."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.data.cells import is_missing
from churnlab.data.dataset import Dataset
from churnlab.data.matching import NEW_CUSTOMER, conform, look_up_ids
from churnlab.data.outcome import UNLABELLED
from churnlab.data.schema import name_key
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.retention.eligibility import opt_outs
from churnlab.workflows.customers import Customers, Model
from churnlab.workspace.records import now


class _Word(NamedTuple):
    """What one source says of each of its `ids`: 1, 0, or UNLABELLED for nothing. `refusals` are by column."""

    ids: pd.Series | None
    outcome: Array
    refusals: dict[str, Array]


class History:
    def __init__(self, customers: Customers) -> None:
        self._customers, model = customers, customers.model
        self._own = _word(customers.dataset, customers.labels)
        self._words = [word for _, word in sorted(self._sources(model), key=lambda source: source[0])]

    def already(self) -> Array:
        """In a log, only the log itself says who is silent today."""
        found = _in_any_row(self._customers.dataset, self._customers.already)
        return found if self._customers.dataset.schema.built_from else found | self._newest(lambda word: word.outcome)

    def opted_out(self) -> dict[str, Array]:
        """By column. One that this file lacks or leaves empty is taken from the others."""
        found = {}
        for name in {name_key(name): name for word in self._words for name in word.refusals}.values():

            def said(word: _Word, key: str = name_key(name)) -> Array | None:
                return next((rows for own, rows in word.refusals.items() if name_key(own) == key), None)

            here = said(self._own)
            found[name] = self._newest(said) | (False if here is None else here == 1)
        return found

    def _sources(self, model: Model) -> list[tuple[datetime, _Word]]:
        workspace, first, table = model.workspace, model.stored, self._customers.table
        files = {file.id: file.created for file in workspace.later_files.all(first.id)}
        times = {first.id: first.created} | files | ({} if table in (first.id, *files) else {table: now()})
        sources = [(time, self._own if key == table else _stored(model, key)) for key, time in times.items()]
        for campaign in workspace.campaigns.all(first.id):
            roles = campaign.proposal.roles
            if campaign.readout and roles.outcome == model.outcome and roles.id_column:
                had = pd.Series(campaign.readout.had_outcome, dtype="str")
                sources.append((campaign.readout.created, _Word(had, np.ones(len(had), dtype=int), {})))
        return sources

    def _newest(self, said: Callable[[_Word], Array | None]) -> Array:
        ids, state = self._customers.dataset.ids, np.zeros(self._customers.dataset.rows, dtype=int)
        for word in self._words:
            if (marks := said(word)) is None or not len(marks):
                continue
            if word is not self._own:
                if ids is None or word.ids is None:
                    continue
                rows = look_up_ids(ids, word.ids)
                marks = np.where(rows == NEW_CUSTOMER, UNLABELLED, marks[rows])
            state = np.where(marks == UNLABELLED, state, marks)
        return np.asarray(state == 1)


def _stored(model: Model, table: str) -> _Word:
    if table not in model.remembered:
        dataset, labels = model.dataset, model.dataset.labels
        if table != model.own.table:
            dataset = conform(model.workspace.later_table(model.own.table, table), model.dataset, ())
            labels = np.full(dataset.rows, UNLABELLED)
            with suppress(InputError):
                labels = model.labels_in(dataset)
        model.remembered[table] = _word(dataset, labels)
    word: _Word = model.remembered[table]
    return word


def _word(dataset: Dataset, labels: Array) -> _Word:
    def marks(yes: Array, known: Array) -> Array:
        return np.where(_in_any_row(dataset, yes), 1, np.where(known, 0, UNLABELLED))

    refusals = {name: marks(rows, ~is_missing(dataset.table.cells[name])) for name, rows in opt_outs(dataset).items()}
    ids = None if dataset.ids is None else dataset.ids.iloc[dataset.latest_rows].dropna()
    return _Word(ids, marks(labels == 1, labels != UNLABELLED), refusals)


def _in_any_row(dataset: Dataset, rows: Array) -> Array:
    """What one of a customer's rows says holds for all, unless they are periods, of which the latest is right."""
    if dataset.ids is None or dataset.schema.period or len(dataset.latest_rows) == dataset.rows:
        return rows
    return np.asarray(rows | dataset.ids.isin(dataset.ids[rows].dropna()))
