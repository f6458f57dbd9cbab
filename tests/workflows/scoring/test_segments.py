"""Stored segments are listed, renamed, compared, given to a model, and applied to new files."""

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
from churnlab.workflows.scoring.segment_lists import new_customer_list, own_customer_list
from churnlab.workflows.scoring.segments import (
    assign_segments,
    comparable_segment_runs,
    customer_segments,
)
from churnlab.workflows.training.requests import segment_columns, segment_recipe
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.requests import SegmentRequest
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

pytestmark = pytest.mark.slow

PUBLIC_FILES = {"Telco": [TELCO], "TIC": [TIC], "Instacart": [*INSTACART, *CATALOGUE]}


def find_segments(workspace, stored, k=3, **settings):
    request = SegmentRequest(
        dataset=stored.id, roles=stored.roles, smallest_k=k, largest_k=k, **settings
    )
    return run_segmentation(workspace, request, Progress())


def assign(workspace, run, table):
    return assign_segments(workspace, run, open_dataset(workspace, run.request), table)


def list_customers(workspace, run):
    return customer_segments(workspace, run, open_dataset(workspace, run.request))


def segment_sizes(assigned):
    return assigned["segment"].value_counts().sort_index().tolist()


def store_public(workspace, name):
    paths = map(real_file, PUBLIC_FILES[name])
    return store_dataset(workspace, {path.name: path for path in paths})


@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_no_method_leaves_a_tiny_segment_in_the_public_files(workspace, name, monkeypatch):
    monkeypatch.setattr("churnlab.segments.sweep._RESAMPLES", 1)
    stored = store_public(workspace, name)
    if stored.rows > 1000:
        stored = store_dataset(workspace, workspace.table(stored.id).cells.head(1000))
    for method in SEGMENT_METHODS:
        sizes = find_segments(workspace, stored, 5, method=method).sweep.solution(5).sizes
        assert len(sizes) == 5, (method, sizes)
        assert min(sizes) >= max(4, sum(sizes) / 100), (method, sizes)


@pytest.mark.parametrize("method", ["kmeans", "csvw", "hfc", "dbn-hbl"])
def test_segments_are_renamed_listed_assigned_and_used_by_a_model(workspace, customers, method):
    is_fuzzy = method in ("hfc", "dbn-hbl")
    stored = store_dataset(workspace, customers)
    columns = ("Contract", "Months as customer", "Monthly bill")
    run = find_segments(workspace, stored, method=method, columns=columns)

    # The list has the new name, and a fuzzy method's memberships.
    workspace.rename_segment(run.id, 3, 1, "  Big   spenders ")
    run = workspace.run(run.id)
    listed = list_customers(workspace, run)
    assert listed["Segment"].value_counts()["B · Big spenders"] == run.sweep.solution(3).sizes[1]
    membership_sums = listed.filter(like="Membership").sum(axis=1).to_numpy()
    assert membership_sums == pytest.approx(1 if is_fuzzy else 0, abs=1e-3)

    # The same customers get the same segments from a file in another order and spelling.
    later = customers[["Monthly bill", "Customer ID", "Contract", "Months as customer"]]
    later = later[::-7].rename(columns=str.upper)
    assigned = assign(workspace, run, table_of(later))
    assert assigned["Customer ID"].tolist() == later["CUSTOMER ID"].tolist()
    titles = assigned["segment"] + " · " + assigned["segment_name"]
    assert titles.tolist() == listed["Segment"][::-7].tolist()
    assert ("membership_C" in assigned) == is_fuzzy
    with pytest.raises(InputError, match="lacks “Contract”,"):
        assign(workspace, run, table_of(later.drop(columns="CONTRACT")))

    # A model stores a segmenter of the same method, and gets its memberships as columns.
    model_run = train_run(workspace, stored, segments=segment_recipe(run, stored.roles))
    pipeline = workspace.ensemble(model_run.id, "logistic").folds[0].pipeline
    segmenter = pipeline.segmenter
    assert bool(segmenter.weights) == (method == "csvw")
    assert bool(segmenter.spellings) == (method == "hfc")
    assert bool(segmenter.layers) == (method == "dbn-hbl")
    assert set(segmenter.columns) == set(columns)
    matrix = pipeline.transform(open_dataset(workspace, run.request).features)
    memberships = matrix[:, pipeline.spans()[None]]
    assert memberships.shape == (1200, 3)
    assert np.isin(memberships, (0, 1)).all() != is_fuzzy
    scores = score_with_run(workspace, model_run.id, table_of(customers))["probability"]
    stored_scores = workspace.predictions(model_run.id, "logistic")["probability"]
    assert scores.tolist() == pytest.approx(stored_scores, abs=1e-6)

    # An empty name brings the automatic one back.
    workspace.rename_segment(run.id, 3, 1, " ")
    automatic_name = run.sweep.solution(3).profiles[1].name
    assert workspace.run(run.id).sweep.solution(3).names[1] == automatic_name


