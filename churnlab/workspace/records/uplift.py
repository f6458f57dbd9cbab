"""The record of what was learned from a randomised test."""

from churnlab.campaigns.readouts.effect import IntervalEstimate
from churnlab.data.encoding import TableEncoder
from churnlab.uplift.randomised_test import ArmSummary, Measure
from churnlab.uplift.results import Blend, MovedGroup
from churnlab.workspace.records.base import DatasetItem
from churnlab.workspace.upgrade import StoredSchema


class UpliftRun(DatasetItem):
    """Each customer's effect, as learned from an uploaded test or from read-out campaigns.

    Attributes
    ----------
    roles : Schema
        The roles with which customers are read for it.
    measure : Measure
        What the test's outcome is.
    arms : tuple of ArmSummary
        The control group, and then each offer with its average difference from that.
    blends : tuple of Blend
        For each offer, how the learners are weighed, and whether customers differ.
    encoder : TableEncoder
        Turns the customers' columns into the learners' matrix.
    groups : tuple of MovedGroup
        Who is moved most and who least, for the offers whose effect differs.
    detectable : float
        The least difference between two halves of the customers that the test could find.
    left_out : dict of str to str
        The reason for each column that was left out for coming after the offer.
    notes : tuple of str
        What the analyst is told about how the test was read.
    arm_column : str or None
        For an uploaded test, the column with the arms.
    campaigns : tuple of str
        The IDs of the campaigns that were pooled. It is empty for an uploaded test.
    seconds : float
        How long the learning took.
    versions : dict of str to str
        The versions of churnlab and of the libraries that the result depends on.
    """

    roles: StoredSchema
    measure: Measure
    arms: tuple[ArmSummary, ...]
    blends: tuple[Blend, ...]
    encoder: TableEncoder
    groups: tuple[MovedGroup, ...]
    detectable: float
    left_out: dict[str, str]
    notes: tuple[str, ...]
    arm_column: str | None = None
    campaigns: tuple[str, ...] = ()
    seconds: float
    versions: dict[str, str]

    @property
    def found(self) -> bool:
        """Whether the effect of some offer differs between customers."""
        return any(blend.slope for blend in self.blends)

    @property
    def offer_names(self) -> list[str]:
        """The names of all arms but the control group."""
        return [arm.name for arm in self.arms[1:]]

    @property
    def most_varied_offer(self) -> int:
        """The position of the offer whose effect most surely differs between customers."""
        strengths = [(bool(blend.slope), blend.evidence) for blend in self.blends]
        return strengths.index(max(strengths))

    @property
    def average_effects(self) -> list[IntervalEstimate]:
        """Each offer's average effect, with its 95% interval."""
        return [arm.difference.scaled_by(self.measure.sign) for arm in self.arms if arm.difference]

    @property
    def customers(self) -> int:
        """The number of customers in the test."""
        return sum(arm.customers for arm in self.arms)

    @property
    def column_names(self) -> list[str]:
        """The columns that the effects are worked out from."""
        return [column.name for column in self.encoder.codes]
