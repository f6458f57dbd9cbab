"""Describe each segment in the file's own units, and name it after what sets it apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from churnlab.data.encoding import MAX_LEVELS
from churnlab.data.files.cells import value_key
from churnlab.data.schema import Column, Role
from churnlab.record import Array, Record
from churnlab.text import lower_first, upper_first, with_unit

# The level of a trait that is a flag, whether the file spells it as yes, true or 1.
_YES = "Yes"
_NO = "No"

_TRAITS_PER_SEGMENT = 5
# Those traits are picked from this many of the strongest.
_TRAITS_CONSIDERED = 60
# A trait with a smaller effect, in standard deviations, stays out of a segment's name.
_MIN_NAMING_EFFECT = 0.2
# A name says "often" unless its phrase is true of at least this share of the segment.
_OUTRIGHT_SHARE = 2 / 3
# Two traits that correlate more than this say the same thing. That is measured on a sample of
# the rows.
_MAX_CORRELATION = 0.8
_CORRELATION_ROWS = 5000
_MAX_DECIMALS = 4


class Trait(Record):
    """One segment against all customers: in the mean of a number, or in the share with a value.

    Attributes
    ----------
    column, label, unit : str
        The column's name, its name on a page, and its unit.
    level : str or None
        The value whose share is compared, or None for a number. A flag has the level "Yes".
    inside, overall : float
        The mean or the share, within the segment and among all customers.
    effect : float
        The difference between those two in standard deviations, times the share of the segment
        that has the column filled in.
    """

    column: str
    label: str
    unit: str
    level: str | None
    inside: float
    overall: float
    effect: float

    @property
    def title(self) -> str:
        """What is compared, as in "Contract: Two year". A number or a flag has only its label."""
        if self.level in (None, _YES):
            return with_unit(self.label, self.unit)
        return f"{self.label}: {self.level}"

    def format_value(self, value: float) -> str:
        """Write a segment's mean or share, with the same decimals for every segment."""
        if self.level is not None:
            return f"{value:.0%}"
        # The decimals suit the overall mean, as in 0.042, 4.2, 42.0 and 420.
        magnitude = int(np.floor(np.log10(abs(self.overall) or 1)))
        decimals = 1 if magnitude == 1 else np.clip(1 - magnitude, 0, _MAX_DECIMALS)
        return f"{value:,.{decimals}f}"

    @property
    def comparison_text(self) -> str:
        """The trait in a line, as in "Contract: Two year 61% (all: 24%)"."""
        inside = self.format_value(self.inside)
        overall = self.format_value(self.overall)
        return f"{self.title} {inside} (all: {overall})"

    @property
    def phrase(self) -> str:
        """The trait as part of a segment's name, as in "high tenure" or "often Gold plan"."""
        label = lower_first(self.label)
        is_above_average = self.effect > 0
        if self.level is None:
            return f"high {label}" if is_above_average else f"low {label}"

        share_described = self.inside if is_above_average else 1 - self.inside
        often = "often " if share_described < _OUTRIGHT_SHARE else ""
        if self.level == _YES:
            answer = "yes" if is_above_average else "no"
            return f"{label}: {often}{answer}"
        if self.level == _NO:
            return f"{often}no {label}"
        # A word goes before the label, as in "Gold plan", and a number after it, as in "tier 2".
        if self.level[0].isalpha():
            return f"{often}{self.level} {label}"
        return f"{often}{label} {self.level}"


class SegmentProfile(Record):
    """The description of one segment.

    Attributes
    ----------
    name : str
        The suggested name.
    given_name : str or None
        The name that the analyst gave it, which takes the suggested one's place.
    size : int
        The number of current customers in it.
    outcome_rate : float or None
        The share of its labelled rows that have the outcome, or None if it has no such rows.
    traits : tuple of Trait
        Every trait that is among the top five of any segment, in the same order for all segments.
    top : tuple of int
        The positions in `traits` of up to five that set this segment apart, the strongest first.
    """

    name: str
    given_name: str | None = None
    size: int
    outcome_rate: float | None
    traits: tuple[Trait, ...]
    top: tuple[int, ...]


