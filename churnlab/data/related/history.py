"""Add each customer's history to the main table, once that has been read.

For a first upload, every feature that the events could give is tried, and a `FeatureChooser` keeps
some. For a later upload, the same ones are worked out again.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np

from churnlab.data.dataset import Dataset
from churnlab.data.origin import NO_COLUMN, Origin, ReadOptions
from churnlab.data.related import checks, cuts, notes
from churnlab.data.related.aggregation import Moments
from churnlab.data.related.details import with_details
from churnlab.data.related.event_tables import EventTables
from churnlab.data.related.events import EventLoader
from churnlab.data.related.features import (
    basic_features,
    describe_feature,
    feature_name,
    monthly_features,
)
from churnlab.data.related.keys import KeyIndex
from churnlab.data.related.layout import Layout
from churnlab.data.related.leavers import count_leavers
from churnlab.data.related.links import required_column
from churnlab.data.related.main_table import names_leavers
from churnlab.data.related.records import CutQuestion, HistoryFeature, RelatedTables, TableGain
from churnlab.data.related.routes import Customers, Route
from churnlab.data.related.summary import summarise_tables
from churnlab.data.schema import find_name
from churnlab.data.sources.built import number_cells
from churnlab.data.sources.exchange import ReadRequest
from churnlab.data.sources.logs.database import open_database
from churnlab.data.sources.subscriptions.snapshots.days import OPEN, day_number
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names, unique_name


class FeatureChoice(NamedTuple):
    """The `features` that earn their place, the best first, and the `gains` of the tables."""

    features: Sequence[HistoryFeature]
    gains: Sequence[TableGain] = ()


# It works out every possible feature for some rows of the dataset.
Candidates = Callable[[Array], Mapping[HistoryFeature, Array]]
# It is given the dataset so far, the columns that it has from each table of details, and the
# candidates. It returns None if there is too little to choose by.
FeatureChooser = Callable[[Dataset, Mapping[str, Sequence[str]], Candidates], FeatureChoice | None]


@dataclass(frozen=True)
class HistoryRequest:
    """What is needed to add history to a main table.

    Attributes
    ----------
    layout
        The upload's tables.
    read
        The settings with which the upload is read.
    origin
        What reading the main table has found.
    joined
        The columns that the main table has from each table of details so far.
    first
        For a later upload, the first one's tables, with the features that are needed.
    choose
        For a first upload, what chooses the features. Without it, each table gives a few.
    """

    layout: Layout
    read: ReadRequest
    origin: Origin
    joined: Mapping[str, tuple[str, ...]]
    first: RelatedTables | None
    choose: FeatureChooser | None


def add_history(dataset: Dataset, request: HistoryRequest) -> tuple[Dataset, RelatedTables]:
    """Add the features of an upload's other tables to its main one.

    Returns
    -------
    dataset : Dataset
        The same rows with more columns. Its table's notes say what became of the other tables.
    related : RelatedTables
        What a later upload needs to get the same columns.

    Raises
    ------
    InputError
        If a later upload lacks what a feature needs, or its events end too early.
    """
    with open_database(request.read.scratch) as db:
        layout = request.layout
        starts = {name: column for name, (own, column) in layout.dated_by.items() if own == name}
        used = _options_of_log(request.origin)
        if used and used.start_column and layout.main.table.spelling_of(used.start_column):
            starts[layout.main_name] = used.start_column
        loader = EventLoader(layout, db, request.read.scratch, request.read.options.dates, starts)
        return _HistoryBuilder(dataset, request, loader).build()


def _options_of_log(origin: Origin) -> ReadOptions | None:
    """Return the options with which a log or subscriptions were read."""
    found = origin.purchases or origin.subscriptions
    return found.used if found else None


class _HistoryBuilder:
    """Takes one dataset through the steps of `add_history`."""

    def __init__(self, dataset: Dataset, request: HistoryRequest, loader: EventLoader) -> None:
        self._dataset = dataset
        self._request = request
        self._layout = request.layout
        self._options = request.read.options
        self._joined = dict(request.joined)
        self._customers = self._find_customers()
        self._events = EventTables(loader, len(self._customers.index) if self._customers else 0)
        self._notes = self._events.notes
        self._cut: cuts.Cut | None = None
        self._question: CutQuestion | None = None

    def build(self) -> tuple[Dataset, RelatedTables]:
        """Return the dataset with its history, and the record of how that was made."""
        self._add_details_to_log()
        first = self._request.first
        if first:
            self._load_later_events(first)
        elif self._request.read.for_training:
            self._load_events()
        moments = self._find_moments() if self._events.names else None
        if moments:
            checks.check_spans(self._events, moments, first)

        gains: Sequence[TableGain] = ()
        if first:
            features = first.features
        else:
            if moments and self._dataset.schema.outcome:
                self._check_for_leaks(moments)
            choice = self._choose_features(moments)
            features = self._name_features(choice.features)
            gains = choice.gains
            if self._dataset.source.is_dated:
                self._notes += notes.describe_strong_details(gains, self._joined)
        related = summarise_tables(self._layout, self._events, self._joined).replace(
            id_column=self._customers.id_column if self._customers else None,
            features=features,
            columns=[describe_feature(feature, name) for name, feature in features.items()],
            gains=gains,
            cut_by=self._cut.by if self._cut else None,
            question=self._question,
        )
        return self._with_features(related, moments), related

    def _find_customers(self) -> Customers | None:
        """Find the uploaded column that the dataset's IDs come from."""
        layout = self._layout
        cells = self._dataset.table.cells
        first = self._request.first
        linked = [link.parent_column for link in layout.links if link.parent == layout.main_name]
        names = [first.id_column if first else None, self._dataset.schema.id_column, *linked]
        for name in names:
            own_name = find_name(cells, name) if name else None
            for table in (layout.main_name, *layout.details) if own_name else ():
                if layout.tables[table].spelling_of(str(name)):
                    index = KeyIndex(cells[own_name])
                    return Customers(table, str(name), index, index.positions(cells[own_name]))
        return None

    def _route_from(self, name: str) -> Route | None:
        return self._customers.route_from(self._layout, name) if self._customers else None

    def _add_details_to_log(self) -> None:
        if self._layout.main.kind != "log" or self._customers is None:
            return
        for name in self._layout.details:
            if route := self._route_from(name):
                self._dataset, self._joined[name] = with_details(
                    self._dataset, self._customers, route
                )

    def _load_events(self) -> None:
        """Load each table of events, and the main log itself for the sake of its other columns."""
        layout = self._layout
        tables = list(layout.tables.values())
        known = [required_column(path, tables) for path in self._options.known_at_once or ()]
        has_left = self._has_left()
        leaver_counts = {layout.main_name: int(has_left.sum())}
        for name in self._event_table_names():
            route = self._route_from(name)
            is_main = name == layout.main_name
            if route is None:
                if not is_main:
                    sentence = "has rows that do not each lead to one customer: not used."
                    self._notes.append(notes.about(name, sentence))
                continue
            has_leavers = not is_main and self._dataset.source.outcome_is_final
            if has_leavers and (count := count_leavers(route)) is not None:
                leaver_counts[name] = count
            if not is_main and names_leavers(layout.tables[name]):
                self._notes.append(notes.about(name, "records leaving itself: not used."))
                continue
            skipped = self._columns_of_log() if is_main else []
            self._events.load_for_training(route, skipped, has_left, known)
        if self._dataset.schema.outcome:
            self._notes += notes.describe_disagreement(leaver_counts)

    def _event_table_names(self) -> list[str]:
        """Return the tables of events. A main log is one too, which is recorded in the layout."""
        layout = self._layout
        used = _options_of_log(self._request.origin)
        is_log = layout.main.kind == "log" and used is not None
        if is_log and used and used.date_column and layout.main.table.spelling_of(used.date_column):
            layout.dated_by[layout.main_name] = (layout.main_name, used.date_column)
        return list(layout.dated_by)

    def _columns_of_log(self) -> list[str]:
        """Return the main log's columns that its own features are made from."""
        used = _options_of_log(self._request.origin) or ReadOptions()
        names = [used.customer, used.amount, used.quantity, used.order_column, used.refund_column]
        names += [used.currency_column, *(used.status or ())]
        return [name for name in names if name]

    def _has_left(self) -> Array:
        """Return, for each customer's number, whether they have left or lapsed."""
        if self._customers is None:
            return np.zeros(0, dtype=bool)
        rows = self._dataset.latest_rows
        numbers = self._customers.of_row[rows[self._dataset.is_inactive[rows]]]
        return np.isin(np.arange(len(self._customers.index)), numbers)

    def _load_later_events(self, first: RelatedTables) -> None:
        for name in dict.fromkeys(feature.table for feature in first.features.values()):
            route = self._route_from(name)
            if route is None:
                raise InputError(
                    f"{quote_names([name])} can no longer be linked to the customers. Export the "
                    "tables with the columns that they had at first."
                )
            features = [feature for feature in first.features.values() if feature.table == name]
            self._events.load_for_features(route, features)

    def _find_moments(self) -> Moments | None:
        """Return each row's customer and day, or None if the analyst has to be asked for it."""
        assert self._customers
        dataset = self._dataset
        if days := dataset.source.row_days(dataset):
            return Moments(self._customers.of_row, *days)
        self._cut = self._find_cut()
        if self._cut is None:
            if self._options.events_until is None:
                self._question = cuts.ask_for_cut(*self._span_of_events())
            return None
        self._notes.append(self._cut.describe())
        return Moments(self._customers.of_row, self._cut.days, cuts.start_days(dataset.table))

    def _find_cut(self) -> cuts.Cut | None:
        table = self._dataset.table
        first = self._request.first
        events_until = self._options.events_until
        if events_until:
            return cuts.chosen_cut(table, events_until)
        if first and first.cut_by and (column := find_name(table.cells, first.cut_by[0])):
            return cuts.cut_by_column(table, column, first.cut_by[1])
        if first:
            # A later file is scored as of today.
            as_of = self._options.as_of
            return cuts.cut_at(table, day_number(as_of) if as_of else self._span_of_events()[1])
        return None if events_until == NO_COLUMN else cuts.cut_from_dates(self._dataset)

    def _span_of_events(self) -> tuple[int, int]:
        """Return the first and the last day of all events. None lies beyond today."""
        spans = [self._events.coverage[name] for name in self._events.names]
        last_day = min(max(span.last_day for span in spans), day_number(date.today()))
        return min(span.first_day for span in spans), last_day

    def _check_for_leaks(self, moments: Moments) -> None:
        """Leave out what would tell who left by the rows that it lacks."""
        labels = self._dataset.labels
        checks.leave_out_purged_tables(self._events, moments, labels, self._has_left())
        checks.leave_out_trimmed_tables(self._events, moments)
        if self._cut is None or self._dataset.schema.required_outcome().kind != "loss":
            return
        if refused_day := checks.find_late_cut(self._events, moments, labels):
            self._question = cuts.ask_for_cut(*self._span_of_events(), refused_day)
            self._notes.remove(self._cut.describe())

    def _choose_features(self, moments: Moments | None) -> FeatureChoice:
        usable = moments if self._question is None else None

        def candidates(rows: Array) -> Mapping[HistoryFeature, Array]:
            if usable is None:
                return {}
            some = usable.take(rows)
            last_day = int(some.day[some.day != OPEN].max(initial=0))
            return self._events.compute(self._events.candidates(last_day), some)

        choose = self._request.choose
        has_options = (usable and self._events.names) or self._joined
        choice = None
        if choose and has_options and self._dataset.schema.outcome:
            choice = choose(self._dataset, self._joined, candidates)
        others = self._events.other_names if usable else []
        if choice is None:
            choice = FeatureChoice([each for name in others for each in basic_features(name)])
        if self._dataset.schema.order_columns:
            return choice
        helping = dict.fromkeys(each.table for each in choice.features if each.table in others)
        return choice._replace(features=[*choice.features, *monthly_features(list(helping))])

    def _name_features(self, features: Sequence[HistoryFeature]) -> dict[str, HistoryFeature]:
        named: dict[str, HistoryFeature] = {}
        for feature in features:
            rows_noun = "Lines" if feature.table == self._layout.main_name else feature.table
            taken = [*self._dataset.table.cells, *named]
            named[unique_name(feature_name(feature, rows_noun), taken)] = feature
        return named

    def _with_features(self, related: RelatedTables, moments: Moments | None) -> Dataset:
        table = self._dataset.table
        cells = table.cells
        if related.features:
            assert moments
            values = self._events.compute(list(related.features.values()), moments)
            added = {name: number_cells(values[each]) for name, each in related.features.items()}
            cells = cells.assign(**added)
        all_notes = tuple(dict.fromkeys([*table.notes, *self._notes]))
        table = replace(table, cells=cells, notes=all_notes, built_columns=related.columns)
        schema = self._dataset.schema
        kept = [column for column in schema.columns if column.name not in related.features]
        return Dataset(table, schema.replace(columns=(*kept, *related.columns)))
