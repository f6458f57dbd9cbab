"""Score a file with a stored model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import id_columns, with_file_columns, with_window
from churnlab.data.files.formats.base import InputFile
from churnlab.data.intake import Upload, read_upload
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Schema
from churnlab.data.sources import data_source
from churnlab.data.sources.base import LaterFiles
from churnlab.data.status import status_labels
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import unique_name
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workspace.store import Workspace


@contextmanager
def open_later_files(
    workspace: Workspace,
    dataset_id: str,
    roles: Schema,
    files: Sequence[InputFile],
    reading: ReadOptions,
) -> Iterator[LaterFiles]:
    """Files that follow a dataset's own, ready for its source to read."""
    target = roles.outcome.column if roles.outcome else None
    origin = workspace.dataset(dataset_id).origin
    with workspace.scratch.temporary_folder() as scratch:

        def read(some: Sequence[InputFile], settings: ReadOptions) -> Upload:
            return read_upload(
                some, settings, target, scratch, for_training=False, earliest_as_of=roles.as_of
            )

        yield LaterFiles(files, reading, read, workspace.uploads(dataset_id), origin, roles)


def read_for_scoring(
    workspace: Workspace, run_id: str, files: Sequence[InputFile], reading: ReadOptions
) -> Table:
    """Read new files as the run's own were read. A file with dates gives its customers as of its last day."""
    request = workspace.run(run_id).request
    with open_later_files(workspace, request.dataset, request.roles, files, reading) as later:
        return data_source(request.roles).read_later_table(
            later, for_segments=request.kind == "segment"
        )


def score_table(customers: ScoredCustomers) -> pd.DataFrame:
    """One row for each input row, in order. It has a `value` where the money and the window are known."""
    model = customers.model
    probability = np.where(customers.is_unscored, np.nan, customers.probability)
    scores: dict[str, Any] = {"probability": probability}
    if true_rate := model.assumptions.true_rate:
        scores["probability_at_true_rate"] = shift_to_true_rate(
            probability, model.dataset.outcome_rate, true_rate
        )
    if window := model.window:
        scores["window_days"] = window.whole_days
    # Scores need neither an amount nor a readable outcome.
    with suppress(InputError):
        values = value_scored_customers(customers, model.assumptions).value_map.customers["value"]
        scores["value"] = values.reindex(np.arange(customers.dataset.row_count)).round(2)
    with suppress(InputError):
        scores["status"] = status_labels(customers.statuses)
    table = (
        id_columns(customers.dataset, "row")
        .rename(columns=lambda name: unique_name(name, scores))
        .assign(**scores)
    )
    return table.iloc[customers.dataset.latest_rows] if customers.dataset.source.is_built else table


def ranked_scores(customers: ScoredCustomers) -> pd.DataFrame:
    """For a reader: each customer once, the highest first, at the true rate and with the file's own columns."""
    model, rows = customers.model, customers.dataset.latest_rows
    probability = shift_to_true_rate(
        customers.probability[rows], model.dataset.outcome_rate, model.assumptions.true_rate
    )
    figures = pd.DataFrame(
        {"Probability": np.where(customers.is_unscored[rows], np.nan, probability)}, rows
    )
    figures = with_window(figures, model.window).sort_values(
        "Probability", ascending=False, kind="stable"
    )
    return with_file_columns(customers.dataset, figures.round(4))
