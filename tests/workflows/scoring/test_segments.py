import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.scoring.scores import read_for_scoring
from churnlab.workflows.scoring.segments import (
    assign_segments,
    comparable_segment_runs,
    customer_segments,
)
from churnlab.workflows.training import runs
from churnlab.workspace.records.datasets import SegmentRequest
from tests.support import (
    CATALOGUE,
    INSTACART,
    TELCO,
    TIC,
    monthly_rows,
    on_disk,
    purchase_log,
    real_file,
    score_with_run,
    store_dataset,
    table_of,
    train_run,
)

FILES = {"Telco": [TELCO], "TIC": [TIC], "Instacart": [*INSTACART, *CATALOGUE]}


def find(workspace, stored, k=3, **settings):
    request = SegmentRequest(
        dataset=stored.id, roles=stored.roles, smallest_k=k, largest_k=k, **settings
    )
    return runs.run_segmentation(workspace, request, Progress())


def assigned_to(workspace, run, table):
    return assign_segments(workspace, run, open_dataset(workspace, run.request), table)


def store_public(workspace, name):
    return store_dataset(workspace, {path.name: path for path in map(real_file, FILES[name])})


@pytest.mark.parametrize("name", FILES)
def test_no_method_leaves_a_tiny_segment_in_the_public_files(workspace, name, monkeypatch):
    monkeypatch.setattr("churnlab.segments.sweep._RESAMPLES", 1)
    stored = store_public(workspace, name)
    if stored.rows > 1000:
        stored = store_dataset(workspace, workspace.table(stored.id).cells.head(1000))
    for method in SEGMENT_METHODS:
        sizes = find(workspace, stored, 5, method=method).sweep.solution(5).sizes
        assert (len(sizes), min(sizes) >= max(4, sum(sizes) / 100)) == (5, True), (method, sizes)


@pytest.mark.parametrize("method", ["kmeans", "csvw", "hfc", "dbn-hbl"])
def test_segments_are_renamed_listed_assigned_and_used_by_a_model(workspace, customers, method):
    stored = store_dataset(workspace, customers)
    run = find(
        workspace, stored, method=method, columns=("Contract", "Months as customer", "Monthly bill")
    )
    workspace.rename_segment(run.id, 3, 1, "  Big   spenders ")
    run, fuzzy = workspace.run(run.id), method in ("hfc", "dbn-hbl")
    listed = customer_segments(workspace, run, open_dataset(workspace, run.request))
    assert listed["Segment"].value_counts()["B · Big spenders"] == run.sweep.solution(3).sizes[1]
    assert listed.filter(like="Membership").sum(axis=1).to_numpy() == pytest.approx(
        float(fuzzy), abs=1e-3
    )

    later = customers[["Monthly bill", "Customer ID", "Contract", "Months as customer"]][
        ::-7
    ].rename(columns=str.upper)
    assigned = assigned_to(workspace, run, table_of(later))
    assert assigned["Customer ID"].tolist() == later["CUSTOMER ID"].tolist()
    assert (assigned["segment"] + " · " + assigned["segment_name"]).tolist() == listed["Segment"][
        ::-7
    ].tolist()
    assert ("membership_C" in assigned) == fuzzy
    with pytest.raises(InputError, match="lacks “Contract”,"):
        assigned_to(workspace, run, table_of(later.drop(columns="CONTRACT")))

    model = train_run(workspace, stored, segments=runs.segment_recipe(run, stored.roles))
    features = workspace.ensemble(model.id, "logistic").folds[0].features
    given = features.transform(open_dataset(workspace, run.request).features)[
        :, features.spans()[None]
    ]
    learned = {
        "csvw": features.segmenter.weights,
        "hfc": features.segmenter.spellings,
        "dbn-hbl": features.segmenter.layers,
    }
    assert [name for name, part in learned.items() if part] == [method] * (method != "kmeans")
    assert (set(features.segmenter.columns), given.shape) == (set(run.request.columns), (1200, 3))
    assert np.isin(given, (0, 1)).all() != fuzzy
    scores = score_with_run(workspace, model.id, table_of(customers))["probability"]
    assert scores.tolist() == pytest.approx(
        workspace.predictions(model.id, "logistic")["probability"], abs=1e-6
    )

    workspace.rename_segment(run.id, 3, 1, " ")
    assert (
        workspace.run(run.id).sweep.solution(3).names[1] == run.sweep.solution(3).profiles[1].name
    )


def test_only_the_chosen_columns_count(workspace, customers):
    stored = store_dataset(workspace, customers)
    run = find(workspace, stored, 4, columns=runs.segment_columns(stored.roles, ["region"]))
    assert (
        adjusted_rand_score(
            customers["Region"], workspace.sweep_tables(run.id).members["segment_4"]
        )
        == 1
    )
    for name in ("Churn", "Customer ID"):
        with pytest.raises(InputError, match=f"cannot use “{name}”"):
            runs.segment_columns(stored.roles, [name])


