"""Read out a randomised test that was run without churnlab. Nothing is stored."""

from typing import NamedTuple

from churnlab.campaigns.readouts.ab_test import parse_ab_test
from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.data.outcome import Outcome, OutcomeWords
from churnlab.data.table import Table
from churnlab.text import quote_names
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.campaigns import Readout


class AbTestPrices(NamedTuple):
    """The amounts from which a test's profit follows.

    Attributes
    ----------
    value
        What a customer who is kept or won is worth. With zero, no profit is worked out.
    contact_cost, offer_cost
        The cost of contacting a customer, and of an offer that is taken.
    """

    value: float = 0
    contact_cost: float = 0
    offer_cost: float = 0


class AbTestResult(NamedTuple):
    """A test's readout, and how its table was understood.

    Attributes
    ----------
    readout
        The effect, in the form that a campaign's readout has.
    outcome
        The outcome that was measured.
    arm, treated, control
        The column that holds the arms, and its values for the contacts and for the controls.
    """

    readout: Readout
    outcome: Outcome
    arm: str
    treated: str
    control: str

    @property
    def words(self) -> OutcomeWords:
        """What to call the outcome. It may be a visit or a click, so it goes by its column."""
        return self.outcome.words.replace(
            rate=f"{quote_names([self.outcome.column])} rate", positive="With the outcome"
        )


def read_out_ab_test(
    table: Table, file_name: str, answers: ReadoutAnswers, prices: AbTestPrices
) -> AbTestResult:
    """Measure the effect of a test.

    Parameters
    ----------
    table, file_name
        The test's table, which has each customer's arm and outcome, and the name of its file.
    answers
        What the analyst has said about its columns so far.
    prices
        The amounts for the profit.

    Raises
    ------
    AmbiguousInputError
        If the analyst has to say what a column or a value means.
    """
    test = parse_ab_test(table, answers)
    effect = test.effect(prices.value, prices.contact_cost, prices.offer_cost)
    readout = Readout(file=file_name, created=utc_now(), effect=effect, notes=test.notes)
    return AbTestResult(readout, test.outcome, test.arm_column, test.treated, test.control)
