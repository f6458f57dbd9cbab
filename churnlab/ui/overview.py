"""The Data page's account of a dataset: its answer, what was read, and what is in its columns."""

import streamlit as st

from churnlab.charts import data as charts
from churnlab.charts.timeline import timeline
from churnlab.data.breakdown import distribution
from churnlab.data.dataset import Dataset
from churnlab.data.sample import DATED_SAMPLE_ID, SAMPLE_NAME
from churnlab.data.schema import Role
from churnlab.text import counted, listed, percent
from churnlab.ui import parts, rates, reading_form, stored, upload
from churnlab.workflows.windows import window_of
from churnlab.workspace.records import StoredDataset


def answer(current: StoredDataset, dataset: Dataset) -> None:
    schema = dataset.schema
    known = f"Recognised as {current.recognised_as}." if current.recognised_as else ""
    if _is_sample(current):
        known = "These customers are simulated."
    if schema.outcome is None and dataset.source.built:
        title = f"These {dataset.distinct_ids:,} rows can be segmented, but have no outcome"
        return parts.headline(title, f"{known} {schema.no_outcome}")
    if schema.outcome is None:
        size = f"The file has {counted(current.rows, 'row')}."
        return parts.headline("Which column says who left or bought?", f"{known} {size} {schema.no_outcome or ''}")
    title, detail = dataset.source.headline(dataset)
    if current.assumptions.true_rate:
        detail += f" Rates here are at your real {schema.outcome.words.rate}, which you can change on Value."
    return parts.headline(title, f"{known} {detail}")


def figures(current: StoredDataset, dataset: Dataset) -> None:
    schema = dataset.schema
    *counts, rate = dataset.source.key_figures(dataset)
    window = window_of(schema, current.assumptions)
    label, value, help_text = rate
    if window:
        label += f" in {window.length}"
    if true_rate := current.assumptions.true_rate:
        value = percent(true_rate)
        help_text = "The real rate. The file holds another share."
    columns = [column for column in schema.shown if column.role is not Role.TARGET]
    used = ("Columns used", f"{len(schema.in_use):,} of {len(columns):,}", "Besides the outcome.")
    parts.figures(*counts, (label, value, help_text), used)


def _is_sample(current: StoredDataset) -> bool:
    names = [column.name for column in current.roles.columns]
    return current.recognised_as == SAMPLE_NAME or DATED_SAMPLE_ID in names


def what_was_read(current: StoredDataset) -> None:
    origin = current.origin
    alike: dict[str, list[str]] = {}
    for file in origin.files if origin else ():
        alike.setdefault(file.description, []).append(file.name)
    lines = [f"{listed(names)}: {description}." for description, names in alike.items()]
    lines += ["Numbers have a decimal comma."] * (current.decimal == ",")
    lines += [*current.notes, *stored.row_notes(current.id, current.roles)]
    lines += [
        f"In {listed([c.label])}: {c.reason.rpartition('; ')[2]}."
        for c in current.roles.features
        if "read as empty" in c.reason
    ][:5]
    if not lines:
        return
    with st.container(border=True, key="what-was-read"):
        st.markdown("**What was read**\n" + "\n".join(f"- {parts.md(line)}" for line in lines))
        if origin is None or _is_sample(current):
            return
        with st.expander("Read it another way, or add files to it", type="compact"):
            if changed := reading_form.file_form(current.id, origin.reading, origin):
                upload.reread(current, changed)
            upload.uploader("Files that belong with these, such as outcomes, a test file or a catalogue", current)
            row = st.container(horizontal=True)
            for number, name in enumerate(origin.uploads if len(origin.uploads) > 1 else ()):
                if row.button(
                    parts.md(f"Take out {name}"),
                    f"without-{current.id}-{number}",
                    type="tertiary",
                    icon=":material/close:",
                ):
                    upload.reread(current, origin.reading, number)


def log(current: StoredDataset) -> None:
    origin = current.origin
    if origin and origin.aisles:
        parts.show(charts.top_aisles(origin.aisles, current.name))
    if origin is None or not (origin.purchases or origin.subscriptions or origin.tenure):
        return
    left, right = st.columns(2)
    with left.container(border=True, height="stretch"):
        if changed := reading_form.time_form(current.id, origin):
            upload.reread(current, changed)
    with right:
        if origin.timeline:
            parts.show(timeline(origin.timeline, current.name))
        if (log := origin.purchases) and log.gaps and log.used.window:
            parts.show(charts.purchase_gaps(log.gaps, log.used.window, current.name))


def empty_cells(current: StoredDataset, dataset: Dataset) -> None:
    shares, rows = stored.missing(current.id, current.roles), len(dataset.current_rows)
    if shares.empty:
        st.markdown("No column in use has an empty cell.")
        return
    labelled = shares.rename({column.name: column.label for column in current.roles.columns})
    parts.show(charts.empty_cells(labelled, rows, f"{current.name} · {counted(rows, 'row')}"))
    st.caption("No row is dropped for that. Models get a typical value, and are told that the cell was empty.")


def one_column(current: StoredDataset, dataset: Dataset) -> None:
    schema = dataset.schema
    first = stored.most_telling_column(current.id, schema) if schema.outcome else schema.features[0].name
    with st.columns(2)[0]:
        name = rates.pick_column("Look at one column", schema.features, first)
    values = dataset.features[name].iloc[dataset.current_rows]
    source = (
        f"{current.name} · all {len(values):,} {'customers, as they are now' if len(values) < dataset.rows else 'rows'}"
    )
    left, right = st.columns(2)
    with left:
        parts.show(charts.spread(distribution(values), values, schema.column(name), source))
    if schema.outcome:
        with right:
            rates.by_column(dataset, name, current, current.assumptions.true_rate)
