"""An experiment: its cells, the exhibits and contrasts that show them, and its results so far.

It carries its own design, so a stored experiment still shows what was run, even if the paper's
design has changed since.
"""

from typing import Literal, NamedTuple

from churnlab.record import Record
from churnlab.research.cells import ExperimentCell, Measurement

# An exhibit is a table or chart of the results.
Exhibit = Literal[
    "scores",  # The system, its baselines and the reference models.
    "weighted",  # The same models with class weights, where the outcome is rare.
    "ratios",  # The system at several ratios of training to test rows.
    "customers",  # The error by the number of customers that a model learns from.
    "clusters",  # The segment methods' indices at each k.
    "published clusters",  # The paper's segment method at its published settings, and the others.
    "repeats",  # The segment methods with many seeds, for the rank tests.
    "misleading",  # A sound split beside unsound ones.
]
# What a contrast is about.
Topic = Literal[
    "stage",  # One of the system's stages, by the measure that its paper claims for it.
    "check",  # The same stage by a second measure: the AUC, or the silhouette.
    "addition",  # Something that we add or compare, and for which the paper claims nothing.
    "repair",  # Our repair of something, against its printed form.
    "for auto",  # A stage that is given to Auto.
    "against auto",  # The whole system, against Auto.
]


class ExhibitLine(Record):
    """One line of an exhibit.

    Attributes
    ----------
    exhibit : str
        The exhibit that it is part of.
    label : str
        Its name there.
    cell : int
        The position of its cell in the experiment's `cells`.
    reductions : tuple of str
        Where the cell does less than the paper did, as in "30 epochs, not 200".
    """

    exhibit: Exhibit
    label: str
    cell: int
    reductions: tuple[str, ...] = ()


class Contrast(Record):
    """A paired comparison of two variants, such as a system with and without one stage.

    Attributes
    ----------
    topic : str
        What kind of question it answers.
    label : str
        Its name in a table, as in "Tuning, against default settings".
    noun : str
        What is tested, as a sentence names it: "tuning".
    metric : str
        The score that is compared.
    pairs : tuple of (int, int)
        For each seed, the positions of the two variants' cells. The question is whether the first
        beats the second.
    reductions : tuple of str
        Where the first variant does less than the paper did.
    """

    topic: Topic
    label: str
    noun: str
    metric: str
    pairs: tuple[tuple[int, int], ...]
    reductions: tuple[str, ...] = ()


class MeasuredLine(NamedTuple):
    """A line of an exhibit, with its cell, that cell's position, its result and reductions."""

    label: str
    cell_number: int
    cell: ExperimentCell
    measurement: Measurement
    reductions: tuple[str, ...] = ()


class Experiment(Record):
    """One paper's experiment on one dataset.

    Attributes
    ----------
    paper : str
        A key of PAPERS.
    file : str or None
        The name of the paper's dataset that this is, if it is one of them.
    cells : tuple
        Everything that is to be measured, in order.
    lines : tuple of ExhibitLine
        The lines of all the exhibits.
    contrasts : tuple of Contrast
        The paired comparisons.
    notes : tuple of str
        Sentences on how this run's file compares with the paper's.
    results : tuple of Measurement
        The results so far, in the order of `cells`.
    """

    paper: str
    file: str | None
    cells: tuple[ExperimentCell, ...]
    lines: tuple[ExhibitLine, ...]
    contrasts: tuple[Contrast, ...]
    notes: tuple[str, ...]
    results: tuple[Measurement, ...] = ()

    @property
    def finished(self) -> bool:
        """Whether every cell has a result, even if that is a failure."""
        return len(self.results) == len(self.cells)

    def result(self, number: int) -> Measurement | None:
        """Return the result of the cell at this position, or None if it failed or is to come."""
        if number >= len(self.results) or self.results[number].failure:
            return None
        return self.results[number]

    def measured_lines(self, *exhibits: Exhibit) -> list[MeasuredLine]:
        """Return the lines of these exhibits whose cells have been measured without a failure."""
        measured = []
        for line in self.lines:
            measurement = self.result(line.cell)
            if line.exhibit in exhibits and measurement is not None:
                cell = self.cells[line.cell]
                measured.append(
                    MeasuredLine(line.label, line.cell, cell, measurement, line.reductions)
                )
        return measured
