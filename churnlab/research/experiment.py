"""An experiment carries its own design, so that a stored one still reads as it was run."""

from typing import Literal, NamedTuple

from churnlab.record import Record
from churnlab.research.cells import ExperimentCell, Measurement

Exhibit = Literal["scores", "ratios", "customers", "clusters", "repeats", "misleading"]
# One of the system's stages; our repair of the printed form; a stage given to Auto; the whole system against Auto.
Topic = Literal["stage", "repair", "for auto", "against auto"]


class ExhibitLine(Record):
    """A cell, by its position, as part of an exhibit."""

    exhibit: Exhibit
    label: str
    cell: int


class Contrast(Record):
    """Whether the `first` cell of each pair beats the second. `noun` names it in a sentence."""

    topic: Topic
    label: str
    noun: str
    metric: str
    pairs: tuple[tuple[int, int], ...]


class MeasuredLine(NamedTuple):
    label: str
    cell_number: int
    cell: ExperimentCell
    measurement: Measurement


class Experiment(Record):
    """One paper on one table. `file` names the paper's dataset that this is, if any.

    `results` belong to the first so many `cells`. `notes` say where this size falls short of the paper's.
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
        return len(self.results) == len(self.cells)

    def result(self, number: int) -> Measurement | None:
        """None for a cell that has failed, or is still to come."""
        return (
            self.results[number]
            if number < len(self.results) and not self.results[number].failure
            else None
        )

    def measured_lines(self, *exhibits: Exhibit) -> list[MeasuredLine]:
        lines = ((line, self.result(line.cell)) for line in self.lines if line.exhibit in exhibits)
        return [
            MeasuredLine(line.label, line.cell, self.cells[line.cell], found)
            for line, found in lines
            if found
        ]
