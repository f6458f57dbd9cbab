"""The records of campaigns, of their readouts, and of do-not-contact lists."""

from datetime import date, datetime, timedelta

from pydantic import Field

from churnlab.campaigns.backtest import Backtest
from churnlab.campaigns.readouts.answers import AbsentOutcome
from churnlab.campaigns.readouts.effect import TreatmentEffect
from churnlab.campaigns.settings import CampaignForecast, CampaignSettings
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.explain.top_reasons import ReasonCount
from churnlab.record import Record
from churnlab.value.profit import OfferTerms
from churnlab.window import Window
from churnlab.workspace.records.base import DatasetItem, utc_now
from churnlab.workspace.upgrade import StoredAssumptions, StoredSchema


class DoNotContactList(DatasetItem):
    """An uploaded list of customers who must stay off every contact list.

    Its table has a row for each `key`, with the `column` of the customer file that holds such keys.
    That column is "" for row numbers.

    Attributes
    ----------
    table_hash : str
        The hash of the customer file that the list was checked against. It is stored as "table".
    rows : int
        The number of rows in the uploaded list.
    matched : int
        The number of customers in that customer file whom the list names.
    """

    table_hash: str = Field(alias="table")
    rows: int
    matched: int

    @property
    def summary(self) -> str:
        """A sentence, without its full stop, that says how many customers the list names."""
        sentence = f"{self.name} names {self.matched:,} of these customers"
        if self.rows > self.matched:
            return f"{sentence}, in its {self.rows:,} rows"
        return sentence


class Readout(Record):
    """What a campaign achieved, as measured from one later file.

    Attributes
    ----------
    file : str
        The name of the file that the outcomes were read from.
    created : datetime
        When the campaign was read out.
    effect : TreatmentEffect
        The comparison of the contacts with the controls.
    absent : int
        The number of the campaign's customers who were not in the file.
    missing : AbsentOutcome or None
        The analyst's answer to whether those absent customers have had the outcome.
    notes : tuple of str
        What the analyst is told about how the outcomes were read.
    had_outcome : tuple of str
        The IDs of the customers who have had the outcome. They stay off later lists.
    refused : dict of str to tuple of str
        For each opt-out column of the file, the IDs of those who have opted out. They too stay off
        later lists.
    as_of : date or None
        The day of a file with dates. A newer file that shows a leaver as active overrules it.
    unknown : tuple of str
        The IDs of the members whose outcome is not known.
    offers : dict of str to TreatmentEffect
        For a campaign with several offers, each one's effect, by its name.
    member_amounts : tuple of float or None
        If an amount was compared, that of each member, in the order of the campaign's table.
    """

    file: str
    created: datetime
    effect: TreatmentEffect
    absent: int = 0
    missing: AbsentOutcome | None = None
    notes: tuple[str, ...] = ()
    had_outcome: tuple[str, ...] = ()
    refused: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 (pydantic copies defaults)
    as_of: date | None = None
    unknown: tuple[str, ...] = ()
    offers: dict[str, TreatmentEffect] = {}  # noqa: RUF012
    member_amounts: tuple[float | None, ...] = ()

    @property
    def has_every_members_outcome(self) -> bool:
        """Whether all outcomes are in, and it is known who has none, as it is from format 16."""
        unknown_count = self.effect.contacts.unknown + self.effect.controls.unknown
        return not self.effect.unfinished and len(self.unknown) == unknown_count


class MeasuredBasis(Record):
    """The test whose effects a plan uses in place of an assumed acceptance.

    Attributes
    ----------
    run, name : str
        The ID and the name of the uplift run.
    tested : int
        The number of customers in that test.
    found : bool
        Whether the effect differs between customers. If not, everyone has the average.
    is_clear : bool
        Whether that is so, or else some offer's average effect is clearly above zero.
    is_amount : bool
        Whether the effects are amounts, and not chances.
    put_off : int
        How many of the eligible customers every offer is expected to harm.
    unlike_tested : int
        How many customers who could otherwise be chosen are unlike anyone in the test.
    """

    run: str
    name: str
    tested: int
    found: bool
    is_clear: bool
    is_amount: bool
    put_off: int
    unlike_tested: int


class Withdrawals(Record):
    """Who has come off a stored list since it was made. This is worked out, and never stored.

    Attributes
    ----------
    drawn : int
        The number of contacts that the list was made with.
    by_reason : dict of str to int
        The number of them who have come off, under the labels of `Proposal.left_off`.
    """

    drawn: int
    by_reason: dict[str, int]

    @property
    def count(self) -> int:
        """How many contacts have come off the list."""
        return sum(self.by_reason.values())

    @property
    def remaining(self) -> int:
        """How many contacts are still on the list, and so in its download."""
        return self.drawn - self.count


