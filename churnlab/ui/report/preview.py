"""The parts of the Report page: the choice of campaign, the downloads and the summary."""

import streamlit as st

from churnlab.report.content import Report
from churnlab.report.deck import to_pptx
from churnlab.report.html import to_html
from churnlab.text import unique_labels
from churnlab.ui import cache
from churnlab.ui.widgets import address
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.downloads import file_button
from churnlab.ui.widgets.figure_warnings import show_warning_texts
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown, headline, key_figures_with_notes
from churnlab.value.base_rate import without_copied_rate
from churnlab.workflows.campaigns.contact_list import campaigns_for_model
from churnlab.workflows.scoring.customers import ScoringModel
from churnlab.workspace.records.campaigns import Campaign

_CURRENT_PLAN = "The plan as it stands"


def pick_campaign(model: ScoringModel, toolbar: Container) -> Campaign | None:
    """Add the choice among the model's campaigns to the toolbar, if it has any.

    None stands for the plan that today's settings give, which is not stored.
    """
    stored_campaigns = campaigns_for_model(cache.workspace(), model)
    campaigns = {campaign.id: campaign for campaign in stored_campaigns}
    if not campaigns:
        return None
    names = {campaign.id: campaign.name for campaign in campaigns.values()}
    labels = unique_labels(names | {"plan": _CURRENT_PLAN})
    # The key changes with each new campaign, so that the page then opens on that one.
    choice_key = f"report-campaign-{stored_campaigns[0].id}"
    campaign_id = address.choice_box(toolbar, "campaign", choice_key, labels, width=205)
    return campaigns.get(campaign_id)


def show_headline_and_downloads(report: Report, dataset_name: str) -> None:
    """Show the report's headline, and beside it a button for each format."""
    left, right = st.columns([2.2, 1], vertical_alignment="center")
    with left:
        headline(report.headline)
    name = f"{dataset_name} report"
    with right, st.container(horizontal=True, horizontal_alignment="right"):
        file_button("PowerPoint", lambda: to_pptx(report), name, "pptx", type="primary")
        file_button("Web page", lambda: to_html(report), name, "html")


def note_changed_assumptions(campaign: Campaign, model: ScoringModel) -> None:
    """Warn if an assumption other than the currency differs from those of the campaign's plan."""
    current = without_copied_rate(model.assumptions, model.dataset.outcome_rate)
    planned = campaign.proposal.assumptions.replace(currency=current.currency)
    if planned != current:
        note = (
            f"The amounts are those that “{campaign.name}” was planned with. The settings on Value "
            f"differ: for those, choose “{_CURRENT_PLAN}” above."
        )
        st.info(escape_markdown(note), icon=":material/history:")


def show_summary(report: Report) -> None:
    """Show what both downloads open with: key figures, warnings, findings and a chart."""
    key_figures_with_notes(report.figures)
    show_warning_texts(report.warnings)
    left, right = st.columns([1, 1.3], gap="large")
    with left:
        for topic, finding in report.findings.items():
            st.markdown(f"**{topic}**  \n{escape_markdown(finding)}")
    with right:
        show_chart(report.sections[0].chart)
    topics = " · ".join(section.topic for section in report.sections)
    st.caption(
        f"Both files open with this summary, and name no customer. They go on with: {topics}."
    )
