"""Score a file with a stored model."""

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.matching import NEW_CUSTOMER, conform, earlier_rows
from churnlab.data.reading import Table
from churnlab.data.schema import Role
from churnlab.errors import InputError
from churnlab.evaluation.splits import NO_FOLD
from churnlab.text import listed, unused
from churnlab.value.lifetime import at_true_rate
from churnlab.workflows.datasets import open_dataset
from churnlab.workspace.records import TrainRun
from churnlab.workspace.store import Workspace


def score(workspace: Workspace, run_id: str, table: Table, model_key: str | None = None) -> pd.DataFrame:
    """One row for each input row, in order. A customer from training is scored by the fit that never saw them."""
    run = workspace.run(run_id)
    if not isinstance(run, TrainRun):
        raise InputError(f"{listed([run.name])} holds segments, not a model. Give the run of a trained model.")
    keys = [model.key for model in run.models]
    if model_key not in (None, *keys):
        raise InputError(f"This run has no model {listed([str(model_key)])}. Choose one of {listed(keys)}.")
    new, old = conform(table, run.request.roles), open_dataset(workspace, run.request)
    split = workspace.split(run.request.dataset, run.split)
    earlier = earlier_rows(new, old, among=split.labelled)
    fold = np.where(earlier == NEW_CUSTOMER, NO_FOLD, split.fold[earlier])
    probability = workspace.ensemble(run.id, model_key or keys[0]).predict(new.features, fold)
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
