"""Describe each segment in the file's own units, and name it after what sets it apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.data.encoding import MAX_LEVELS
from churnlab.data.files.cells import value_key
from churnlab.data.schema import Column, Role
from churnlab.record import Array, Record
from churnlab.text import lower_first, upper_first, with_unit

_TRAITS = 5
_WORTH_NAMING = 0.2
# A name states a category outright only if this share of the segment has it.
_MOST = 2 / 3
_SAME_THING = 0.8


class Trait(Record):
    """One segment against everyone: the mean of a number or, with a `level`, the share who have that value."""

    column: str
    label: str
    unit: str
    level: str | None
    inside: float
    overall: float
    effect: float

    @property
    def title(self) -> str:
        return (
            with_unit(self.label, self.unit)
            if self.level in (None, "Yes")
            else f"{self.label}: {self.level}"
        )

    def format_value(self, value: float) -> str:
        """All segments' values of one trait get the same decimals."""
        if self.level is not None:
            return f"{value:.0%}"
        size = int(np.floor(np.log10(abs(self.overall) or 1)))
        return f"{value:,.{np.clip(1 - size + (size == 1), 0, 4)}f}"

    @property
    def comparison_text(self) -> str:
        return f"{self.title} {self.format_value(self.inside)} (all: {self.format_value(self.overall)})"

    @property
    def phrase(self) -> str:
        label = lower_first(self.label)
        if self.level is None:
            return f"{'high' if self.effect > 0 else 'low'} {label}"
        often = "often " * ((self.inside if self.effect > 0 else 1 - self.inside) < _MOST)
        if self.level == "Yes":
            return f"{label}: {often}{'yes' if self.effect > 0 else 'no'}"
        if self.level == "No":
            return f"{often}no {label}"
        return (
            f"{often}{self.level} {label}"
            if self.level[0].isalpha()
            else f"{often}{label} {self.level}"
        )


class SegmentProfile(Record):
    """`traits` holds every compared trait in the same order for all segments; `top` points at this one's own.

    `name` is the suggested name, and `given_name` the analyst's.
    """

    name: str
    given_name: str | None = None
    size: int
    outcome_rate: float | None
    traits: tuple[Trait, ...]
    top: tuple[int, ...]


@dataclass(frozen=True)
class _Measure:
    column: Column
    level: str | None
    values: Array


class SegmentProfiler:
    """Prepares the columns once, for the segmentations at every k."""

    def __init__(
        self, frame: pd.DataFrame, columns: Sequence[Column], labels: Array | None
    ) -> None:
        self._measures = [
            measure for column in columns for measure in _measures(column, frame[column.name])
        ]
        self._overall = np.array(
            [np.nanmean(measure.values, dtype=float) for measure in self._measures]
        )
        self._spread = np.array(
            [np.nanstd(measure.values, dtype=float) or np.inf for measure in self._measures]
        )
        self._outcomes = None if labels is None else pd.Series(labels).where(labels >= 0)

    def describe(self, segment: Array, current: Array) -> tuple[SegmentProfile, ...]:
        """`segment` and the labels have an entry for every row. The frame holds the rows numbered in `current`."""
        groups = segment[current].astype(np.intp)
        sizes = np.bincount(groups)
        sums, counts = np.transpose(
            [_totals(measure.values, groups, sizes) for measure in self._measures], (1, 2, 0)
        )
        # A column that few of a segment's customers have filled in should not name it.
        filled = counts / sizes[:, None]
        means = np.where(counts > 0, sums / np.maximum(counts, 1), self._overall)
        effects = (means - self._overall) / self._spread * filled
        tops = [self._top(effect) for effect in effects]
        compared = list(dict.fromkeys(index for top in tops for index in top))
        profiles: list[SegmentProfile] = []
        for index, top in enumerate(tops):
            traits = tuple(self._trait(i, means[index, i], effects[index, i]) for i in compared)
            own = tuple(compared.index(i) for i in top)
            name = _name([traits[i] for i in own], taken=[profile.name for profile in profiles])
            members = segment == index
            rate = np.nan if self._outcomes is None else self._outcomes[members].mean()
            known_rate = None if np.isnan(rate) else rate
            profiles.append(
                SegmentProfile(
                    name=name,
                    size=members[current].sum(),
                    outcome_rate=known_rate,
                    traits=traits,
                    top=own,
                )
            )
        return tuple(profiles)

    def _trait(self, index: int, inside: float, effect: float) -> Trait:
        column, level, overall = (
            self._measures[index].column,
            self._measures[index].level,
            self._overall[index],
        )
        names = {"column": column.name, "label": column.label, "unit": column.unit}
        return Trait(**names, level=level, inside=inside, overall=overall, effect=effect)

    def _top(self, effect: Array) -> list[int]:
        # A segment is named for the category that it has, not for those that it lacks.
        two_sided = np.array([measure.level in (None, "Yes") for measure in self._measures])
        strength = np.where(two_sided, np.abs(effect), effect).round(4)
        chosen: list[int] = []
        for index in np.argsort(-strength, kind="stable")[:60]:
            if len(chosen) < _TRAITS and not any(
                self._says_the_same(index, earlier) for earlier in chosen
            ):
                chosen.append(int(index))
        return chosen

    def _says_the_same(self, first: int, second: int) -> bool:
        if self._measures[first].column == self._measures[second].column:
            return True
        step = 1 + len(self._measures[first].values) // 5000
        pair = pd.DataFrame(
            {index: self._measures[index].values[::step] for index in (first, second)}
        )
        return bool(abs(pair.corr().iloc[0, 1]) > _SAME_THING)


def _totals(values: Array, groups: Array, sizes: Array) -> tuple[Array, Array]:
    """For each group, the sum of the values and how many are not empty."""
    if values.dtype == bool:
        return np.bincount(groups[values], minlength=len(sizes)), sizes
    gaps = np.isnan(values)
    return np.bincount(groups, np.where(gaps, 0, values)), sizes - np.bincount(
        groups[gaps], minlength=len(sizes)
    )


def _measures(column: Column, values: pd.Series) -> list[_Measure]:
    if values.isna().all():
        return []
    if column.role is Role.NUMBER:
        flag = values.dropna().isin((0, 1)).all()
        return [_Measure(column, "Yes" if flag else None, values.to_numpy(np.float32))]
    levels = {str(level): value_key(level) for level in values.value_counts().index[:MAX_LEVELS]}
    if set(levels.values()) in ({"yes", "no"}, {"true", "false"}):
        yes = [level for level, key in levels.items() if key in ("yes", "true")]
        return [_Measure(column, "Yes", values.isin(yes).to_numpy())]
    # Beside Yes and a third value, No would only mirror Yes.
    telling = [level for level in levels if level != "No" or "Yes" not in levels]
    return [_Measure(column, level, (values == level).to_numpy()) for level in telling]


def _name(traits: list[Trait], taken: list[str]) -> str:
    phrases = [trait.phrase for trait in traits if abs(trait.effect) >= _WORTH_NAMING] or [
        "close to the average"
    ]
    names = [upper_first(", ".join(phrases[:count])) for count in range(2, _TRAITS + 1)]
    return next((name for name in names if name not in taken), names[0])
