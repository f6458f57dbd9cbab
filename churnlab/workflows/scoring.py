"""Score a file with a stored model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.files.grid import File
from churnlab.data.intake import read_upload
from churnlab.data.matching import NEW_CUSTOMER, conform, earlier_rows
from churnlab.data.origin import Purchases, Reading
from churnlab.data.schema import Role
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.evaluation.splits import NO_FOLD
from churnlab.text import counted, day_name, listed, unused
from churnlab.value.lifetime import at_true_rate
from churnlab.workflows.datasets import open_dataset
from churnlab.workspace.records import TrainRun
from churnlab.workspace.store import Workspace

_LOG_SETTINGS = {"rows", "customer", "date_column", "amount", "quantity", "per_item", "window"}


def read_for_scoring(workspace: Workspace, run_id: str, files: Sequence[File], reading: Reading) -> Table:
    """Read new files as the run's own were read. A log gives its customers as of its last day."""
    request = workspace.run(run_id).request
    origin, outcome = workspace.dataset(request.dataset).origin, request.roles.outcome
    if origin and origin.purchases:
        learned = origin.purchases.used.model_dump(include=_LOG_SETTINGS)
        reading = reading.replace(**learned | reading.model_dump(exclude_none=True))
    elif not request.roles.built_from:
        reading = reading.replace(rows="customers")
    with workspace.scratch.place() as scratch:
        upload = read_upload(files, reading, outcome.column if outcome else None, scratch, learn=False)
    if origin and origin.purchases and upload.origin.purchases:
        _check_history(upload.origin.purchases, origin.purchases)
        if request.kind == "segment":
            _check_end(upload.origin.purchases, origin.purchases)
    return upload.table


def _check_history(new: Purchases, old: Purchases) -> None:
    """In a log that starts late, every customer looks new."""
    days, learned = (new.last_day - new.first_day).days + 1, ((old.used.cutoff or old.last_day) - old.first_day).days
    if days < 0.75 * learned:
        raise InputError(
            f"This log covers {counted(days, 'day')}, and the run learned from {learned:,} days of each customer's "
            "history, so its results would be wrong. Give the earlier log too, or export at least as many days."
        )


def _check_end(new: Purchases, old: Purchases) -> None:
    """A log's last day is taken as today, so an extract of lapsed customers would make them look active."""
    if new.last_day < old.last_day:
        raise InputError(
            f"This log ends on {day_name(new.last_day)}, before the one that the segments come from "
            f"({day_name(old.last_day)}), so customers would look more recent than they are. Give the whole log."
        )


def _train_run(workspace: Workspace, run_id: str) -> TrainRun:
    run = workspace.run(run_id)
    if not isinstance(run, TrainRun):
        raise InputError(f"{listed([run.name])} holds segments, not a model. Give the run of a trained model.")
    return run


def score(workspace: Workspace, run_id: str, table: Table, model_key: str | None = None) -> pd.DataFrame:
    """One row for each input row, in order. A customer from training is scored by the fit that never saw them."""
    run = _train_run(workspace, run_id)
    keys = [model.key for model in run.models]
    if model_key not in (None, *keys):
        raise InputError(f"This run has no model {listed([str(model_key)])}. Choose one of {listed(keys)}.")
    roles, recipe = run.request.roles, run.request.segments
    ensemble = workspace.ensemble(run.id, model_key or keys[0])
    needed = [*roles.for_models, *map(roles.column, recipe.columns if recipe else ())]
    needed += roles.order_columns if ensemble.folds[0].features.orders else ()
    old = open_dataset(workspace, run.request)
    new = conform(table, old, needed)
    split = workspace.split(run.request.dataset, run.split)
    earlier = earlier_rows(new, old, among=split.labelled)
    fold = np.where(earlier == NEW_CUSTOMER, NO_FOLD, split.fold[earlier])
    probability = ensemble.predict(new.features, fold)
    scores = {"probability": probability}
    stored = workspace.dataset(run.request.dataset)
    if stored.assumptions.true_rate and stored.roles.outcome == run.request.roles.outcome:
        file_rate = old.labels[split.labelled].mean()
        scores["probability_at_true_rate"] = at_true_rate(probability, file_rate, stored.assumptions.true_rate)
    return identities(new, "row").rename(columns=lambda name: unused(name, scores)).assign(**scores)


def identities(dataset: Dataset, fallback: str) -> pd.DataFrame:
    """The ID columns as typed or, without any, the row's number from 1 under the name `fallback`."""
    ids = [c.name for c in dataset.schema.columns if c.role is Role.ID or c.name == dataset.schema.id_column]
    return dataset.table.cells[ids] if ids else pd.DataFrame({fallback: np.arange(1, dataset.rows + 1)})
