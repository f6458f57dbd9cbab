"""The Data page's account of a dataset: its answer, what was read, and what is in its columns."""

import streamlit as st

from churnlab.charts import data as charts
from churnlab.data.breakdown import distribution
from churnlab.data.dataset import Dataset
from churnlab.data.outcome import UNLABELLED
from churnlab.data.sample import SAMPLE_NAME
from churnlab.data.schema import Outcome
from churnlab.data.summary import about_built_outcome
from churnlab.text import counted, listed, percent, upper_first
from churnlab.ui import parts, rates, reading_form, stored, upload
from churnlab.workspace.records import StoredDataset


def answer(current: StoredDataset, dataset: Dataset) -> None:
    schema, outcome = dataset.schema, dataset.schema.outcome
    known = f"Recognised as {current.recognised_as}." if current.recognised_as else ""
    known = "These customers are simulated." if current.recognised_as == SAMPLE_NAME else known
    if outcome is None:
        question = "Which column says who left or bought?"
        title = (
            f"These {dataset.distinct_ids:,} rows can be segmented, but have no outcome"
            if schema.built_from
            else question
        )
        size = "" if schema.built_from else f"The file has {counted(current.rows, 'row')}."
        return parts.headline(title, f"{known} {size} {schema.no_outcome or ''}")
    positives, labelled = _counts(dataset)
    target = schema.column(outcome.column)
    if schema.built_from:
        days = f"{schema.outcome_days:.0f} days"
        did = f"waited {days} or more before their last order" if outcome.pause else f"bought nothing for {days}"
        return parts.headline(
            f"{positives:,} of {labelled:,} customers {did}", f"{known} {about_built_outcome(schema)}"
        )
    title = f"{positives:,} of {labelled:,} customers have {outcome.words.positive.lower()}"
    if dataset.distinct_ids < current.rows:
        title = f"{positives:,} of {labelled:,} rows have the outcome"
        known += f" The rows belong to {dataset.distinct_ids:,} customers; rates and test figures count rows."
    if true_rate := current.assumptions.true_rate:
        known += f" Its real {outcome.words.rate} is taken to be {percent(true_rate)}, which you can change on Value."
    blanks = " An empty cell there means no." * outcome.empty_is_no
    return parts.headline(title, f"{known} The outcome is {outcome.quoted} in {listed([target.label])}.{blanks}")


def figures(dataset: Dataset, outcome: Outcome) -> None:
    schema, (positives, labelled) = dataset.schema, _counts(dataset)
    by_period = bool(schema.outcome_days and not schema.built_from)
    sizes = [("Customers", f"{dataset.distinct_ids:,}", "The rows of the file. Rows that share an ID count once.")]
    if schema.built_from:
        sizes = [
            ("Customers to score", f"{dataset.distinct_ids:,}", "Everyone, as they are at the end of the files."),
            ("Customers to learn from", f"{labelled:,}", "Those with an earlier state whose outcome is known."),
        ]
    parts.figures(
        *sizes,
        (upper_first(outcome.words.people), f"{positives:,}", "The rows that have the outcome."),
        (
            upper_first(outcome.words.rate) + " a period" * by_period,
            percent(positives / labelled),
            "Among the rows with a known outcome.",
        ),
        (
            "Columns used",
            f"{len(schema.features + schema.order_columns):,} of {len(schema.columns) - 1:,}",
            "Besides the outcome.",
        ),
    )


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
        if origin is None or current.recognised_as == SAMPLE_NAME:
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
    if origin and (purchases := origin.purchases):
        left, right = st.columns(2)
        with left.container(border=True, height="stretch"):
            if changed := reading_form.log_form(current.id, origin.reading, purchases):
                upload.reread(current, changed)
        if purchases.gaps and purchases.used.window:
            with right:
                parts.show(charts.purchase_gaps(purchases.gaps, purchases.used.window, current.name))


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
    source = f"{current.name} · all {len(values):,} {'customers, as they are now' if schema.period else 'rows'}"
    left, right = st.columns(2)
    with left:
        parts.show(charts.spread(distribution(values), values, schema.column(name), source))
    if schema.outcome:
        with right:
            rates.by_column(dataset, name, current.name)


def _counts(dataset: Dataset) -> tuple[int, int]:
    return int((dataset.labels == 1).sum()), int((dataset.labels != UNLABELLED).sum())