def test_hfc_puts_misspelt_text_together(workspace):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=600)
    jobs = np.array(["teacher", "software engineer", "nurse practitioner"])[truth]
    typed = [
        job[:at] + job[at + 1 :] for job, at in zip(jobs, rng.integers(7, size=600), strict=True)
    ]
    stored = store_dataset(workspace, pd.DataFrame({"Job": typed, "Lines": rng.random(600) < 0.1}))

    def agreement(method):
        members = workspace.sweep_tables(find(workspace, stored, method=method).id).members
        return adjusted_rand_score(truth, members["segment_3"])

    assert agreement("hfc") >= 0.9 > 0.3 > agreement("fcm")


def test_only_runs_in_the_same_space_are_compared(workspace, customers):
    stored = store_dataset(workspace, customers.head(300))
    options = [
        {},
        {"method": "fcm"},
        {"method": "fcm", "seed": 1},
        {"seed": 1},
        {"method": "hfc", "k": 4},
    ]
    found = [
        find(workspace, stored, **option)
        for option in (*options, {"method": "pfcm", "columns": ("Lines",)})
    ]
    assert comparable_segment_runs(found[0], found) == [found[0], found[2]]


def test_a_log_is_assigned_as_of_its_last_day(workspace):
    stored = store_dataset(workspace, purchase_log())
    run = find(workspace, stored)
    assigned = assigned_to(
        workspace,
        run,
        read_for_scoring(workspace, run.id, workspace.uploads(stored.id), ReadOptions()),
    )
    assert assigned["segment"].value_counts().sort_index().tolist() == run.sweep.solution(3).sizes
    log = purchase_log()
    lapsed = log[log.groupby("Customer")["Date"].transform("max") < "2024-11-01"]
    with (
        on_disk({"lapsed.csv": lapsed}) as files,
        pytest.raises(InputError, match="more recent than they are"),
    ):
        read_for_scoring(workspace, run.id, files, ReadOptions())


def test_monthly_rows_are_assigned_once_for_each_customer(workspace):
    run = find(workspace, stored := store_dataset(workspace, monthly_rows()))
    assigned = assigned_to(workspace, run, workspace.table(stored.id))
    assert assigned["segment"].value_counts().sort_index().tolist() == run.sweep.solution(3).sizes


@pytest.mark.parametrize("words", [("Y", "N"), ("TRUE", "FALSE"), (1, 0)])
def test_yes_and_no_may_be_spelled_another_way(workspace, customers, words):
    def with_answers(yes, no):
        return customers.assign(Contract=np.where(customers["Contract"] == "Monthly", yes, no))

    stored = store_dataset(workspace, with_answers("Yes", "No"))
    run, model = (
        find(workspace, stored, columns=("Contract", "Lines")),
        train_run(workspace, stored),
    )
    first, other = table_of(with_answers("Yes", "No")), table_of(with_answers(*words))
    assert assigned_to(workspace, run, other).equals(assigned_to(workspace, run, first))
    assert score_with_run(workspace, model.id, other).equals(
        score_with_run(workspace, model.id, first)
    )


def test_a_column_that_changed_its_meaning_is_refused_and_an_unusual_file_is_not(
    workspace, customers
):
    run = find(workspace, store_dataset(workspace, customers))
    changed = customers.assign(Lines=None, Payment=customers["Payment"].str[:2])
    changed[["Monthly bill", "Data use in GB"]] *= [100, 0.001]
    with pytest.raises(
        InputError,
        match=r"bill” seems.*GB” seems.*“Lines” is empty; “Payment” has values such as “Ca”",
    ):
        assigned_to(workspace, run, table_of(changed))
    for extreme in (
        customers.nlargest(30, "Data use in GB"),
        customers.nsmallest(30, "Months as customer"),
    ):
        assert assigned_to(workspace, run, table_of(extreme))["segment"].count() == 30
    blank = customers.head(20).astype(object)
    blank.iloc[3, 1:] = None
    assert assigned_to(workspace, run, table_of(blank))["segment"].isna().tolist() == [
        n == 3 for n in range(20)
    ]


def test_instacarts_top_aisles(workspace):
    stored = store_public(workspace, "Instacart")
    run = find(workspace, stored, method="csvw")
    members = customer_segments(workspace, run, open_dataset(workspace, run.request))
    first = members[members["Segment"].str.startswith("A")].iloc[:, 0].astype(int)
    orders, prior, last, products, aisles, _ = (
        pd.read_csv(real_file(name)) for name in FILES["Instacart"]
    )
    lines = pd.concat([prior, last]).merge(orders).merge(products).merge(aisles)
    expected = (
        100 * pd.crosstab(lines["user_id"], lines["aisle"], normalize="index").loc[first].mean()
    ).nlargest(10)
    top = run.sweep.solution(3).aisles[0]
    assert {aisle.name.lower(): aisle.inside for aisle in top} == pytest.approx(
        expected.to_dict(), abs=0.06
    )

    with (
        on_disk({"orders.csv": real_file(INSTACART[0])}) as files,
        pytest.raises(InputError, match="order_products"),
    ):
        assigned_to(workspace, run, read_for_scoring(workspace, run.id, files, ReadOptions()))
