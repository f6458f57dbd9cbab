"""The "Whom it moves" tab: each customer's effect, learned from a test or from campaigns."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.campaigns.settings import MAX_AMOUNT
from churnlab.data.files.input_file import InputFile
from churnlab.progress import Progress
from churnlab.report.uplift_topics import uplift_topic
from churnlab.report.wording import uplift_words
from churnlab.text import format_count
from churnlab.ui import cache
from churnlab.ui.campaign.item_picker import pick_item
from churnlab.ui.campaign.settings_form import save_settings
from churnlab.ui.widgets import uploads
from churnlab.ui.widgets.charts import show_chart, show_side_by_side
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.downloads import file_button
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import bullet_list, escape_markdown, headline, key_figures_with_notes
from churnlab.uplift.evaluation import Prices
from churnlab.workflows.campaigns import uplift
from churnlab.workflows.campaigns.pooling import campaigns_to_learn_from
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.uplift import UpliftRun
from churnlab.workspace.uplift_files import read_held_out

_FIGURES_IN_A_ROW = 4
_MAX_OTHER_OUTCOMES = 12


def show(stored: StoredDataset | None, toolbar: Container) -> None:
    """Draw the tab. A test of any dataset can be picked, as it may have its own file."""
    runs = cache.workspace().uplift_runs.undamaged()
    if runs:
        run = pick_item(
            runs,
            cache.workspace().uplift_runs,
            toolbar,
            noun="test",
            icon=":material/science:",
            delete_warning="What was learned goes for good. Lists that were made with it stay",
        )
        _show_run(run, stored)
        st.subheader("Learn more", anchor=False)
        if not run.campaigns:
            _offer_other_outcomes(run)
    else:
        headline(
            "Whom does the offer move?",
            "A test with a control group shows who stays or buys because of an offer, and whom it "
            "puts off. A plan can then go by that.",
        )
    if stored:
        _offer_own_tests(stored, runs)
    uploads.upload_and_store(
        "Upload a test: a row for each customer, with their arm, their outcome and what was known "
        "of them before",
        "uplift-test",
        ReadoutAnswers(),
        _learn_from_files,
    )


def _show_run(run: UpliftRun, stored: StoredDataset | None) -> None:
    held_out = read_held_out(cache.workspace().uplift_runs, run)
    headline(uplift_words.headline(run, held_out), uplift_words.detail(run))
    actions = st.container(horizontal=True, vertical_alignment="center")
    figures = uplift_words.key_figures(run)
    for first in range(0, len(figures), _FIGURES_IN_A_ROW):
        key_figures_with_notes(figures[first : first + _FIGURES_IN_A_ROW], across=True)

    offer = None
    if len(run.offer_names) > 1:
        offer = st.pills(
            "The first two charts are of",
            range(len(run.offer_names)),
            default=run.most_varied_offer,
            format_func=lambda position: escape_markdown(run.offer_names[position]),
            key=f"charted-offer-{run.id}",
        )
    charts_area = st.container()
    earnings_place, notes_place = st.columns(2)
    with notes_place:
        if groups := uplift_words.describe_groups(run):
            st.subheader("Who is moved, and who is not", anchor=False)
            bullet_list(groups)
        prices = _price_inputs(run)
        st.caption(uplift_words.EARNINGS_NOTE)
        with st.expander("How the test was read", type="compact"):
            bullet_list(uplift_words.describe_reading(run))

    topic = uplift_topic(run, held_out, prices, offer)
    fifths, qini, earnings = (section.chart for section in topic.sections)
    with charts_area:
        show_side_by_side(qini, fifths)
    with earnings_place:
        show_chart(earnings)
    with actions:
        if stored and all(stored.roles.find_column(name) for name in run.column_names):
            _plan_button(run, stored)
        slides = partial(_slides, run, prices)
        file_button("Download as slides", slides, run.name, "pptx", type="tertiary")


def _price_inputs(run: UpliftRun) -> Prices:
    """Ask what the outcome is worth and what a contact costs, for the chart of earnings."""
    worth_place, cost_place = st.columns(2)
    worth = None
    if not run.measure.is_amount:
        worth = worth_place.number_input(
            "Worth of a customer kept or won",
            0.0,
            MAX_AMOUNT,
            value=None,
            placeholder="To count in money",
        )
    cost = cost_place.number_input(
        "Cost of a contact, with its offer",
        0.0,
        MAX_AMOUNT,
        disabled=worth is None and not run.measure.is_amount,
    )
    return Prices(worth, cost, cache.workspace().dataset(run.dataset).assumptions.currency)


def _slides(run: UpliftRun, prices: Prices) -> bytes:
    # Importing python-pptx at the top would slow the page's first view.
    from churnlab.report.builder import build_uplift_report
    from churnlab.report.deck import to_pptx

    return to_pptx(build_uplift_report(cache.workspace(), run, prices))


def _plan_button(run: UpliftRun, stored: StoredDataset) -> None:
    def plan_by_it() -> None:
        save_settings(stored, uplift=run.id, offers=())
        st.session_state["campaign-view"] = "Plan"

    label = "Plan by these effects" if run.found else "Plan with the average effect"
    action_button(label, plan_by_it, key="plan-by-effect", type="primary")


def _offer_own_tests(stored: StoredDataset, runs: Sequence[UpliftRun]) -> None:
    """Offer to learn from the dataset's read-out campaigns, and from a test in its own table."""
    workspace = cache.workspace()
    campaigns = campaigns_to_learn_from(workspace, stored.id)
    refusal_place = st.container()
    with st.container(horizontal=True):
        for uses_amounts in (False, True):
            usable = [
                each for each in campaigns if not uses_amounts or each.readouts[-1].effect.amount
            ]
            if not usable:
                continue
            label = f"Learn from {format_count(len(usable), 'read-out campaign')}"
            learn = partial(
                uplift.learn_from_campaigns, workspace, stored.id, Progress(), uses_amounts
            )
            action_button(
                f"{label}, by the amount" if uses_amounts else label,
                partial(_with_spinner, learn),
                key=f"learn-from-campaigns-{uses_amounts}",
                refusal_place=refusal_place,
                type="secondary" if runs or uses_amounts else "primary",
            )
    if uplift.has_own_test(cache.dataset(stored.id, stored.roles)):
        uploads.pick_stored_file(
            "This dataset holds a test. Learn from it",
            f"uplift-own-{stored.id}",
            {stored.id: stored.name},
            ReadoutAnswers(),
            lambda _, answers: uplift.learn_from_dataset(workspace, stored, answers, Progress()),
        )


def _offer_other_outcomes(run: UpliftRun) -> None:
    def learn(column: str, answers: ReadoutAnswers) -> None:
        answers = answers.replace(target=column)
        uplift.learn_other_outcome(cache.workspace(), run, answers, Progress())

    columns = uplift.other_outcomes(run, cache.dataset(run.dataset, run.roles).table)
    if columns:
        uploads.pick_stored_file(
            "Learn another outcome of this test",
            f"uplift-outcome-{run.id}",
            {name: name for name in columns[:_MAX_OTHER_OUTCOMES]},
            ReadoutAnswers(),
            learn,
        )


def _with_spinner(learn: Callable[[], object]) -> None:
    with st.spinner("Learning each customer's effect", show_time=True):
        learn()


def _learn_from_files(files: list[InputFile], answers: ReadoutAnswers) -> None:
    uplift.learn_from_files(cache.workspace(), files, answers, Progress())
