"""From a paper and a dataset to an experiment that has yet to be run."""

from churnlab.data.dataset import Dataset
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.research.design import ExperimentBuilder
from churnlab.research.experiment import Experiment
from churnlab.research.paper import Paper
from churnlab.research.public_files import INSTACART, PUBLIC_FILES, identify_public_file
from churnlab.research.reductions import ReductionFinder
from churnlab.research.sizes import ExperimentSize

# The "copies" flaw puts the file's own repeated rows on both sides of a split. That only shows an
# effect if more than this share of the rows with the outcome repeat a customer.
_MIN_COPY_SHARE = 0.2
# Below this rate, so few customers reach a probability of 50% that class weights are shown too.
_RARE_OUTCOME_RATE = 0.1
_OTHER_FILE_NOTE = (
    "This is not one of the paper's datasets, so no published figure stands beside it."
)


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
        has_rare_outcome=has_outcome and _outcome_rate(dataset) < _RARE_OUTCOME_RATE,
        column_count=len(schema.model_features),
    )
    paper.design(builder)

    file_rows = len(dataset.current_rows)
    finder = ReductionFinder(paper, file_rows, PUBLIC_FILES[file].customers if file else file_rows)
    cells = builder.cells
    return Experiment(
        paper=paper.name,
        file=file,
        cells=cells,
        lines=[line.replace(reductions=finder.of_line(cells[line.cell])) for line in builder.lines],
        contrasts=[
            contrast.replace(reductions=finder.of_contrast(cells[contrast.pairs[0][0]]))
            for contrast in builder.contrasts
        ],
        notes=[paper.file_notes[file] if file else _OTHER_FILE_NOTE],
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


def _outcome_rate(dataset: Dataset) -> float:
    labels = dataset.labels
    return float(labels[labels != UNLABELLED].mean())