class Proposal(Record):
    """A planned campaign's figures, and everything that they rest on.

    Attributes
    ----------
    run, model, model_name : str
        The ID of the run, and the key and name of its model, that scored the customers.
    table_hash : str
        The hash of the customers' table, which is the dataset's or a later file's. It is stored as
        "table".
    file_name : str
        The name of that dataset or file.
    roles : Schema
        The model's outcome and roles, with that table's ID column.
    assumptions : Assumptions
        The assumptions about money.
    settings : CampaignSettings
        What the analyst asked for. It is stored as "brief".
    terms : OfferTerms
        The costs and the acceptance rate, with defaults filled in.
    forecast : CampaignForecast
        How many customers are chosen, and what that is expected to cost and earn.
    backtest : Backtest or None
        What the same rule would have earned on the test rows.
    left_off : dict of str to int
        The number of customers who are not eligible, by reason. `ExclusionCounts`, in
        `campaigns.eligibility`, writes and reads these keys.
    overlap : int
        The number of contacts who are on an earlier list.
    as_of : date or None
        The day on which a file with dates describes its customers.
    window_days : float or None
        The window that the probabilities cover, if it is known.
    spend_days : int or None
        For a shop, the days of expected spend that a customer's value covers.
    kept_months : int or None
        How long an accepted offer keeps a customer, where amounts follow from survival curves.
    measured : MeasuredBasis or None
        The test that the effects come from, if they are not assumed.
    withdrawals : Withdrawals or None
        Who has come off the list by now. Only a campaign from `current_campaign` has this.
    """

    run: str
    model: str
    model_name: str
    table_hash: str = Field(alias="table")
    file_name: str
    roles: StoredSchema
    assumptions: StoredAssumptions
    settings: CampaignSettings = Field(alias="brief")
    terms: OfferTerms
    forecast: CampaignForecast
    backtest: Backtest | None
    left_off: dict[str, int]
    overlap: int
    as_of: date | None
    window_days: float | None = None
    spend_days: int | None = None
    kept_months: int | None = None
    measured: MeasuredBasis | None = None
    withdrawals: Withdrawals | None = Field(default=None, exclude=True)

    @property
    def window(self) -> Window | None:
        """The window that the probabilities cover, if it is known."""
        return Window(self.window_days) if self.window_days else None

    def measured_acceptance(self, effect: TreatmentEffect) -> float | None:
        """Return the acceptance rate at which the plan would have expected the measured effect.

        The result is None unless the campaign clearly worked, and its plan assumed a rate.
        """
        if (
            self.measured
            or effect.amount
            or effect.verdict != "it worked"
            or not self.forecast.effect
        ):
            return None
        acceptance = self.terms.acceptance * abs(effect.difference.value) / self.forecast.effect
        return round(min(1.0, acceptance), 2)


class ListReasons(Record):
    """What a list's reasons were made with, and a summary of them.

    Attributes
    ----------
    choices : ReasonChoices
        The changeable columns and the actions, as they were then.
    contacts, contacts_with_action : int
        The number of contacts that the list was made with, and of those who have an action.
    counts : tuple of ReasonCount
        The commonest reasons and all that have an action, the commonest first.
    """

    choices: ReasonChoices
    contacts: int
    contacts_with_action: int
    counts: tuple[ReasonCount, ...]


class Campaign(DatasetItem):
    """A contact list that was made. Its table has a row for each contact and each control.

    Attributes
    ----------
    proposal : Proposal
        The plan that the list was made from.
    readouts : tuple of Readout
        The measurements of its effect, oldest first.
    released : bool
        Whether the analyst has released its customers, so that other lists may take them again.
    reasons : ListReasons or None
        The summary of its contacts' reasons. A campaign of an earlier format has none.
    """

    proposal: Proposal
    readouts: tuple[Readout, ...] = ()
    released: bool = False
    reasons: ListReasons | None = None

    @property
    def is_open(self) -> bool:
        """Whether its effect is still being measured: it has controls, and is not released."""
        return bool(self.proposal.forecast.controls) and not self.released

    @property
    def latest_readout(self) -> Readout | None:
        """The newest of the readouts, if there is any."""
        return self.readouts[-1] if self.readouts else None

    def was_made_with(self, choices: ReasonChoices) -> bool:
        """Whether its list's reasons and actions follow these choices."""
        return self.reasons is not None and self.reasons.choices == choices

    def is_resting(self, rest_days: int) -> bool:
        """Whether its contacts still rest, and so stay off new lists."""
        return rest_days > 0 and utc_now() < self.end_of_rest(rest_days)

    def end_of_rest(self, rest_days: int) -> datetime:
        """When its contacts may be chosen again, as far as their rest goes.

        The rest starts with the first conclusive readout or, without one, when the list was made.
        Counted from the list alone, it would be over by the time the outcome has shown.
        """
        conclusive = (readout for readout in self.readouts if readout.effect.is_conclusive)
        start = next((readout.created for readout in conclusive), self.created)
        return start + timedelta(days=rest_days)
