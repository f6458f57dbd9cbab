"""Reading a dataset's files in another way loses nothing, and names what it makes."""

import io

import pandas as pd

from churnlab.data.cleaning.choices import merge_values
from churnlab.data.inference.role_changes import change_role
from churnlab.data.known.simulated import simulate_subscriptions
from churnlab.data.schema import Role
from churnlab.workflows.datasets.storing import reread_dataset, set_roles
from tests.support import store_dataset, train_request_for


def reread(workspace, stored, **options):
    reading = stored.origin.reading.replace(**options)
    return reread_dataset(workspace, stored, workspace.uploads(stored.id), reading)


def two_sheets(customers):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as book:
        customers.head(200).to_excel(book, sheet_name="Customers", index=False)
        customers.head(60)[["Contract", "Lines"]].to_excel(book, sheet_name="Plans", index=False)
    return content.getvalue()


def test_going_to_another_sheet_and_back_loses_nothing(workspace, customers):
    stored = store_dataset(workspace, two_sheets(customers), "book.xlsx")
    roles = change_role(workspace.table(stored.id), stored.roles, "Region", Role.EXCLUDED)
    roles = roles.with_column(merge_values(roles.column("Payment"), ["Card"], "Invoice"))
    stored = set_roles(workspace, stored, roles)

    other = reread(workspace, stored, sheet="Plans")
    assert (other.name, other.read_from) == ("Book (Plans)", stored.id)
    assert reread(workspace, other, sheet="Customers") == stored
    assert workspace.datasets() == [stored]


def test_a_dataset_without_choices_is_simply_replaced(workspace, customers):
    stored = store_dataset(workspace, two_sheets(customers), "book.xlsx", left_within=None)
    reread(workspace, stored, sheet="Plans")
    assert [(dataset.name, dataset.rows) for dataset in workspace.datasets()] == [("Book", 60)]


def test_a_new_window_is_named_and_tries_do_not_pile_up(workspace):
    stored = store_dataset(workspace, simulate_subscriptions(500), "sample.csv")
    workspace.jobs.submit(train_request_for(stored))
    second = reread(workspace, stored, window=60)
    assert second.name == "Sample (60-day window)"
    third = reread(workspace, second, window=30)
    assert third.read_from == stored.id
    assert [dataset.name for dataset in workspace.datasets()] == [
        "Sample (30-day window)",
        "Sample",
    ]
