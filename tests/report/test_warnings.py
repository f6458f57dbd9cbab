"""A report's figures come with all that their reader must know, in both formats."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from churnlab.data.known.simulated import simulate_customers
from churnlab.data.origin import ReadOptions
from churnlab.report.builder import build_report
from churnlab.workflows.campaigns.contact_list import campaign_list, make_campaign
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import store_later_file
from tests.report.reading import page_texts, slide_texts, summaries
from tests.support import (
    later_customers,
    on_disk,
    plan_for,
    train_run,
    trained_model,
    with_shuffled_column,
)
from tests.workflows.campaigns.readout_support import read_out_from, start_campaign

pytestmark = pytest.mark.slow


def with_hidden_leak(customers):
    """Add three columns, each with an AUC of 0.86 and so no leak. Together they reach 0.97."""
    noise = np.random.default_rng(1).normal(50, 10, (3, len(customers)))
    saldo, visitas, puntos = (noise + 15 * (customers["Churn"] == "Yes").to_numpy()).round(1)
    return customers.assign(Saldo=saldo, Visitas=visitas, Puntos=puntos)


def read_out_with_gaps(workspace, model):
    """Of 200 contacts, 40 have no outcome and 16 left. Of 200 controls, 80 left."""
    campaign, contacts, controls = start_campaign(workspace, model)
    assert len(contacts) == len(controls) == 200
    outcomes = pd.Series("No", contacts + controls)
    outcomes[contacts[:16] + controls[:80]] = "Yes"
    outcomes[contacts[-40:]] = ""
    read_out_from(
        workspace, campaign, outcomes.rename_axis("Customer ID").reset_index(name="Churn")
    )
    return workspace.campaigns.get(campaign.id)


def assert_has_whole_result(summary):
    # The rates are 16 / 160 and 80 / 200. Newcombe's interval joins their Wilson intervals.
    contacts = binomtest(16, 160).proportion_ci(method="wilson")
    controls = binomtest(80, 200).proportion_ci(method="wilson")
    low = 30 + 100 * np.hypot(0.1 - contacts.low, controls.high - 0.4)
    high = 30 - 100 * np.hypot(contacts.high - 0.1, 0.4 - controls.low)
    assert "It worked" in summary
    assert "−30.0 points" in summary
    assert f"−{low:.1f} to −{high:.1f}" in summary
    assert "40 contacts have no outcome" in summary


def test_it_worked_comes_with_the_effect_its_interval_and_the_missing_outcomes(workspace, model):
    report = build_report(model.training_customers, read_out_with_gaps(workspace, model))
    for summary in summaries(report):
        assert_has_whole_result(summary)
        assert "No outcome is known for 40 of 200 contacts" in summary
        # If all 40 stayed, 16 of 200 left, and if all left, 56 did.
        assert "from −32.0 to −12.0 points" in summary
        assert "Contact 200 customers" not in summary


def test_a_second_list_does_not_hide_the_first_ones_readout(workspace, model):
    first = read_out_with_gaps(workspace, model)
    second = make_campaign(plan_for(model.training_customers, budget=50, contact_cost=1))
    for campaign in (second, None):
        report = build_report(model.training_customers, campaign)
        assert "Did it work?" in [section.topic for section in report.sections]
        for summary in summaries(report):
            assert first.name in summary
            assert_has_whole_result(summary)


def test_the_html_file_has_every_note_that_the_slides_have(model):
    report = build_report(model.training_customers, None)
    text = " ".join(page_texts(report))
    assert [note for section in report.sections for note in section.notes if note not in text] == []


def test_a_report_on_another_models_list_names_both_models(workspace, model):
    campaign, _, _ = start_campaign(workspace, model)
    other = open_model(workspace, train_run(workspace, model.stored_dataset, "naive-bayes").id)
    for summary in summaries(build_report(other.training_customers, campaign)):
        assert f"drawn with “{model.name}”" in summary
        assert f"from “{other.name}”" in summary
    assert "drawn with" not in summaries(build_report(model.training_customers, campaign))[0]


def test_a_list_keeps_the_warning_of_its_own_model_until_that_is_deleted(workspace, customers):
    model = trained_model(workspace, with_hidden_leak(customers))
    campaign = make_campaign(plan_for(model.training_customers, budget=50, contact_cost=1))
    other_run = train_run(workspace, model.stored_dataset, "naive-bayes")

    def plan_warnings():
        report = build_report(open_model(workspace, other_run.id).training_customers, campaign)
        return next(section.warnings for section in report.sections if section.topic == "The plan")

    assert plan_warnings() == [f"About “{model.name}”: the model may be too good to be true"]
    workspace.delete_run(model.run.id)
    assert plan_warnings() == []


def test_a_model_that_failed_on_a_later_file_gives_no_amounts(workspace, model):
    campaign = make_campaign(plan_for(model.training_customers, budget=50, contact_cost=1))
    workspace.update_dataset(model.dataset_id, assumptions=model.assumptions.replace(currency="€"))
    noise = with_shuffled_column(simulate_customers(1000, seed=1))
    later = later_customers(model, noise.assign(**{"Customer ID": range(1000)}))
    store_later_file(later)
    for customers, listed in ((later, None), (model.training_customers, campaign)):
        report = build_report(customers, listed)
        assert report.headline == "The model failed on “later.csv”"
        assert "Train a new model on that file" in summaries(report)[0]
        assert "€" not in " ".join(slide_texts(report) + page_texts(report))


def test_a_near_perfect_auc_is_flagged_on_every_page_that_rests_on_it(workspace, customers):
    model = trained_model(workspace, with_hidden_leak(customers))
    report = build_report(model.training_customers, None)
    for *texts, _assumptions in (slide_texts(report), page_texts(report)):
        assert "“Saldo”" in texts[0]
        assert "“Puntos”" in texts[0]
        assert all("too good to be true" in text for text in texts)


def test_an_outcome_of_unknown_kind_is_not_reported_as_leaving(workspace, customers):
    frame = customers.drop(columns="Churn").assign(y=(customers["Churn"] == "Yes").astype(int))
    model = trained_model(workspace, frame, left_within=None)
    text = " ".join(slide_texts(build_report(model.training_customers, None)))
    assert "whether the outcome is a loss or a gain" in text
    assert not any(word in text.lower() for word in ("churn", "leav", "left"))


def test_an_amount_that_was_set_aside_is_named_beside_the_money_alone(workspace, customers):
    customers.loc[customers.index[customers["Churn"] == "No"][0], "Monthly bill"] = 999_999
    report = build_report(trained_model(workspace, customers).training_customers, None)
    for summary in summaries(report):
        assert "1 amount in “Monthly bill” is left out of the money. 999,999 looks" in summary
    warned = {section.topic for section in report.sections if section.warnings}
    assert {"Where the money is", "The plan"} <= warned
    assert "How good the model is" not in warned


def test_the_report_counts_the_list_as_it_is_downloaded_today(workspace, model):
    campaign, contacts, _ = start_campaign(workspace, model)
    with on_disk({"barred.csv": pd.DataFrame({"Customer ID": contacts[:37]})}) as files:
        add_do_not_contact(model.training_customers, files, ReadOptions())
    groups = campaign_list(workspace, campaign, model.dataset)["Group"].value_counts()
    assert groups.sum() == 163

    report = build_report(model.training_customers, campaign)
    assert {figure.label: figure.value for figure in report.figures}[
        "Customers to contact"
    ] == "163"
    for summary in summaries(report):
        assert "Contact 163 customers" in summary
    plan_notes = next(section.notes for section in report.sections if section.topic == "The plan")
    for group, count in groups.items():
        assert f"{count} in {group}" in " ".join(plan_notes)
