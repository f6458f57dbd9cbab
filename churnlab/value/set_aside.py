"""Read a column of amounts without its placeholders and typing errors, and report those.

A model reads its columns as they were when it was trained. Money follows what the analyst says
today, and is checked even for a run whose columns never were.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from churnlab.data.cleaning.defaults import implausible_numbers
from churnlab.data.dataset import Dataset
from churnlab.data.schema import Role
from churnlab.data.value_readings import ValueChoices
from churnlab.record import Array


@dataclass(frozen=True)
class SetAsideAmounts:
    """The amounts of one column that cannot be meant. Their customers count with no amount.

    Attributes
    ----------
    column, label
        The column's name in the file, and on a page.
    customers
        How many of the valued customers have such an amount.
    amounts
        The distinct amounts as the file has them, those furthest from zero first.
    largest_kept
        The largest of the column's other amounts.
    """

    column: str
    label: str
    customers: int
    amounts: tuple[float, ...]
    largest_kept: float


class CheckedAmounts(NamedTuple):
    """A column of amounts, with an entry for each row of its file.

    Attributes
    ----------
    written
        The numbers as the file has them.
    kept
        The same, with NaN for those that are set aside or that the analyst marked as missing.
    is_set_aside
        Whether the number is implausible, and the analyst has said nothing about it.
    """

    written: Array
    kept: Array
    is_set_aside: Array


def check_amounts(
    dataset: Dataset, training: Dataset, name: str, choices: ValueChoices
) -> CheckedAmounts:
    """Read one column of amounts. The dataset remembers the result.

    Parameters
    ----------
    dataset
        The file whose customers are valued.
    training
        The file that the model learned from. For a later file, it shows what amounts are usual.
    name
        The column's name.
    choices
        What the analyst says about the column's numbers today.
    """

    def check() -> CheckedAmounts:
        written = dataset.column_numbers(name)
        implausible = _implausible_amounts(dataset, training, name, choices)
        is_set_aside = np.isin(written, choices.set_aside(implausible))
        is_unknown = is_set_aside | np.isin(written, choices.missing_numbers)
        return CheckedAmounts(written, np.where(is_unknown, np.nan, written), is_set_aside)

    return dataset.memo(("checked amounts", name), check, depends_on=choices)


def report_set_aside(
    dataset: Dataset, name: str, amounts: CheckedAmounts, rows: Array
) -> SetAsideAmounts | None:
    """Sum up what is set aside among some rows, or return None if nothing is."""
    set_aside = amounts.written[rows][amounts.is_set_aside[rows]]
    if not len(set_aside):
        return None
    return SetAsideAmounts(
        column=name,
        label=dataset.schema.column(name).label,
        customers=len(set_aside),
        amounts=tuple(sorted(set(set_aside.tolist()), key=abs, reverse=True)),
        largest_kept=float(np.nanmax(amounts.kept, initial=0)),
    )


def _implausible_amounts(
    dataset: Dataset, training: Dataset, name: str, choices: ValueChoices
) -> tuple[float, ...]:
    # Amounts that were added up from a log have had their lines checked.
    if training.source.amount_column or training.source.count_columns:
        return ()
    column = training.schema.column(name)
    findings = column.value_findings if column.role is Role.NUMBER else None
    as_number = column.replace(role=Role.NUMBER, codes={}, dates=None)
    if findings is None:
        in_training = training.memo(
            ("implausible amounts", name),
            lambda: implausible_numbers(training.table, as_number, training.schema.columns),
        )
    else:
        in_training = findings.implausible
    if dataset is training:
        return in_training
    trusted = check_amounts(training, training, name, choices).kept
    in_later = implausible_numbers(dataset.table, as_number, dataset.schema.columns, trusted)
    return (*in_training, *in_later)
