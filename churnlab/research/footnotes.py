"""Footnotes that tie each reduction to the figures that it affects, in charts and tables."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from churnlab.research.experiment import Contrast, Exhibit, ExhibitLine, Experiment

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Footnoted(NamedTuple):
    """An experiment in which some labels have footnote marks, and the footnotes' text.

    The text is empty if nothing was reduced.
    """

    experiment: Experiment
    text: str


def footnote_exhibit(experiment: Experiment, *exhibits: Exhibit) -> Footnoted:
    """Mark the reductions of these exhibits' lines. The other lines are dropped."""
    lines = [line for line in experiment.lines if line.exhibit in exhibits]
    labels, text = _footnotes(lines)
    marked = [line.replace(label=labels[line.label]) for line in lines]
    return Footnoted(experiment.replace(lines=marked), text)


def footnote_contrasts(experiment: Experiment, metric: str) -> Footnoted:
    """Mark the reductions of the contrasts in one metric. The other contrasts are dropped."""
    contrasts = [contrast for contrast in experiment.contrasts if contrast.metric == metric]
    labels, text = _footnotes(contrasts)
    marked = [contrast.replace(label=labels[contrast.label]) for contrast in contrasts]
    return Footnoted(experiment.replace(contrasts=marked), text)


def describe_reductions(phrases: Iterable[str]) -> str:
    """Join reductions into a sentence, which is empty if there are none."""
    joined = "; ".join(phrases)
    return f"Reduced: {joined}." if joined else ""


def _footnotes(rows: Sequence[ExhibitLine | Contrast]) -> tuple[dict[str, str], str]:
    """Return each row's label with its marks, and the text of the footnotes.

    Reductions that affect the same rows share a mark, and those that affect all rows need none.
    """
    all_labels = frozenset(row.label for row in rows)
    phrases_by_labels: dict[frozenset[str], list[str]] = {all_labels: []}
    for phrase in dict.fromkeys(phrase for row in rows for phrase in row.reductions):
        labels = frozenset(row.label for row in rows if phrase in row.reductions)
        phrases_by_labels.setdefault(labels, []).append(phrase)

    sentences = [describe_reductions(phrases_by_labels.pop(all_labels))]
    marks: dict[str, list[str]] = {label: [] for label in all_labels}
    for number, (labels, phrases) in enumerate(phrases_by_labels.items(), start=1):
        mark = str(number).translate(_SUPERSCRIPTS)
        sentences.append(f"{mark}\xa0{describe_reductions(phrases)}")
        for label in labels:
            marks[label].append(mark)
    marked_labels = {label: label + "\xa0".join(own_marks) for label, own_marks in marks.items()}
    return marked_labels, " ".join(sentences).strip()
