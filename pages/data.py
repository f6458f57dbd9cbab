"""The Data page: is my file understood?"""

import streamlit as st

from churnlab.ui import cache, shell
from churnlab.ui.data import (
    columns,
    dataset_upload,
    excluded_columns,
    newer_export,
    other_reading,
    outcome_form,
    overview,
    related_tables,
    values,
    what_was_read,
)
from churnlab.ui.widgets.errors import warn_of_damage
from churnlab.ui.widgets.jobs.submit import prepare_for_analysis

# The Analyse button switches to another page, which a self-refreshing status line would break.
stored, toolbar = shell.enter(live_status=False)
prepare_for_analysis(stored)
warn_of_damage()
with st.container():
    dataset_upload.show_waiting_upload()
if stored is None:
    overview.show_welcome()
    st.stop()

schema = stored.roles
dataset = cache.dataset(stored.id, schema)
with toolbar:
    overview.rename_or_delete_dataset(stored)
    dataset_upload.sample_buttons()

left, right = st.columns([2.1, 1], gap="large")
with right:
    dataset_upload.uploader("Start another dataset")
    dataset_upload.database_button()
with left:
    overview.show_headline(stored, dataset)
    newer_export.offer_to_join(stored, dataset)
    overview.analyse_button(stored, dataset)

if schema.outcome:
    overview.show_key_figures(stored, dataset)
# Where churnlab works out the rows, as from a purchase log, it also works out the outcome.
if not dataset.source.is_built:
    outcome_place = st.expander("Change the outcome") if schema.outcome else st.container()
    with outcome_place:
        outcome_form.show(stored, dataset.table)
related_tables.show_question(stored)
related_tables.show(stored)
what_was_read.show_reading_notes(stored)
other_reading.show_notice(stored)
what_was_read.show_time_settings(stored)
excluded_columns.show(stored, dataset.table)

if schema.features:
    values.show(stored, dataset)
    columns.show_one_column(stored, dataset)
st.markdown("**Columns** &ensp; :gray[Double-click a role to change it.]")
columns.roles_editor(stored, dataset)

st.markdown("**Missing values**")
columns.show_empty_cells(stored, dataset)

st.markdown("**First rows**")
columns.show_first_rows(dataset)
