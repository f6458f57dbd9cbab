"""From a paper and a dataset to an experiment that has yet to be run."""

from churnlab.data.dataset import Dataset
from churnlab.research.cells import PredictionCell
from churnlab.research.design import ExperimentBuilder, ExperimentSize
from churnlab.research.experiment import Experiment
from churnlab.research.paper import INSTACART, PUBLIC_FILES, Paper, identify_public_file
from churnlab.text import format_count

# With fewer of its outcomes in repeated rows, a file's own copies would show nothing.
_MANY_COPIES = 0.2


def draft_experiment(paper: Paper, dataset: Dataset, size: ExperimentSize) -> Experiment:
    schema = dataset.schema
    paper.check_schema(schema)
    file = (
        INSTACART.name
        if dataset.source.dataset_name == INSTACART.name
        else identify_public_file(dataset.table.cells.columns)
    )
    file = file if file in [own.name for own in paper.files] else None
    has_outcome = schema.outcome is not None
    designer = ExperimentBuilder(
        size, file, has_outcome, has_outcome and _has_copies(dataset), len(schema.model_features)
    )
    paper.design(designer)
    notes = [*_about_rows(file, dataset, size), *_about_epochs(paper, designer)]
    parts = {"cells": designer.cells, "lines": designer.lines, "contrasts": designer.contrasts}
    return Experiment(paper=paper.name, file=file, notes=notes, **parts)


def _has_copies(dataset: Dataset) -> bool:
    customers = dataset.customer_codes[dataset.labels == 1]
    return len(set(customers.tolist())) < (1 - _MANY_COPIES) * len(customers)


def _about_rows(file: str | None, dataset: Dataset, size: ExperimentSize) -> list[str]:
    held, notes = len(dataset.current_rows), []
    if file is None:
        notes.append(
            "This is not one of the paper's datasets, so no published figure stands beside it."
        )
    elif held < 0.99 * (whole := PUBLIC_FILES[file].customers):
        notes.append(
            f"This file is a sample: it has {held:,} rows, and the whole of {file} has {whole:,} customers."
        )
    if held > size.customers:
        notes.append(f"This size uses at most {size.customers:,} of its rows.")
    return notes


def _about_epochs(paper: Paper, designer: ExperimentBuilder) -> list[str]:
    networks = [
        cell
        for cell in designer.cells
        if isinstance(cell, PredictionCell) and cell.model == paper.system
    ]
    if not networks:
        return []
    most = int(networks[0].entry.learner.fixed_settings["steps"])
    theirs = f"; the paper gives {paper.epochs}" * bool(paper.epochs and paper.epochs > most)
    return [
        f"With our settings the system stops early, after {format_count(most, 'epoch')} at most{theirs}."
    ]
