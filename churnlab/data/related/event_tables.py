"""The tables of events of one upload: loaded, checked, and ready to give features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.data.inference.vocabulary import CHANGING_DATE_WORDS
from churnlab.data.related import notes
from churnlab.data.related.aggregation import Moments, compute_features
from churnlab.data.related.attributes import MAX_ATTRIBUTES, find_attributes
from churnlab.data.related.coverage import Coverage, count_periods_from_their_end
from churnlab.data.related.events import EventCounts, EventLoader, Events
from churnlab.data.related.features import candidate_features
from churnlab.data.related.late_cells import CellTiming, find_cell_timing
from churnlab.data.related.layout import PLANNED_DATE_WORDS
from churnlab.data.related.records import Attribute, HistoryFeature
from churnlab.data.related.routes import Route
from churnlab.data.sources.logs.dates import describe_hole
from churnlab.data.sources.logs.names import name_matches
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names

_MAX_OTHER_DATES = 4


@dataclass
class _Loaded:
    """A table's `events` and `coverage`. For training, also a `sample` and its cells' `timing`."""

    events: Events
    coverage: Coverage
    sample: pd.DataFrame | None = None
    timing: CellTiming | None = None


class EventTables:
    """Loads tables of events, and works out their features.

    Attributes
    ----------
    counts
        What became of the rows of every table that was loaded.
    coverage
        The days that each table covers, if it has any usable row.
    late_columns
        The table and the name of each column that was left out for being filled in later.
    notes
        Sentences for the analyst about all this.
    """

    def __init__(self, loader: EventLoader, customer_count: int) -> None:
        self.counts: dict[str, EventCounts] = {}
        self.coverage: dict[str, Coverage] = {}
        self.late_columns: list[tuple[str, str]] = []
        self.notes: list[str] = []
        self._loader = loader
        self._layout = loader.layout
        self._customer_count = customer_count
        self._usable: dict[str, _Loaded] = {}

    @property
    def names(self) -> list[str]:
        """The tables that can give features."""
        return list(self._usable)

    @property
    def other_names(self) -> list[str]:
        """The same tables, but for a main log, whose own dates and counts need no checking."""
        return [name for name in self._usable if name != self._layout.main_name]

    def load_for_training(
        self,
        to_customer: Route,
        skipped: Sequence[str],
        has_left: Array,
        known_at_once: Sequence[tuple[str, str]],
    ) -> None:
        """Load a table with every column that could tell something, and check those for late cells.

        `skipped` are the columns that have another use. The other arguments are as for
        `find_cell_timing`.
        """
        name = to_customer.table
        attributes = find_attributes(self._layout, name, [to_customer.first_column, *skipped])
        if name == self._layout.main_name and not attributes:
            return
        if len(attributes) > MAX_ATTRIBUTES:
            self.notes.append(notes.describe_surplus(name, attributes[MAX_ATTRIBUTES:]))
        other_dates = [
            column
            for column in self._layout.tables[name].date_columns
            if (name, column) != self._layout.dated_by[name]
            and not name_matches(column, f"{PLANNED_DATE_WORDS}|{CHANGING_DATE_WORDS}")
        ]
        loaded = self._load(
            to_customer, other_dates[:_MAX_OTHER_DATES], attributes[:MAX_ATTRIBUTES]
        )
        if loaded is None:
            self.notes.append(notes.about(name, "has no row with a customer and a date: not used."))
            return
        loaded.sample = loaded.events.sample()
        loaded.timing = find_cell_timing(loaded.events, loaded.sample, has_left, known_at_once)
        self.late_columns += [(each.table, each.column) for each in loaded.timing.left_out]
        self.notes += notes.describe_timing(name, loaded.timing)

    def load_for_features(self, to_customer: Route, features: Sequence[HistoryFeature]) -> None:
        """Load a later table with what some features need, or refuse one that has no usable row."""
        dates = dict.fromkeys(each.counted_from for each in features if each.counted_from)
        attributes = dict.fromkeys(each.attribute for each in features if each.attribute)
        if self._load(to_customer, list(dates), list(attributes)) is None:
            raise InputError(
                f"No row of {quote_names([to_customer.table])} has a date and one of these "
                "customers, so all would look inactive. Check that both tables spell IDs alike."
            )

    def leave_out(self, name: str, note: str) -> None:
        """Take a table out of use, and say why."""
        del self._usable[name]
        self.notes.append(note)

    def candidates(self, last_day: int) -> list[HistoryFeature]:
        """List the features that the tables could give, judging by their rows up to a day."""
        features = []
        for name, loaded in self._usable.items():
            assert loaded.sample is not None and loaded.timing is not None
            rows = loaded.sample[loaded.sample["day"] <= last_day]
            counts_rows = name != self._layout.main_name
            features += candidate_features(loaded.events, loaded.timing, rows, counts_rows)
        return features

    def compute(
        self, features: Sequence[HistoryFeature], moments: Moments
    ) -> dict[HistoryFeature, Array]:
        """Work out some features, of any of the tables, at some moments."""
        values: dict[HistoryFeature, Array] = {}
        for name, loaded in self._usable.items():
            if own := [feature for feature in features if feature.table == name]:
                values |= compute_features(loaded.events, loaded.coverage, moments, own)
        return {feature: values[feature] for feature in features}

    def _load(
        self, to_customer: Route, other_dates: Sequence[str], attributes: Sequence[Attribute]
    ) -> _Loaded | None:
        name = to_customer.table
        events = self._loader.load(to_customer, other_dates, attributes)
        self.counts[name] = events.counts
        # The main log has told of its own rows, and its dates are those of the snapshots.
        is_main = name == self._layout.main_name
        if not is_main:
            self.notes += notes.describe_rows(name, events.counts)
            if period := count_periods_from_their_end(events):
                sentence = (
                    f"is dated by the {period}, so a row counts from its {period}'s last day."
                )
                self.notes.append(notes.about(name, sentence))
        day_counts = events.day_counts()
        if day_counts.empty:
            return None
        days = day_counts.index.to_numpy().astype("datetime64[D]")
        if not is_main and (hole := describe_hole(days, int(np.sum(day_counts)))):
            sentence = f"has no row {hole}. If a part is missing, add it."
            self.notes.append(notes.about(name, sentence))
        self.coverage[name] = Coverage.of(events, day_counts, self._customer_count)
        self._usable[name] = _Loaded(events, self.coverage[name])
        return self._usable[name]
