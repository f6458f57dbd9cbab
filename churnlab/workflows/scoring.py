"""Score a file with a stored model."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from churnlab.data.files.grid import File
from churnlab.data.intake import Upload, read_upload
from churnlab.data.logs.instacart import MOST_BROKEN
from churnlab.data.origin import Origin, Purchases, Reading
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import counted, day_name, unused
from churnlab.value.lifetime import at_true_rate
from churnlab.workflows.customers import Customers
from churnlab.workflows.lists import identities, with_file_columns
from churnlab.workspace.store import Workspace

_LOG_SETTINGS = {"rows", "customer", "date_column", "amount", "quantity", "per_item", "window"}


def read_for_scoring(workspace: Workspace, run_id: str, files: Sequence[File], reading: Reading) -> Table:
    """Read new files as the run's own were read. A log gives its customers as of its last day."""
    request = workspace.run(run_id).request
    origin, outcome = workspace.dataset(request.dataset).origin, request.roles.outcome
    if origin and origin.purchases:
        reading = log_reading(origin.purchases, reading)
    elif not request.roles.built_from:
        reading = reading.replace(rows="customers")
    with workspace.scratch.place() as scratch:
        read = partial(
            read_upload, reading=reading, target=outcome.column if outcome else None, scratch=scratch, learn=False
        )
        upload = read(files)
        if origin and outcome and request.roles.built_from == "instacart" and _cut(upload.origin):
            upload = _continued(origin, upload.origin, read([*workspace.uploads(request.dataset), *files]))
    if origin and origin.purchases and upload.origin.purchases:
        _check_history(upload.origin.purchases, origin.purchases)
        if request.kind == "segment":
            _check_end(upload.origin.purchases, origin.purchases)
    return upload.table


def log_reading(earlier: Purchases, reading: Reading) -> Reading:
    """The earlier log's columns and window, unless `reading` has others."""
    return reading.replace(**earlier.used.model_dump(include=_LOG_SETTINGS) | reading.model_dump(exclude_none=True))


def _cut(orders: Origin) -> bool:
    return orders.counts.get("broken_histories", 0) > MOST_BROKEN * orders.counts.get("customers", 0)


def _continued(first: Origin, later: Origin, both: Upload) -> Upload:
    """A month's orders alone would make every customer look new, and lose those who have paused."""
    still_broken = both.origin.counts["broken_histories"] - first.counts["broken_histories"]
    if still_broken > MOST_BROKEN * later.counts["customers"]:
        raise InputError(
            "Many of these customers have orders missing, also beside the first file's, so their scores would be "
            "wrong. Give all their orders, or all since the first file."
        )
    return both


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


def score_table(customers: Customers) -> pd.DataFrame:
    """One row for each input row, in order."""
    scores = {"probability": customers.probability}
    if true_rate := customers.model.assumptions.true_rate:
        scores["probability_at_true_rate"] = at_true_rate(
            customers.probability, customers.model.dataset.rate, true_rate
        )
    return identities(customers.dataset, "row").rename(columns=lambda name: unused(name, scores)).assign(**scores)


def ranked_scores(customers: Customers) -> pd.DataFrame:
    """For a reader: each customer once, the highest first, at the true rate and with the file's own columns."""
    model, rows = customers.model, customers.dataset.latest_rows
    probability = at_true_rate(customers.probability[rows], model.dataset.rate, model.assumptions.true_rate)
    figures = pd.DataFrame({"Probability": probability}, rows).sort_values(
        "Probability", ascending=False, kind="stable"
    )
    return with_file_columns(customers.dataset, figures.round(4))
