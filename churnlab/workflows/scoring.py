"""Score a file with a stored model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd

from churnlab.data.files.grid import File
from churnlab.data.intake import Upload, read_upload
from churnlab.data.origin import Reading
from churnlab.data.schema import Schema
from churnlab.data.sources import data_source
from churnlab.data.sources.base import LaterFiles
from churnlab.data.status import status_labels
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import unused
from churnlab.value.lifetime import at_true_rate
from churnlab.workflows.customers import Customers
from churnlab.workflows.lists import identities, with_file_columns, with_window
from churnlab.workflows.valuation import value_scored
from churnlab.workspace.store import Workspace


@contextmanager
def later_files(
    workspace: Workspace, dataset_id: str, roles: Schema, files: Sequence[File], reading: Reading
) -> Iterator[LaterFiles]:
    """Files that follow a dataset's own, ready for its source to read."""
    target = roles.outcome.column if roles.outcome else None
    origin = workspace.dataset(dataset_id).origin
    with workspace.scratch.place() as scratch:

        def read(some: Sequence[File], settings: Reading) -> Upload:
            return read_upload(some, settings, target, scratch, learn=False, earliest_as_of=roles.as_of)

        yield LaterFiles(files, reading, read, workspace.uploads(dataset_id), origin, roles)


def read_for_scoring(workspace: Workspace, run_id: str, files: Sequence[File], reading: Reading) -> Table:
    """Read new files as the run's own were read. A file with dates gives its customers as of its last day."""
    request = workspace.run(run_id).request
    with later_files(workspace, request.dataset, request.roles, files, reading) as later:
        return data_source(request.roles).read_later(later, for_segments=request.kind == "segment")


def score_table(customers: Customers) -> pd.DataFrame:
    """One row for each input row, in order. It has a `value` where the money and the window are known."""
    model = customers.model
    probability = np.where(customers.unscored, np.nan, customers.probability)
    scores: dict[str, Any] = {"probability": probability}
    if true_rate := model.assumptions.true_rate:
        scores["probability_at_true_rate"] = at_true_rate(probability, model.dataset.rate, true_rate)
    if window := model.window:
        scores["window_days"] = window.whole_days
    # Scores need neither an amount nor a readable outcome.
    with suppress(InputError):
        values = value_scored(customers, model.assumptions).map.customers["value"]
        scores["value"] = values.reindex(np.arange(customers.dataset.rows)).round(2)
    with suppress(InputError):
        scores["status"] = status_labels(customers.statuses)
    table = identities(customers.dataset, "row").rename(columns=lambda name: unused(name, scores)).assign(**scores)
    return table.iloc[customers.dataset.latest_rows] if customers.dataset.source.built else table


def ranked_scores(customers: Customers) -> pd.DataFrame:
    """For a reader: each customer once, the highest first, at the true rate and with the file's own columns."""
    model, rows = customers.model, customers.dataset.latest_rows
    probability = at_true_rate(customers.probability[rows], model.dataset.rate, model.assumptions.true_rate)
    figures = pd.DataFrame({"Probability": np.where(customers.unscored[rows], np.nan, probability)}, rows)
    figures = with_window(figures, model.window).sort_values("Probability", ascending=False, kind="stable")
    return with_file_columns(customers.dataset, figures.round(4))
