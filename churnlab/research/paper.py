"""What is known of a paper: its datasets, the figures that it prints, and how it is replicated."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from churnlab.data.schema import Schema
from churnlab.models.catalogue import MODELS
from churnlab.models.entry import SwarmSize
from churnlab.research.cells import PredictionCell
from churnlab.research.design import ExperimentBuilder
from churnlab.research.public_files import PublicFile
from churnlab.search.space import Settings


@dataclass(frozen=True)
class PublishedTable:
    """The numbers of one of a paper's tables or figures, exactly as printed.

    Attributes
    ----------
    name : str
        Where the paper prints them, as in "Table 3".
    files : tuple of PublicFile
        The datasets that they are about.
    metrics : tuple of str
        The metric of each column, as a key of RESEARCH_METRICS.
    rows : mapping of str to tuple of float
        Each model's numbers, by its key in our catalogue. A model that churnlab lacks goes by the
        paper's name for it.
    out_of : {1, 100}
        100 where the paper prints percentages.
    quoted : collection of str
        The models whose rows the paper takes from other work.
    test_share : float or None
        The share of test rows, if the numbers are about one particular split.
    """

    name: str
    files: tuple[PublicFile, ...]
    metrics: tuple[str, ...]
    rows: Mapping[str, tuple[float, ...]]
    out_of: int = 1
    quoted: Collection[str] = ()
    test_share: float | None = None

    def is_about(self, file: str | None) -> bool:
        """Say whether the table has figures for the dataset of this name."""
        return any(public_file.name == file for public_file in self.files)

    def covers(self, file: str | None, cell: PredictionCell) -> bool:
        """Say whether the table has a row for this cell's model and split, on this dataset."""
        has_split = self.test_share is None or self.test_share == cell.holdout.test_share
        return self.is_about(file) and has_split and cell.model in self.rows

    def figure(self, model: str, metric: str) -> "PublishedFigure":
        """Return the number in one model's row and one metric's column."""
        printed = self.rows[model][self.metrics.index(metric)]
        # Rounding removes the floating-point noise of the division.
        value = round(printed / self.out_of, 6)
        return PublishedFigure(value, self.name, is_quoted=model in self.quoted)


@dataclass(frozen=True)
class PublishedFigure:
    """One number from a paper.

    Attributes
    ----------
    value : float
        The number on our scale, where a share lies between 0 and 1.
    source : str
        The table or figure that it is from.
    is_quoted : bool
        Whether the paper takes it from other work.
    """

    value: float
    source: str
    is_quoted: bool


class PublishedSettings(NamedTuple):
    """The settings that a paper's tuning chose, and the table that they are from."""

    source: str
    settings: Settings


class PublishedStatistic(NamedTuple):
    """A statistical test's result, as a paper prints it."""

    statistic: float
    p_value: float


@dataclass(frozen=True)
class PublishedRankTests:
    """A paper's rank tests of its segment method against others.

    Attributes
    ----------
    source : str
        The table that they are from.
    friedman : PublishedStatistic
        Friedman's test among all the methods.
    wilcoxon : mapping of str to PublishedStatistic
        Wilcoxon's test of the paper's method against each other one, by that one's key.
    """

    source: str
    friedman: PublishedStatistic
    wilcoxon: Mapping[str, PublishedStatistic]


@dataclass(frozen=True)
class Paper:
    """A paper that can be replicated.

    Attributes
    ----------
    name : str
        The key that the command line and stored experiments use.
    system : str
        The key in MODELS of the model that it proposes.
    citation : str
        Its authors, title and DOI, as far as they are known.
    files : tuple of PublicFile
        The datasets that it uses.
    metrics : tuple of str
        The metrics that it reports, its headline first.
    tables : tuple of PublishedTable
        Its figures.
    design : callable
        Adds the cells of its experiment to an ExperimentBuilder.
    notes : tuple of str
        Sentences on how we read its figures.
    file_notes : mapping of str to str
        For each of its datasets by name, how well our file fits what the paper says of its own.
    stated_settings : mapping of str to dict
        For a model's key, those sizes that the paper states and that a rerun may fall short of.
    swarm : SwarmSize or None
        The size of the search that tunes its system, if it says.
    folds : int or None
        The folds of its cross-validation, if that gives its figures.
    tuning : str or None
        How it tunes its system, if the rerun's main figure comes from an untuned one.
    needs_outcome : bool
        False if part of its experiment can run on a dataset without an outcome.
    published_settings : mapping of str to PublishedSettings
        The settings that its tuning chose, by the dataset's name.
    published_rank_tests : mapping of str to PublishedRankTests
        Its rank tests, by the dataset's name.
    """

    name: str
    system: str
    citation: str
    files: tuple[PublicFile, ...]
    metrics: tuple[str, ...]
    tables: tuple[PublishedTable, ...]
    design: Callable[[ExperimentBuilder], None]
    notes: tuple[str, ...]
    file_notes: Mapping[str, str]
    stated_settings: Mapping[str, Settings] = field(default_factory=dict)
    swarm: SwarmSize | None = None
    folds: int | None = None
    tuning: str | None = None
    needs_outcome: bool = True
    published_settings: Mapping[str, PublishedSettings] = field(default_factory=dict)
    published_rank_tests: Mapping[str, PublishedRankTests] = field(default_factory=dict)

    def check_schema(self, schema: Schema) -> None:
        """Raise an InputError if the experiment needs an outcome, and the schema has none."""
        if self.needs_outcome:
            schema.required_outcome()

    def published_figure(
        self, file: str | None, cell: PredictionCell, metric: str
    ) -> PublishedFigure | None:
        """Return the paper's figure for a cell's model on the dataset of this name, or None."""
        for table in self.tables:
            if metric in table.metrics and table.covers(file, cell):
                return table.figure(cell.model, metric)
        return None

    def unbuilt_figures(self, file: str | None, metric: str) -> dict[str, PublishedFigure]:
        """Return the paper's figures for the rivals that churnlab lacks, by their names."""
        return {
            model: table.figure(model, metric)
            for table in self.tables
            if metric in table.metrics and table.is_about(file)
            for model in table.rows
            if model not in MODELS
        }
