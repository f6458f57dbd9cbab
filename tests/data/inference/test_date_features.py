"""A column of dates becomes the days before the as-of day, unless it leaks the outcome."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from churnlab.data.inference.role_changes import put_column_back
from churnlab.data.schema import Role
from churnlab.explain.usual_values import compare_with_usual
from tests.support import dataset_of, later_customers, read_dataset, trained_model

TODAY = pd.Timestamp("2025-03-31")


@pytest.fixture
def joined(customers):
    """Customers whose tenure is only there as the date on which they joined."""
    days = (customers["Months as customer"] - customers["Months as customer"].min()) * 30
    return customers.drop(columns="Months as customer").assign(
        Joined=TODAY - pd.to_timedelta(days, "D")
    )


def test_a_date_is_the_days_before_the_as_of_day(joined):
    days = (TODAY - joined["Joined"]).dt.days
    dataset = read_dataset(joined)
    assert dataset.as_of == TODAY.date()
    assert dataset.features["Joined"].tolist() == days.tolist()
    assert (
        read_dataset(joined, as_of=date(2025, 4, 10)).features["Joined"].tolist()
        == (days + 10).tolist()
    )
    compared = compare_with_usual(dataset, dataset, "Joined", np.array([0]))
    assert compared["fact"][0] == f"Days since joined: {days[0]:,}"


@pytest.mark.slow
def test_a_few_old_customers_in_another_spelling_keep_their_scores(workspace, joined):
    model = trained_model(workspace, joined)
    oldest = joined.nsmallest(40, "Joined")
    later = later_customers(model, oldest.assign(Joined=oldest["Joined"].dt.strftime("%d.%m.%Y")))
    assert later.probability == pytest.approx(model.training_customers.probability[oldest.index])


def test_dates_that_give_the_outcome_away_are_left_out(customers):
    rng = np.random.default_rng(0)
    gone_for = np.where(customers["Churn"] == "Yes", rng.integers(0, 200, len(customers)), 0)
    frame = customers.assign(
        Joined=TODAY - pd.to_timedelta(customers["Months as customer"] * 30 + gone_for, "D"),
        **{
            "Last login": TODAY
            - pd.to_timedelta(gone_for // 4 + rng.integers(0, 60, len(customers)), "D")
        },
    )
    dataset = dataset_of(frame)
    assert "with “Days since joined”" in dataset.schema.column("Months as customer").reason
    roles = [dataset.schema.column(name).role for name in ("Months as customer", "Last login")]
    assert roles == [Role.EXCLUDED] * 2
    assert (
        put_column_back(dataset.table, dataset.schema, "Last login").column("Last login").label
        == "Days since last login"
    )


def test_a_date_goes_if_a_loosely_related_number_shows_who_stopped(customers):
    rng = np.random.default_rng(0)
    days = rng.integers(200, 2000, len(customers))
    pace = rng.normal(np.where(customers["Churn"] == "Yes", 0.6, 1), 0.3).clip(0.05)
    frame = customers.assign(Joined=TODAY - pd.to_timedelta(days, "D"), Orders=days * pace / 30)
    joined = dataset_of(frame).schema.column("Joined")
    assert joined.role is Role.EXCLUDED
    assert joined.label == "Joined"
    assert "beside “Orders”" in joined.reason
