"""A dataset's trends, which need no model: churn by month, revenue, cohorts and survival."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pandas as pd

from churnlab.data.breakdown import most_predictive_column
from churnlab.data.dataset import Dataset
from churnlab.data.files.typed_columns import typed_columns
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.ledger import Ledger
from churnlab.data.matching import conform_to_dataset
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Role
from churnlab.data.sources.subscriptions.snapshots.layout import TENURE_MONTHS
from churnlab.data.sources.subscriptions.tenure.build import find_tenure_unit
from churnlab.data.sources.subscriptions.tenure.today import MAX_TENURE_MONTHS, MONTHS_PER_UNIT
from churnlab.data.status import Status
from churnlab.errors import AmbiguousInputError
from churnlab.trends import cohorts, shop, survival
from churnlab.trends.change import Trend, find_trend
from churnlab.trends.cohorts import CohortTriangle, CohortUnit
from churnlab.trends.episodes import Episodes, whole_memberships
from churnlab.trends.monthly import ChurnHistory, churn_by_group, churn_by_month, churn_by_period
from churnlab.trends.revenue import RevenueHistory, are_cleared_on_leaving, revenue_by_month
from churnlab.trends.survival import Lifetimes, SurvivalCurve
from churnlab.value.assumptions import EVER
from churnlab.value.base_rate import without_copied_rate
from churnlab.value.outcome_window import find_tenure_column, needs_left_within, window_of
from churnlab.window import MONTH_DAYS, Window
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.trends import groups
from churnlab.workflows.trends.groups import Grouping
from churnlab.workflows.trends.ledgers import (
    has_monthly_amounts,
    open_later_ledger,
    open_ledger,
    spell_amounts,
)
from churnlab.workspace.records.datasets import LaterFile, StoredDataset
from churnlab.workspace.records.runs import SegmentRun
from churnlab.workspace.segment_runs import open_current_segment_run
from churnlab.workspace.store import Workspace

ALL_CUSTOMERS = "All customers"
_ROWS_FOR_RANKING = 10_000


class Gap(Enum):
    """What a dataset lacks for one of its trends.

    Attributes
    ----------
    DATES
        It has no dates.
    UPLOADS
        It was stored by an early release, and its files cannot be read in the same way again.
    TIME
        Its history is too short.
    AMOUNTS
        Nobody has said which column holds what customers pay.
    LEAVERS_AMOUNTS
        The amounts of those who left are empty or zero.
    WINDOW
        Nobody has said when its flagged customers left.
    TRUE_SAMPLE
        Its leavers are oversampled.
    """

    DATES = auto()
    UPLOADS = auto()
    TIME = auto()
    AMOUNTS = auto()
    LEAVERS_AMOUNTS = auto()
    WINDOW = auto()
    TRUE_SAMPLE = auto()


@dataclass(frozen=True)
class DatasetTrends:
    """The trends of a stored dataset. Each is worked out on first use, and kept in `dataset.memo`.

    Where the dataset cannot support one, a `Gap` stands in its place. With a `later_file`, the
    `dataset` is that file's customers.
    """

    workspace: Workspace
    stored: StoredDataset
    dataset: Dataset
    later_file: LaterFile | None = None

    @property
    def ledger(self) -> Ledger | None:
        """The whole history of a dataset with dates."""

        def load() -> Ledger | None:
            if self.later_file:
                return open_later_ledger(self.workspace, self.later_file, self.dataset)
            return open_ledger(self.workspace, self.stored, self.dataset)

        return self.dataset.table.memo("ledger", load)

    def up_to_newest_export(self) -> "DatasetTrends":
        """Return the trends of the newest later file, if it has a history, and otherwise these.

        Pockets need the first file, as a later one has no rows to learn from.
        """
        files = self.workspace.later_files.in_order(self.stored.id)
        newer = [file for file in files if file.uploads and file.day > self.stored.day]
        if not (newer and self.dataset.source.is_dated):
            return self
        newest = newer[-1]

        def open_file() -> Dataset:
            return conform_to_dataset(self.workspace.later_files.cells(newest), self.dataset, ())

        dataset = self.dataset.memo("newest export", open_file, newest.id)
        trends = replace(self, dataset=dataset, later_file=newest)
        return trends if trends.ledger else self

    @property
    def is_shop(self) -> bool:
        """Whether the ledger has purchases, so that customers lapse and are not seen to leave."""
        return self.ledger is not None and self.ledger.purchases is not None

    @property
    def window(self) -> Window | None:
        """The period that the dataset's outcome covers, if that is known."""
        return window_of(self.dataset.schema, self.stored.assumptions)

    @property
    def true_rate(self) -> float | None:
        """The outcome's rate in the real population, if the file is oversampled."""
        if self.stored.assumptions.true_rate is None or self.dataset.schema.outcome is None:
            return None
        return without_copied_rate(self.stored.assumptions, self.dataset.outcome_rate).true_rate

    @property
    def _missing_history(self) -> Gap:
        if self.ledger is not None:
            return Gap.TIME
        return Gap.UPLOADS if self.dataset.source.is_dated else Gap.DATES

    # Over time

    @property
    def churn(self) -> ChurnHistory | Gap:
        """The customers and the leavers of each month, or of a table's own periods."""

        def count() -> ChurnHistory | None:
            if self.ledger is not None:
                return churn_by_month(self.ledger)
            return None if self.dataset.source.is_built else churn_by_period(self.dataset)

        return self.dataset.memo("churn history", count) or self._missing_history

    @cached_property
    def trend(self) -> Trend | None:
        """Whether churn has changed, if there is a history of it."""
        churn = self.churn
        return None if isinstance(churn, Gap) else find_trend(churn)

    @property
    def revenue(self) -> RevenueHistory | Gap:
        """The movements of recurring revenue. A shop has none."""
        ledger = self.ledger
        assumptions = self.stored.assumptions
        if ledger is None or self.is_shop:
            return self._missing_history
        if not has_monthly_amounts(assumptions):
            return Gap.AMOUNTS

        def follow() -> RevenueHistory | Gap:
            amounts = spell_amounts(ledger, self.dataset, assumptions)
            if not (amounts > 0).any():
                return Gap.AMOUNTS
            if are_cleared_on_leaving(ledger, amounts):
                return Gap.LEAVERS_AMOUNTS
            return revenue_by_month(ledger, amounts) or Gap.TIME

        return self.dataset.memo(
            "revenue", follow, (assumptions.source, assumptions.number_choices)
        )

    def churn_by(self, name: str) -> pd.DataFrame | None:
        """Return each group's monthly churn in each `span` of the `trend`, if there are dates."""
        churn = self.churn
        if self.ledger is None or isinstance(churn, Gap) or churn.first_month is None:
            return None
        grouping = self.grouping(name)
        assert self.trend is not None and grouping.episodes is not None
        tables = []
        for span_name, span in self.trend.spans(churn).items():
            months = range(churn.first_month + span.start, churn.first_month + span.stop)
            table = churn_by_group(grouping.episodes, grouping.groups, months)
            tables.append(table.assign(span=span_name))
        by_group = pd.concat(tables).dropna(subset="rate")
        return by_group if (by_group["span"] == "recent").any() else None

    # Cohorts

    @property
    def cohort_unit(self) -> CohortUnit:
        """The length of a cohort that suits the history."""
        ledger = self.ledger
        if ledger is None:
            return "month"
        return self.dataset.memo("cohort unit", lambda: cohorts.fitting_unit(ledger))

    def cohorts(self, unit: CohortUnit) -> CohortTriangle | Gap:
        """Return the share of each cohort who are still there or, in a shop, who bought again."""
        ledger = self.ledger
        if ledger is None:
            return self._missing_history

        def follow() -> CohortTriangle | None:
            if self.is_shop:
                return shop.repeat_triangle(self.shop_months, unit)
            return cohorts.retention_triangle(ledger, unit)

        return self.dataset.memo(("cohorts", unit), follow) or Gap.TIME

    @property
    def shop_months(self) -> shop.ShopMonths:
        """What a shop's customers did in each month."""
        ledger = self.ledger
        assert ledger is not None
        return self.dataset.memo("shop months", lambda: shop.shop_months(ledger))

    def cohort_spend(self, unit: CohortUnit) -> CohortTriangle | None:
        """Return what a customer of each of a shop's cohorts has spent, if its log has amounts."""
        return self.dataset.memo(
            ("spend", unit), lambda: shop.spend_triangle(self.shop_months, unit)
        )

    @property
    def sales(self) -> pd.DataFrame | None:
        """What a shop's new and returning customers spent in each month, if its log has amounts."""
        if self.ledger is None or not self.is_shop or not self.shop_months.spent.any():
            return None
        return shop.sales_by_month(self.shop_months, self.ledger)

    # Survival

    def survival(self, by: str | None = None) -> list[SurvivalCurve] | Gap:
        """Return the Kaplan-Meier curve of all customers, or one for each group of a `grouping`."""
        if by is None:
            return self.dataset.memo("survival", self._whole_curve, self.stored.assumptions)
        grouping = self.grouping(by)
        lifetimes = self._lifetimes(grouping.episodes)
        if isinstance(lifetimes, Gap):
            return lifetimes
        codes = grouping.groups.cat.codes.to_numpy()[lifetimes.position]
        curves = [
            survival.kaplan_meier(name, lifetimes.take(codes == code))
            for code, name in enumerate(grouping.groups.cat.categories)
        ]
        return [curve for curve in curves if curve] or Gap.TIME

    def _whole_curve(self) -> list[SurvivalCurve] | Gap:
        lifetimes = self._lifetimes(whole_memberships(self.ledger) if self.ledger else None)
        if isinstance(lifetimes, Gap):
            return lifetimes
        curve = survival.kaplan_meier(ALL_CUSTOMERS, lifetimes)
        return [curve] if curve else Gap.TIME

    @property
    def has_lifetimes(self) -> bool:
        """Whether the dataset says how long its customers stayed. A shop's never do."""
        return not self.is_shop if self.ledger is not None else self.tenure_column is not None

    @property
    def tenure_column(self) -> str | None:
        """The column of a table without dates that says how long each customer has stayed."""
        if self.stored.origin and self.stored.origin.tenure:
            return TENURE_MONTHS
        if not needs_left_within(self.dataset.schema) or self.dataset.source.is_built:
            return None
        return find_tenure_column(self.dataset.schema, self.stored.assumptions)

    def _lifetimes(self, episodes: Episodes | None) -> Lifetimes | Gap:
        """Return the lifetimes in a ledger's `episodes`, or else those that a tenure gives."""
        if self.ledger is not None and episodes is not None and not self.is_shop:
            return survival.first_lifetimes(self.ledger, episodes)
        name = self.tenure_column
        if name is None:
            return self._missing_history
        dataset = self.dataset
        rows = dataset.latest_rows
        tenure = dataset.column_numbers(name)[rows]
        window_days = np.inf
        if not dataset.source.is_built:
            column = dataset.schema.column(name)
            is_known = (dataset.labels[rows] != UNLABELLED) & ~np.isin(
                tenure, column.missing_numbers
            )
            try:
                tenure = np.where(is_known, tenure, np.nan)
                tenure *= MONTHS_PER_UNIT[find_tenure_unit(column, tenure)]
            except AmbiguousInputError:
                return Gap.DATES
            if self.stored.assumptions.left_within != EVER:
                if self.window is None:
                    return Gap.WINDOW
                if self.true_rate:
                    return Gap.TRUE_SAMPLE
                window_days = self.window.days
        days = np.where(tenure <= MAX_TENURE_MONTHS, tenure * MONTH_DAYS, np.nan)
        has_left = dataset.statuses[rows] == Status.LEFT
        return survival.lifetimes_from_tenure(days, has_left, window_days)

    # Groups

    @cached_property
    def _segment_run(self) -> SegmentRun | None:
        # A run has the segments of the first file's rows only.
        return None if self.later_file else open_current_segment_run(self.workspace, self.stored.id)

    @property
    def grouping_labels(self) -> dict[str, str]:
        """The label of everything that trends can be split by, under the name that asks for it.

        A shop has nothing, as all its columns follow from the purchases that are to be explained.
        """
        if self.is_shop:
            return {}
        return groups.grouping_labels(self.dataset, self.tenure_column, bool(self._segment_run))

    @property
    def most_telling_grouping(self) -> str:
        """The name of the one of the `grouping_labels` to show first: the strongest category."""
        dataset = self.dataset
        labels = self.grouping_labels
        categories = [
            each for each in dataset.schema.with_role(Role.CATEGORY) if each.name in labels
        ]
        if not categories or dataset.schema.outcome is None:
            return next(iter(labels))

        def find() -> str:
            sample = dataset.take(subsample_rows(dataset.rated_rows, _ROWS_FOR_RANKING))
            features = typed_columns(sample.table, categories)
            return most_predictive_column(features, sample.labels)

        return dataset.memo("most telling grouping", find)

    def grouping(self, name: str) -> Grouping:
        """Return the customers' groups by one of the `grouping_labels`, or raise InputError."""
        name = groups.required_grouping(self.grouping_labels, name)
        if column := self.dataset.schema.find_column(name):
            return self.dataset.memo(
                "grouping", lambda: groups.by_column(column, self.dataset, self.ledger), column
            )
        assert self._segment_run is not None
        return groups.by_segment(self.workspace, self._segment_run, self.dataset, self.ledger)


def read_trends(workspace: Workspace, spec: DatasetSpec) -> DatasetTrends:
    """Read the files of a command or a script, store them as a dataset, and open its trends."""
    upload, dataset = spec.read()
    return DatasetTrends(workspace, spec.store(workspace, upload, dataset), dataset)