def test_ids_under_another_heading_stay_with_their_segments(workspace, customers):
    run = find_segments(workspace, store_dataset(workspace, customers), columns=("Contract",))
    later = customers[["Contract"]].head(40)
    later.insert(0, "Saldo", np.arange(40) + 0.25)
    later.insert(0, "Filiale", ["Nord", "Süd"] * 20)
    new_ids = [f"00{number}" for number in range(40)]
    known_ids = customers["Customer ID"].head(40).tolist()

    assigned = assign(workspace, run, table_of(later.assign(Kundennr=new_ids)))
    assert assigned.columns.tolist() == ["Kundennr", "segment", "segment_name"]
    assert assigned["Kundennr"].tolist() == new_ids
    assigned = assign(workspace, run, table_of(later.assign(Beleg=new_ids, 顧客=known_ids)))
    assert assigned.iloc[:, 0].tolist() == known_ids
    assert assign(workspace, run, table_of(later)).columns[0] == "row"


def test_the_pages_lists_are_readable_and_mark_those_who_have_left(workspace, customers):
    customers = customers.rename(columns={"Monthly bill": "monthly_bill"})
    run = find_segments(workspace, store_dataset(workspace, customers), columns=("Contract",))
    dataset = open_dataset(workspace, run.request)
    own = own_customer_list(workspace, run, dataset)
    assert own["Monthly bill"].tolist() == customers["monthly_bill"].tolist()
    assert (own["May be contacted"] == "Yes").tolist() == (customers["Churn"] == "No").tolist()

    # A new file's list has that file's columns and no others, whatever its ID is called.
    later = customers[["Contract", "monthly_bill"]].head(30).assign(Nr=range(501, 531))
    new = new_customer_list(workspace, run, dataset, table_of(later))
    assert list(new) == ["Nr", "Segment", "May be contacted", "Contract", "Monthly bill"]
    assert new["Segment"].tolist() == own["Segment"].head(30).tolist()


def test_only_the_chosen_columns_count(workspace, customers):
    stored = store_dataset(workspace, customers)
    run = find_segments(workspace, stored, 4, columns=segment_columns(stored.roles, ["region"]))
    members = workspace.sweep_tables(run.id).members
    assert adjusted_rand_score(customers["Region"], members["segment_4"]) == 1
    for name in ("Churn", "Customer ID"):
        with pytest.raises(InputError, match=f"cannot use “{name}”"):
            segment_columns(stored.roles, [name])


def test_hfc_puts_misspelt_text_together(workspace):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=600)
    jobs = np.array(["teacher", "software engineer", "nurse practitioner"])[truth]
    dropped_letters = rng.integers(7, size=600)
    misspelt = [job[:at] + job[at + 1 :] for job, at in zip(jobs, dropped_letters, strict=True)]
    frame = pd.DataFrame({"Job": misspelt, "Lines": rng.random(600) < 0.1})
    stored = store_dataset(workspace, frame)

    def agreement(method):
        run = find_segments(workspace, stored, method=method)
        return adjusted_rand_score(truth, workspace.sweep_tables(run.id).members["segment_3"])

    assert agreement("hfc") >= 0.9
    # This guards against the jobs leaking through anything but their spelling. A method that sees
    # only whether two texts are equal cannot know which of them belong together.
    assert agreement("fcm") < 0.3


def test_only_runs_in_the_same_space_are_compared(workspace, customers):
    stored = store_dataset(workspace, customers.head(300))
    run = find_segments(workspace, stored)
    older_fcm = find_segments(workspace, stored, method="fcm")
    newer_fcm = find_segments(workspace, stored, method="fcm", seed=1)
    same_method = find_segments(workspace, stored, seed=1)
    other_k = find_segments(workspace, stored, method="hfc", k=4)
    other_columns = find_segments(workspace, stored, method="pfcm", columns=("Lines",))
    runs = [run, older_fcm, newer_fcm, same_method, other_k, other_columns]
    assert comparable_segment_runs(run, runs) == [run, newer_fcm]


