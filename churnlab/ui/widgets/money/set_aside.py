"""The button with which the analyst says that amounts which were set aside are right."""

from collections.abc import Sequence
from functools import partial

from churnlab.data.cleaning.notes import format_exact_numbers
from churnlab.ui import cache
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.text import escape_markdown
from churnlab.value.set_aside import SetAsideAmounts
from churnlab.workflows.datasets.storing import confirm_amounts


def confirm_amounts_buttons(dataset_id: str, set_aside: Sequence[SetAsideAmounts]) -> None:
    """Show a button for each column whose amounts are set aside, which counts them after all."""
    for found in set_aside:
        verb = "is right: count it" if len(found.amounts) == 1 else "are right: count them"
        action_button(
            escape_markdown(f"{format_exact_numbers(found.amounts)} {verb}"),
            partial(confirm_amounts, cache.workspace(), dataset_id, found.column, found.amounts),
            key=f"confirm-amounts-{dataset_id}-{found.column}",
            type="tertiary",
            icon=":material/undo:",
        )