@dataclass(frozen=True)
class _TraitValues:
    """A possible trait, with each customer's value: a number, or whether they have the `level`."""

    column: Column
    level: str | None
    values: Array


class SegmentProfiler:
    """Prepares the columns once, and then describes any number of segmentations.

    Parameters
    ----------
    frame : DataFrame
        The customers as they are now.
    columns : sequence of Column
        The columns of `frame` to describe the segments by.
    labels : ndarray or None
        The outcome of every row of the dataset, earlier periods included. A negative label is
        unknown.
    segmentations : sequence of ndarray
        The segment of each row of `frame`, in each segmentation that will be described.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        columns: Sequence[Column],
        labels: Array | None,
        segmentations: Sequence[Array],
    ) -> None:
        # Customers who are together in every segmentation form a group. The groups are few, and
        # each segment's sums are those of its groups.
        group = np.zeros(len(frame), np.intp)
        for segments in segmentations:
            group, _ = pd.factorize(group * (int(segments.max()) + 1) + segments)
        _, self._first_of_group, group_sizes = np.unique(
            group, return_index=True, return_counts=True
        )

        self._candidates: list[_TraitValues] = []
        totals = []
        deviations = []
        step = 1 + len(frame) // _CORRELATION_ROWS
        for column in columns:
            for trait in _possible_traits(column, frame[column.name]):
                totals.append(_sums_and_counts(trait.values, group, group_sizes))
                deviations.append(_standard_deviation(trait.values))
                self._candidates.append(replace(trait, values=trait.values[::step].astype(float)))
        # The axes go from (trait, sum or count, group) to (sum or count, group, trait).
        self._group_totals: Array = np.transpose(totals, (1, 2, 0))
        sums, counts = self._group_totals.sum(axis=1)
        self._overall_means = sums / counts
        # Dividing by infinity gives a constant column an effect of 0.
        self._deviations = np.array([deviation or np.inf for deviation in deviations])
        self._labels = labels

    def describe(self, segments: Array, current_rows: Array) -> tuple[SegmentProfile, ...]:
        """Describe and name each segment.

        Parameters
        ----------
        segments : ndarray
            The segment of every row of the dataset, numbered from 0 without gaps.
        current_rows : ndarray
            The positions among those rows of the rows of `frame`.

        Returns
        -------
        tuple of SegmentProfile
            In the order of the segments' numbers.
        """
        current_segments = segments[current_rows].astype(np.intp)
        sizes = np.bincount(current_segments)
        means, effects = self._means_and_effects(current_segments, sizes)
        strongest_by_segment = [self._strongest_traits(row) for row in effects]
        # Every segment is compared on every trait that stands out in any of them.
        compared = list(dict.fromkeys(chain.from_iterable(strongest_by_segment)))

        profiles: list[SegmentProfile] = []
        for segment, strongest in enumerate(strongest_by_segment):
            traits = tuple(
                self._trait(index, means[segment, index], effects[segment, index])
                for index in compared
            )
            top = tuple(compared.index(index) for index in strongest)
            taken_names = [profile.name for profile in profiles]
            profile = SegmentProfile(
                name=_suggest_name([traits[position] for position in top], taken_names),
                size=sizes[segment],
                outcome_rate=self._outcome_rate(segments == segment),
                traits=traits,
                top=top,
            )
            profiles.append(profile)
        return tuple(profiles)

    def _means_and_effects(self, segments: Array, sizes: Array) -> tuple[Array, Array]:
        """Return two matrices, with a row for each segment and a column for each possible trait."""
        is_in_segment = np.arange(len(sizes))[:, None] == segments[self._first_of_group]
        sums, counts = is_in_segment @ self._group_totals
        means = np.where(counts > 0, sums / np.maximum(counts, 1), self._overall_means)
        # A column that few of a segment's customers have filled in should not name it.
        filled_share = counts / sizes[:, None]
        effects = (means - self._overall_means) / self._deviations * filled_share
        return means, effects

    def _strongest_traits(self, effects: Array) -> list[int]:
        """Pick the traits that set one segment apart, and skip those that repeat an earlier one."""
        # A number or a flag may be high or low. But a segment is named for the category that it
        # has, and not for those that it lacks.
        is_two_sided = np.array([trait.level in (None, _YES) for trait in self._candidates])
        # Rounding makes near-equal strengths tie, so that the earlier column wins.
        strengths = np.where(is_two_sided, np.abs(effects), effects).round(4)
        chosen: list[int] = []
        for index in np.argsort(-strengths, kind="stable")[:_TRAITS_CONSIDERED]:
            if not any(self._are_redundant(index, earlier) for earlier in chosen):
                chosen.append(int(index))
            if len(chosen) == _TRAITS_PER_SEGMENT:
                break
        return chosen

    def _are_redundant(self, first_index: int, second_index: int) -> bool:
        first = self._candidates[first_index]
        second = self._candidates[second_index]
        if first.column == second.column:
            return True
        is_known = ~np.isnan(first.values + second.values)
        if not is_known.any():
            return False
        x, y = (trait.values[is_known] - trait.values[is_known].mean() for trait in (first, second))
        return bool((x @ y) ** 2 > _MAX_CORRELATION**2 * (x @ x) * (y @ y))

    def _trait(self, index: int, inside: float, effect: float) -> Trait:
        candidate = self._candidates[index]
        return Trait(
            column=candidate.column.name,
            label=candidate.column.label,
            unit=candidate.column.unit,
            level=candidate.level,
            inside=inside,
            overall=self._overall_means[index],
            effect=effect,
        )

    def _outcome_rate(self, is_member: Array) -> float | None:
        if self._labels is None:
            return None
        labelled_rows = np.count_nonzero(is_member & (self._labels >= 0))
        positives = np.count_nonzero(is_member & (self._labels == 1))
        return positives / labelled_rows if labelled_rows else None


def _possible_traits(column: Column, values: pd.Series) -> list[_TraitValues]:
    """Return one trait for a number or a flag, and one for each common value of a category."""
    if values.isna().all():
        return []
    if column.role is Role.NUMBER:
        numbers = values.to_numpy(np.float32)
        is_flag = ((numbers == 0) | (numbers == 1) | np.isnan(numbers)).all()
        return [_TraitValues(column, _YES if is_flag else None, numbers)]

    keys = {str(level): value_key(level) for level in values.value_counts().index[:MAX_LEVELS]}
    if set(keys.values()) in ({"yes", "no"}, {"true", "false"}):
        spellings_of_yes = [level for level, key in keys.items() if key in ("yes", "true")]
        return [_TraitValues(column, _YES, values.isin(spellings_of_yes).to_numpy())]

    levels = list(keys)
    if _YES in levels and _NO in levels:
        # In a column such as Yes, No and "No internet service", No would mostly mirror Yes.
        levels.remove(_NO)
    return [_TraitValues(column, level, (values == level).to_numpy()) for level in levels]


def _sums_and_counts(values: Array, segments: Array, sizes: Array) -> tuple[Array, Array]:
    """Return each segment's sum of the values, and how many of its values are not empty."""
    if values.dtype == bool:
        return np.bincount(segments[values], minlength=len(sizes)), sizes
    is_empty = np.isnan(values)
    sums = np.bincount(segments, np.where(is_empty, 0, values))
    return sums, sizes - np.bincount(segments[is_empty], minlength=len(sizes))


def _standard_deviation(values: Array) -> float:
    if values.dtype == bool:
        share = np.count_nonzero(values) / len(values)
        return float(np.sqrt(share * (1 - share)))
    return float(values[~np.isnan(values)].std(dtype=float))


def _suggest_name(top_traits: list[Trait], taken_names: list[str]) -> str:
    """Name a segment after its two strongest traits, or after more if that name is taken."""
    phrases = [trait.phrase for trait in top_traits if abs(trait.effect) >= _MIN_NAMING_EFFECT]
    if not phrases:
        phrases = ["close to the average"]
    names = [upper_first(", ".join(phrases[:count])) for count in range(2, _TRAITS_PER_SEGMENT + 1)]
    return next((name for name in names if name not in taken_names), names[0])