def test_a_log_is_assigned_as_of_its_last_day(workspace):
    log = purchase_log()
    stored = store_dataset(workspace, log)
    run = find_segments(workspace, stored)
    table = read_for_scoring(workspace, run.id, workspace.uploads(stored.id), ReadOptions())
    assert segment_sizes(assign(workspace, run, table)) == run.sweep.solution(3).sizes

    lapsed = log[log.groupby("Customer")["Date"].transform("max") < "2024-11-01"]
    with (
        on_disk({"lapsed.csv": lapsed}) as files,
        pytest.raises(InputError, match="more recent than they are"),
    ):
        read_for_scoring(workspace, run.id, files, ReadOptions())


def test_monthly_rows_are_assigned_once_for_each_customer(workspace):
    stored = store_dataset(workspace, monthly_rows())
    run = find_segments(workspace, stored)
    assigned = assign(workspace, run, workspace.table(stored.id))
    assert segment_sizes(assigned) == run.sweep.solution(3).sizes


@pytest.mark.parametrize("words", [("Y", "N"), ("TRUE", "FALSE"), (1, 0)])
def test_yes_and_no_may_be_spelled_another_way(workspace, customers, words):
    def with_answers(yes, no):
        return customers.assign(Contract=np.where(customers["Contract"] == "Monthly", yes, no))

    stored = store_dataset(workspace, with_answers("Yes", "No"))
    segment_run = find_segments(workspace, stored, columns=("Contract", "Lines"))
    model_run = train_run(workspace, stored)
    original = table_of(with_answers("Yes", "No"))
    respelled = table_of(with_answers(*words))
    original_segments = assign(workspace, segment_run, original)
    assert assign(workspace, segment_run, respelled).equals(original_segments)
    original_scores = score_with_run(workspace, model_run.id, original)
    assert score_with_run(workspace, model_run.id, respelled).equals(original_scores)


def test_a_broken_column_is_refused_and_an_unusual_file_is_not(workspace, customers):
    run = find_segments(workspace, store_dataset(workspace, customers))
    broken = customers.assign(Lines=None, Payment=customers["Payment"].str[:2])
    broken[["Monthly bill", "Data use in GB"]] *= [100, 0.001]
    problems = r"bill” seems.*GB” seems.*“Lines” is empty; “Payment” has values such as “Ca”"
    with pytest.raises(InputError, match=problems):
        assign(workspace, run, table_of(broken))

    heaviest_users = customers.nlargest(30, "Data use in GB")
    newest_customers = customers.nsmallest(30, "Months as customer")
    for unusual in (heaviest_users, newest_customers):
        assert assign(workspace, run, table_of(unusual))["segment"].count() == 30

    with_blank_row = customers.head(20).astype(object)
    with_blank_row.iloc[3, 1:] = None
    has_no_segment = assign(workspace, run, table_of(with_blank_row))["segment"].isna()
    assert has_no_segment.tolist() == [row == 3 for row in range(20)]


def test_instacarts_top_aisles(workspace):
    run = find_segments(workspace, store_public(workspace, "Instacart"), method="csvw")
    listed = list_customers(workspace, run)
    users_in_a = listed[listed["Segment"].str.startswith("A")].iloc[:, 0].astype(int)
    orders, prior, last, products, aisles, _ = (
        pd.read_csv(real_file(name)) for name in PUBLIC_FILES["Instacart"]
    )
    lines = pd.concat([prior, last]).merge(orders).merge(products).merge(aisles)
    shares = pd.crosstab(lines["user_id"], lines["aisle"], normalize="index")
    expected = (100 * shares.loc[users_in_a].mean()).nlargest(10)
    top_aisles = {aisle.name.lower(): aisle.inside for aisle in run.sweep.solution(3).aisles[0]}
    assert top_aisles == pytest.approx(expected.to_dict(), abs=0.06)

    with (
        on_disk({"orders.csv": real_file(INSTACART[0])}) as files,
        pytest.raises(InputError, match="order_products"),
    ):
        assign(workspace, run, read_for_scoring(workspace, run.id, files, ReadOptions()))
