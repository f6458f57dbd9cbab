"""The warnings that must stand beside a model's figures wherever they are shown, as data.

`workflows.scoring.figure_warnings` gathers them, and `report.wording.warning_words` words them.
Each has a `code`, which is part of the commands' JSON.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from churnlab.evaluation.assessment import Assessment, ScoredRows
from churnlab.evaluation.intervals import Interval
from churnlab.evaluation.later_performance import LaterPerformance
from churnlab.record import Record
from churnlab.value.valuation import Valuation

# Customers' behaviour is rarely foreseen this well, unless a column was written after the outcome.
_NEAR_PERFECT_AUC = 0.95
# Cross-validation that stays below this does not confirm a near-perfect test.
_CONFIRMING_AUC = 0.9
# A column carries an AUC if the model loses at least this share of what it loses without the first.
_MIN_SHARE_OF_TOP_LOSS = 0.2
_MAX_CARRYING_COLUMNS = 3


class UnconfirmedAuc(Record):
    """A test AUC that cannot be taken at face value.

    Attributes
    ----------
    code
        "no_better_than_guessing" if the model is not shown to beat chance. "lucky_test" if it is,
        but only its test is near-perfect.
    auc, interval, validation_auc
        The test AUC with its 95% interval, and the AUC in cross-validation.
    rows, positives
        The number of test rows, and how many of them have the outcome.
    """

    code: Literal["no_better_than_guessing", "lucky_test"]
    auc: float
    interval: Interval
    validation_auc: float
    rows: int
    positives: int


class NearPerfectAuc(Record):
    """An AUC so high that some columns probably give the outcome away.

    Attributes
    ----------
    auc
        The test AUC or, if only that is near-perfect, the AUC in cross-validation.
    is_from_test
        Whether it is the test AUC.
    columns
        The labels of the columns that carry it, the strongest first.
    """

    code: Literal["near_perfect_auc"] = "near_perfect_auc"
    auc: float
    is_from_test: bool
    columns: tuple[str, ...]


class WorseOnLaterFile(Record):
    """A model that did clearly worse on a later file's new outcomes than in its test.

    Attributes
    ----------
    code
        Whether it is now about as good as guessing, or still of some use.
    file
        The later file's name.
    auc, interval, test_auc
        The AUC on that file with its 95% interval, and the AUC in the model's own test.
    rows
        The number of new outcomes that it was measured on.
    """

    code: Literal["failed_on_later_file", "weakened_on_later_file"]
    file: str
    auc: float
    interval: Interval
    test_auc: float
    rows: int


class DoubtfulColumns(Record):
    """Columns that the model reads, and that put its figures in doubt.

    Attributes
    ----------
    code
        "uses_left_out_columns" if they have been left out since the model was trained.
        "suspected_leak" if they may give the outcome away, and the analyst has not cleared them.
    columns
        Their labels.
    """

    code: Literal["uses_left_out_columns", "suspected_leak"]
    columns: tuple[str, ...]


class AmountsSetAside(Record):
    """Amounts that look like typing errors or placeholders, and so count as nothing.

    Attributes
    ----------
    column
        The label of their column.
    count
        How many there are.
    example, largest_kept
        The one furthest from zero, and the largest of the column's other amounts.
    """

    code: Literal["amounts_set_aside"] = "amounts_set_aside"
    column: str
    count: int
    example: float
    largest_kept: float


class LinesSetAside(Record):
    """Lines of a log whose amounts look like typing errors or placeholders, and so are not counted.

    Attributes
    ----------
    count, example
        How many lines there are, and the amount that is furthest from zero.
    """

    code: Literal["lines_set_aside"] = "lines_set_aside"
    count: int
    example: float


FigureWarning = (
    UnconfirmedAuc
    | NearPerfectAuc
    | WorseOnLaterFile
    | DoubtfulColumns
    | AmountsSetAside
    | LinesSetAside
)


def blocking_warning(warnings: Sequence[FigureWarning]) -> FigureWarning | None:
    """Return the warning, if any, because of which no money is planned from the scores."""
    for warning in warnings:
        if warning.code in ("no_better_than_guessing", "failed_on_later_file"):
            return warning
    return None


def warning_from_test(
    assessment: Assessment, test: ScoredRows, auc_losses: Mapping[str, float]
) -> FigureWarning | None:
    """Warn of a test AUC that is too poor, or too good, to be acted on as it stands.

    Parameters
    ----------
    assessment, test
        The model's figures, and the test rows behind them.
    auc_losses
        The AUC that the model loses if a column is shuffled, by the column's label.
    """
    test_auc = assessment.test["roc_auc"]
    validation_auc = assessment.validation["roc_auc"]
    is_test_near_perfect = test_auc >= _NEAR_PERFECT_AUC
    is_lucky = is_test_near_perfect and validation_auc < _CONFIRMING_AUC
    if is_lucky or not assessment.beats_chance:
        return UnconfirmedAuc(
            code="lucky_test" if assessment.beats_chance else "no_better_than_guessing",
            auc=test_auc,
            interval=assessment.intervals["roc_auc"],
            validation_auc=validation_auc,
            rows=len(test.labels),
            positives=test.labels.sum(),
        )
    if is_test_near_perfect or validation_auc >= _NEAR_PERFECT_AUC:
        return NearPerfectAuc(
            auc=test_auc if is_test_near_perfect else validation_auc,
            is_from_test=is_test_near_perfect,
            columns=_carrying_columns(auc_losses),
        )
    return None


def warning_from_later_file(
    assessment: Assessment, performance: LaterPerformance, file_name: str
) -> WorseOnLaterFile | None:
    """Warn if a later file shows that the model has failed or weakened."""
    verdict = performance.verdict(assessment)
    if verdict not in ("failed", "weakened"):
        return None
    return WorseOnLaterFile(
        code="failed_on_later_file" if verdict == "failed" else "weakened_on_later_file",
        file=file_name,
        auc=performance.auc,
        interval=performance.interval,
        test_auc=assessment.test["roc_auc"],
        rows=len(performance.scores.labels),
    )


def warnings_from_valuation(valuation: Valuation) -> list[FigureWarning]:
    """Warn of the amounts that are left out of the money: each column's, and a log's."""
    warnings: list[FigureWarning] = [
        AmountsSetAside(
            column=found.label,
            count=found.customers,
            example=found.amounts[0],
            largest_kept=found.largest_kept,
        )
        for found in valuation.set_aside
    ]
    line_amounts = valuation.set_aside_lines
    if line_amounts:
        warnings.append(LinesSetAside(count=len(line_amounts), example=max(line_amounts, key=abs)))
    return warnings


def _carrying_columns(auc_losses: Mapping[str, float]) -> tuple[str, ...]:
    strongest = sorted(auc_losses, key=lambda label: -auc_losses[label])[:_MAX_CARRYING_COLUMNS]
    least_loss = _MIN_SHARE_OF_TOP_LOSS * max(auc_losses.values(), default=0)
    return tuple(label for label in strongest if auc_losses[label] >= least_loss)
