"""The warnings that travel with a model's figures, in words for pages, reports and commands."""

from collections.abc import Sequence
from typing import NamedTuple

from churnlab.data.cleaning.notes import format_exact_numbers
from churnlab.data.outcome import OutcomeWords
from churnlab.evaluation.assessment import CHANCE_AUC
from churnlab.evaluation.figure_warnings import (
    AmountsSetAside,
    DoubtfulColumns,
    FigureWarning,
    LinesSetAside,
    NearPerfectAuc,
    UnconfirmedAuc,
    WorseOnLaterFile,
)
from churnlab.evaluation.intervals import Interval
from churnlab.text import format_count, quote_names

# From this test AUC on, a reader would not believe "guessing" without the reason.
_PROMISING_AUC = 0.65
# What a chart's caption has room for, by the warning's code.
_CAPTION_WORDS = {
    "no_better_than_guessing": "the model is not proven",
    "lucky_test": "the test may be lucky",
    "near_perfect_auc": "may be too good to be true",
    "failed_on_later_file": "the model failed on a later file",
    "weakened_on_later_file": "the model has weakened",
    "uses_left_out_columns": "uses columns now left out",
    "suspected_leak": "a column may give the outcome away",
    "amounts_set_aside": "implausible amounts left out",
    "lines_set_aside": "implausible amounts left out",
}


class WarningText(NamedTuple):
    """A warning in words.

    Attributes
    ----------
    headline
        What is wrong, in one sentence without a full stop.
    evidence
        The figures that show it.
    repair
        What the analyst can do about it, if anything.
    """

    headline: str
    evidence: str
    repair: str = ""

    @property
    def detail(self) -> str:
        """The paragraph that follows the headline."""
        return f"{self.evidence} {self.repair}".rstrip()

    @property
    def paragraph(self) -> str:
        """The whole warning."""
        return f"{self.headline}. {self.detail}"


def describe_warning(warning: FigureWarning, words: OutcomeWords) -> WarningText:
    """Word a warning, with the `words` of the model's outcome."""
    match warning:
        case UnconfirmedAuc():
            return _describe_unconfirmed(warning, words)
        case NearPerfectAuc():
            return _describe_near_perfect(warning)
        case WorseOnLaterFile():
            return _describe_later_file(warning)
        case DoubtfulColumns():
            return _describe_doubtful_columns(warning)
        case AmountsSetAside():
            return _describe_set_aside(warning)
        case LinesSetAside():
            return _describe_lines_set_aside(warning)


def describe_warnings(warnings: Sequence[FigureWarning], words: OutcomeWords) -> list[WarningText]:
    """Word several warnings, in their order."""
    return [describe_warning(warning, words) for warning in warnings]


def caption_suffix(warnings: Sequence[FigureWarning]) -> str:
    """The end of a chart's caption that names the warnings, so that its picture carries them."""
    return "".join(f" · {_CAPTION_WORDS[warning.code]}" for warning in warnings)


def describe_auc(auc: float, interval: Interval) -> str:
    """An AUC with its interval, such as "0.845 (95% interval 0.823 to 0.866)"."""
    low, high = interval
    return f"{auc:.3f} (95% interval {low:.3f} to {high:.3f})"


def _describe_unconfirmed(warning: UnconfirmedAuc, words: OutcomeWords) -> WarningText:
    test_auc = describe_auc(warning.auc, warning.interval)
    validation_auc = f"{warning.validation_auc:.3f}"
    test_size = f"{warning.rows:,} test rows, {warning.positives:,} of them {words.people}"
    if warning.code == "lucky_test":
        return WarningText(
            "The test probably flatters the model",
            f"Its AUC is {warning.auc:.3f} on {test_size}, "
            f"but {validation_auc} in cross-validation on the other rows.",
            "Expect the lower figure.",
        )

    repair = "Do not act on these scores. Add more customers, and train again."
    low, _ = warning.interval
    if low > CHANCE_AUC:
        return WarningText(
            "The model is not proven: a second check does not confirm its test",
            f"Its AUC of {warning.auc:.3f} rests on {test_size}, and may be luck. In "
            f"cross-validation on the other rows it is {validation_auc}, which guessing can reach.",
            repair,
        )
    if max(warning.auc, warning.validation_auc) >= _PROMISING_AUC:
        return WarningText(
            "The model is not proven: its test does not rule out luck",
            f"On {test_size}, its AUC is {test_auc}. That interval takes in 0.5, which guessing "
            f"gets. In cross-validation on the other rows it is {validation_auc}.",
            repair,
        )
    return WarningText(
        "Nothing was found: the model cannot be told apart from guessing",
        f"Its test AUC is {test_auc} and its validation AUC {validation_auc}; guessing gets 0.5.",
        "Do not act on these scores. "
        "Check the outcome column, or add more customers or more telling columns.",
    )


def _describe_near_perfect(warning: NearPerfectAuc) -> WarningText:
    kind = "test" if warning.is_from_test else "validation"
    evidence = (
        f"A {kind} AUC of {warning.auc:.3f} is rare, "
        "unless something was recorded after the outcome."
    )
    if warning.columns:
        evidence += f" It rests mostly on {quote_names(warning.columns)}."
    return WarningText(
        "The model may be too good to be true",
        evidence,
        "Leave out any column that is not known beforehand, and train again.",
    )


def _describe_later_file(warning: WorseOnLaterFile) -> WarningText:
    file = quote_names([warning.file])
    later_auc = describe_auc(warning.auc, warning.interval)
    evidence = (
        f"On {warning.rows:,} outcomes that it had not seen, its AUC is {later_auc}, "
        f"against {warning.test_auc:.3f} in its test."
    )
    repair = "Train a new model on that file."
    if warning.code == "failed_on_later_file":
        return WarningText(
            f"The model failed on {file}",
            f"{evidence} Guessing gets 0.5.",
            f"Do not act on these scores. {repair}",
        )
    return WarningText(
        f"The model has weakened on {file}",
        f"{evidence} Amounts and plans are less sure than they look.",
        repair,
    )


def _describe_set_aside(warning: AmountsSetAside) -> WarningText:
    amounts = f"{format_count(warning.count, 'amount')} in {quote_names([warning.column])}"
    evidence = _describe_implausible(warning.example)
    if warning.example > warning.largest_kept:
        evidence += f" The largest other amount is {format_exact_numbers([warning.largest_kept])}."
    return WarningText(
        _left_out_headline(amounts, warning.count),
        evidence,
        "If it is right, confirm it on the Value page.",
    )


def _describe_lines_set_aside(warning: LinesSetAside) -> WarningText:
    return WarningText(
        _left_out_headline(f"{format_count(warning.count, 'line')} of the log", warning.count),
        _describe_implausible(warning.example),
        "If it is right, tick “The amounts that look mistyped are right” on Data.",
    )


def _left_out_headline(subject: str, count: int) -> str:
    verb = "is" if count == 1 else "are"
    return f"{subject} {verb} left out of the money"


def _describe_implausible(amount: float) -> str:
    return f"{format_exact_numbers([amount])} looks like a typing error or a placeholder."


def _describe_doubtful_columns(warning: DoubtfulColumns) -> WarningText:
    columns = quote_names(warning.columns)
    if warning.code == "suspected_leak":
        return WarningText(
            f"{columns} may give the outcome away",
            "If that was recorded after the outcome, the model is worse than it looks.",
            "Say on Data whether it was known beforehand.",
        )
    return WarningText(
        f"The model uses {columns}, now left out on Data",
        "Its figures date from before that change.",
        "Train again.",
    )
