"""What do I show my boss?"""

import streamlit as st

from churnlab.report.builder import build_report, campaigns_for_model
from churnlab.report.deck import to_pptx
from churnlab.report.html import to_html
from churnlab.text import unique_labels
from churnlab.ui import cache, parts, shell
from churnlab.ui.widgets import file_picker
from churnlab.ui.widgets.model_picker import pick_model

current, toolbar = shell.enter_with_dataset()
model = cache.model(pick_model(current, toolbar).chosen)
campaigns = {campaign.id: campaign for campaign in campaigns_for_model(model)}
chosen = None
if campaigns:
    names = unique_labels(
        {key: campaign.name for key, campaign in campaigns.items()} | {"": "The plan as it stands"}
    )
    chosen = toolbar.selectbox(
        "Campaign", names, format_func=names.get, label_visibility="collapsed", width=205
    )
campaign = campaigns.get(chosen or "")
table = (
    campaign.proposal.table_hash
    if campaign
    else file_picker.pick_file(model, toolbar, with_first=True)
)
report = build_report(cache.customers(model, table or current.id), campaign, cache.driver_effects)

left, right = st.columns([2.2, 1], vertical_alignment="center")
with left:
    parts.headline(report.headline)
with right, st.container(horizontal=True, horizontal_alignment="right"):
    name = f"{current.name} report"
    parts.file_button("PowerPoint", lambda: to_pptx(report), name, "pptx", type="primary")
    parts.file_button("Web page", lambda: to_html(report), name, "html")

if (
    campaign
    and campaign.proposal.assumptions.replace(currency=model.assumptions.currency)
    != model.assumptions
):
    frozen = f"The amounts are those that “{campaign.name}” was planned with. The settings on Value have changed since"
    st.info(
        parts.escape_markdown(f"{frozen}: for those, choose “The plan as it stands” above."),
        icon=":material/history:",
    )
parts.key_figures_with_notes(report.figures)
left, right = st.columns([1, 1.3], gap="large")
with left:
    for topic, text in report.findings.items():
        st.markdown(f"**{topic}**  \n{parts.escape_markdown(text)}")
with right:
    parts.show_chart(report.sections[0].chart)
topics = ", ".join(section.topic for section in report.sections)
st.caption(f"Both files open with this summary, and name no customer. They go on with: {topics}.")
