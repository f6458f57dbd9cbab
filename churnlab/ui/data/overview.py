"""The Data page's account of a dataset: its answer, what was read, and what is in its columns."""

import streamlit as st

from churnlab.charts.data import overview as charts
from churnlab.charts.data.timeline import plot_timeline
from churnlab.data.breakdown import value_distribution
from churnlab.data.dataset import Dataset
from churnlab.data.schema import Role
from churnlab.data.simulated import DATED_SAMPLE_ID, SAMPLE_NAME
from churnlab.text import format_count, format_percent, quote_names
from churnlab.ui import cache, parts
from churnlab.ui.data import dataset_upload, read_options
from churnlab.ui.widgets import column_rates
from churnlab.value.outcome_window import window_of
from churnlab.workspace.records.datasets import StoredDataset


def answer(current: StoredDataset, dataset: Dataset) -> None:
    schema = dataset.schema
    known = f"Recognised as {current.recognised_as}." if current.recognised_as else ""
    if _is_sample(current):
        known = "These customers are simulated."
    if schema.outcome is None and dataset.source.is_built:
        title = f"These {dataset.customer_count:,} rows can be segmented, but have no outcome"
        return parts.headline(title, f"{known} {schema.no_outcome}")
    if schema.outcome is None:
        size = f"The file has {format_count(current.rows, 'row')}."
        return parts.headline(
            "Which column says who left or bought?", f"{known} {size} {schema.no_outcome or ''}"
        )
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
        label += f" in {window.length_text}"
    if true_rate := current.assumptions.true_rate:
        value = format_percent(true_rate)
        help_text = "The real rate. The file holds another share."
    columns = [column for column in schema.shown_columns if column.role is not Role.TARGET]
    used = (
        "Columns used",
        f"{len(schema.columns_in_use):,} of {len(columns):,}",
        "Besides the outcome.",
    )
    parts.key_figures(*counts, (label, value, help_text), used)


def _is_sample(current: StoredDataset) -> bool:
    names = [column.name for column in current.roles.columns]
    return current.recognised_as == SAMPLE_NAME or DATED_SAMPLE_ID in names


def what_was_read(current: StoredDataset) -> None:
    origin = current.origin
    alike: dict[str, list[str]] = {}
    for file in origin.files if origin else ():
        alike.setdefault(file.description, []).append(file.name)
    lines = [f"{quote_names(names)}: {description}." for description, names in alike.items()]
    lines += ["Numbers have a decimal comma."] * (current.decimal == ",")
    lines += [*current.notes, *cache.row_notes(current.id, current.roles)]
    lines += [
        f"In {quote_names([c.label])}: {c.reason.rpartition('; ')[2]}."
        for c in current.roles.features
        if "read as empty" in c.reason
    ][:5]
    if not lines:
        return
    with st.container(border=True, key="what-was-read"):
        st.markdown(
            "**What was read**\n" + "\n".join(f"- {parts.escape_markdown(line)}" for line in lines)
        )
        if origin is None or _is_sample(current):
            return
        with st.expander("Read it another way, or add files to it", type="compact"):
            if changed := read_options.file_form(current.id, origin.reading, origin):
                dataset_upload.reread(current, changed)
            dataset_upload.uploader(
                "Files that belong with these, such as outcomes, a test file or a catalogue",
                current,
            )
            row = st.container(horizontal=True)
            for number, name in enumerate(origin.uploads if len(origin.uploads) > 1 else ()):
                if row.button(
                    parts.escape_markdown(f"Take out {name}"),
                    f"without-{current.id}-{number}",
                    type="tertiary",
                    icon=":material/close:",
                ):
                    dataset_upload.reread(current, origin.reading, number)


def log(current: StoredDataset) -> None:
    origin = current.origin
    if origin and origin.aisles:
        parts.show_chart(charts.plot_top_aisles(origin.aisles, current.name))
    if origin is None or not (origin.purchases or origin.subscriptions or origin.tenure):
        return
    left, right = st.columns(2)
    with left.container(border=True, height="stretch"):
        if changed := read_options.time_form(current.id, origin):
            dataset_upload.reread(current, changed)
    with right:
        if origin.timeline:
            parts.show_chart(plot_timeline(origin.timeline, current.name))
        if (log := origin.purchases) and log.gaps and log.used.window:
            parts.show_chart(charts.plot_purchase_gaps(log.gaps, log.used.window, current.name))


def empty_cells(current: StoredDataset, dataset: Dataset) -> None:
    shares, rows = cache.missing(current.id, current.roles), len(dataset.current_rows)
    if shares.empty:
        st.markdown("No column in use has an empty cell.")
        return
    labelled = shares.rename({column.name: column.label for column in current.roles.columns})
    parts.show_chart(
        charts.plot_empty_cells(labelled, rows, f"{current.name} · {format_count(rows, 'row')}")
    )
    st.caption(
        "No row is dropped for that. Models get a typical value, and are told that the cell was empty."
    )


def one_column(current: StoredDataset, dataset: Dataset) -> None:
    schema = dataset.schema
    first = (
        cache.most_telling_column(current.id, schema) if schema.outcome else schema.features[0].name
    )
    with st.columns(2)[0]:
        name = column_rates.pick_column("Look at one column", schema.features, first)
    values = dataset.features[name].iloc[dataset.current_rows]
    source = f"{current.name} · all {len(values):,} {'customers, as they are now' if len(values) < dataset.row_count else 'rows'}"
    left, right = st.columns(2)
    with left:
        parts.show_chart(
            charts.plot_distribution(
                value_distribution(values), values, schema.column(name), source
            )
        )
    if schema.outcome:
        with right:
            column_rates.by_column(dataset, name, current, current.assumptions.true_rate)
