"""From a paper and a dataset to an experiment that has yet to be run."""

from churnlab.data.dataset import Dataset
from churnlab.research.cells import ExperimentCell, PredictionCell
from churnlab.research.design import ExperimentBuilder
from churnlab.research.experiment import Experiment
from churnlab.research.paper import Paper
from churnlab.research.public_files import INSTACART, PUBLIC_FILES, identify_public_file
from churnlab.research.sizes import ExperimentSize
from churnlab.text import format_count

# The "copies" flaw puts the file's own repeated rows on both sides of a split. That only shows an
# effect if more than this share of the rows with the outcome repeat a customer.
_MIN_COPY_SHARE = 0.2
# A file with a smaller share of a public dataset's customers is called a sample of it.
_WHOLE_FILE_SHARE = 0.99


def draft_experiment(paper: Paper, dataset: Dataset, size: ExperimentSize) -> Experiment:
    """Design a paper's experiment for one dataset.

    Parameters
    ----------
    paper : Paper
        The paper to replicate.
    dataset : Dataset
        One of the paper's own datasets, or any other.
    size : ExperimentSize
        How much work the experiment does.

    Returns
    -------
    Experiment
        With all its cells, and no results.

    Raises
    ------
    InputError
        If the paper needs an outcome, and the dataset has none.
    """
    schema = dataset.schema
    paper.check_schema(schema)
    file = _papers_file(paper, dataset)
    has_outcome = schema.outcome is not None
    builder = ExperimentBuilder(
        size=size,
        file=file,
        has_outcome=has_outcome,
        has_copies=has_outcome and _has_many_copies(dataset),
        column_count=len(schema.model_features),
    )
    paper.design(builder)
    return Experiment(
        paper=paper.name,
        file=file,
        cells=builder.cells,
        lines=builder.lines,
        contrasts=builder.contrasts,
        notes=_notes_on_rows(file, dataset, size) + _notes_on_epochs(paper, builder.cells),
    )


def _papers_file(paper: Paper, dataset: Dataset) -> str | None:
    """Return the name of the paper's dataset that this is, or None if it is none of them."""
    if dataset.source.dataset_name == INSTACART.name:
        name: str | None = INSTACART.name
    else:
        name = identify_public_file(dataset.table.cells.columns)
    return name if any(file.name == name for file in paper.files) else None


def _has_many_copies(dataset: Dataset) -> bool:
    customer_of_row = dataset.customer_numbers[dataset.labels == 1]
    distinct_customers = len(set(customer_of_row.tolist()))
    return distinct_customers < (1 - _MIN_COPY_SHARE) * len(customer_of_row)


def _notes_on_rows(file: str | None, dataset: Dataset, size: ExperimentSize) -> list[str]:
    row_count = len(dataset.current_rows)
    notes = []
    if file is None:
        notes.append(
            "This is not one of the paper's datasets, so no published figure stands beside it."
        )
    elif row_count < _WHOLE_FILE_SHARE * PUBLIC_FILES[file].customers:
        notes.append(
            f"This file is a sample: it has {row_count:,} rows, and the whole of {file} has "
            f"{PUBLIC_FILES[file].customers:,} customers."
        )
    if row_count > size.customers:
        notes.append(f"This size uses at most {size.customers:,} of its rows.")
    return notes


def _notes_on_epochs(paper: Paper, cells: list[ExperimentCell]) -> list[str]:
    system_cells = [
        cell for cell in cells if isinstance(cell, PredictionCell) and cell.model == paper.system
    ]
    if not system_cells:
        return []
    max_epochs = int(system_cells[0].entry.learner.fixed_settings["steps"])
    epochs = format_count(max_epochs, "epoch")
    note = f"With our settings the system stops early, after {epochs} at most"
    if paper.epochs and paper.epochs > max_epochs:
        note += f"; the paper gives {paper.epochs}"
    return [f"{note}."]
