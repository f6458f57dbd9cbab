"""Amounts wait until it is known whether the outcome is a loss or a gain."""

from churnlab.data.outcome import KIND_LABELS, Outcome, OutcomeKind
from churnlab.errors import AmbiguousInputError
from churnlab.value.outcome_window import UnknownWindowError


class UnknownKindError(UnknownWindowError):
    """Amounts are asked for, and it is not known whether the outcome is a loss or a gain.

    This comes before the question of when the leavers left, which only a loss raises. Whatever
    goes on without amounts for want of a window does so here too.
    """

    def __init__(self, outcome: Outcome) -> None:
        choices = {str(kind): label for kind, label in KIND_LABELS.items()}
        AmbiguousInputError.__init__(self, outcome.kind_question, "kind", choices)


def required_kind(outcome: Outcome) -> OutcomeKind:
    """Return the outcome's kind, or raise `UnknownKindError` if nobody has said what it is."""
    if outcome.kind_is_assumed:
        raise UnknownKindError(outcome)
    return outcome.kind
