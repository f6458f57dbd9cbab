"""The tabs of the Results page."""

import pandas as pd
import streamlit as st

from churnlab.charts import style
from churnlab.charts.models import comparison, performance, selection, tuning
from churnlab.evaluation.metrics import METRICS, ConfusionMatrix, per_class_metrics
from churnlab.models.catalogue import LEARNERS
from churnlab.models.ensemble import EnsembleMember
from churnlab.models.features.selection import SelectionRecipe
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import format_setting
from churnlab.text import format_count, format_duration, format_percent
from churnlab.ui import cache, parts
from churnlab.ui.widgets import column_rates
from churnlab.ui.widgets.model_picker import LeaderboardView

_PARETO_VIEWS = {
    "Accuracy against loss": ("accuracy", "log_loss"),
    "AUC against time": ("seconds", "roc_auc"),
    "Loss against time": ("seconds", "log_loss"),
}
_MOST_CURVES = 6


def formatted(name: str, value: float) -> str:
    return format_percent(value) if METRICS[name].is_share else f"{value:.3f}"


def confusion(board: LeaderboardView) -> None:
    rows, words, chosen = (
        cache.test_rows(board.chosen),
        board.outcome.words,
        board.chosen.report.assessment.threshold,
    )
    left, right = st.columns(2)
    with right:
        label = f"Flag a customer from this {words.chance} (threshold)"
        key = f"threshold-{board.chosen.id}"
        threshold = round(
            st.slider(label, 0.1, 99.9, chosen * 100, 0.1, "%.1f%%", key, persist_state="session")
            / 100,
            3,
        )
        st.caption(
            f"The default, {format_percent(chosen)}, gave the best F1 on the development rows. "
            f"Lower it to find more {words.people}, with more false alarms."
        )
        counts = ConfusionMatrix.from_predictions(rows.labels, rows.probability, threshold)
        scores = counts.metrics()
        for names in (
            ("accuracy", "majority_accuracy"),
            ("balanced_accuracy", "specificity", "mcc"),
        ):
            parts.key_figures(
                *((METRICS[n].label, formatted(n, scores[n]), METRICS[n].help) for n in names)
            )
        classes = zip(
            (words.positive, words.negative, "Average", "Weighted average"),
            per_class_metrics(counts),
            strict=True,
        )
        cells = [
            (
                name,
                format_percent(c.precision),
                format_percent(c.recall),
                f"{c.f1:.3f}",
                f"{c.customers:,}",
            )
            for name, c in classes
        ]
        config = {
            METRICS[n].label: st.column_config.TextColumn(help=METRICS[n].help)
            for n in ("precision", "recall", "f1")
        }
        table = pd.DataFrame(cells, columns=["Class", *config, "Customers"])
        st.dataframe(
            table,
            hide_index=True,
            column_config=config,
            row_height=28,
            alt="Metrics for each class",
        )
    with left:
        parts.show_chart(
            performance.plot_confusion_matrix(counts, threshold, board.outcome, board.source())
        )


def curves(board: LeaderboardView) -> None:
    others = {entry.name: entry for entry in board.entries if entry is not board.chosen}
    charts = st.container()
    picked = st.multiselect(
        "Compare with", others, list(others)[: _MOST_CURVES - 1], max_selections=_MOST_CURVES
    )
    models = [
        board.contender(entry) for entry in (board.chosen, *(others[name] for name in picked))
    ]
    with charts:
        source = board.source(model=False)
        parts.show_side_by_side(
            comparison.plot_roc_curves(models, board.outcome, source),
            comparison.plot_precision_recall(models, board.outcome, source),
        )


def lift(board: LeaderboardView) -> None:
    arguments = (
        cache.test_rows(board.chosen),
        board.outcome,
        board.colour(board.chosen),
        board.source(),
    )
    parts.show_side_by_side(
        performance.plot_lift(*arguments), performance.plot_calibration(*arguments)
    )


def drivers(board: LeaderboardView) -> None:
    found, dataset = board.chosen.report.drivers, cache.dataset_of(board.chosen.run)
    left, right = st.columns(2)
    with left:
        parts.show_chart(
            performance.plot_permutation_importance(
                found, dataset.schema, board.colour(board.chosen), board.source(test=False)
            )
        )
    with right:
        used = [dataset.schema.column(driver.column) for driver in found if driver.column]
        name = column_rates.pick_column(
            f"{board.outcome.words.rate.capitalize()} by", used, used[0].name
        )
        column_rates.by_column(dataset, name, board.dataset)
    st.caption(
        "These are associations, not causes. Columns that say the same thing share their importance."
    )


def columns(board: LeaderboardView) -> None:
    run, charts = board.chosen.run, st.container()
    fits = range(1, len(run.selections) + 1)
    recipe = run.request.catalogue_entry.selection or run.request.selection or SelectionRecipe()
    fit = st.segmented_control("The search of which fit?", fits, default=1, required=True)
    st.caption(
        "A model is four fits, and each chose its columns from its own training rows, so the test stays fair. "
        f"Archimedes search weighs error against the share of columns, {recipe.alpha / (1 - recipe.alpha):.0f} to 1. "
        "The AUC on the right guided that search and is optimistic; the model's own is at the top of the page."
    )
    source = f"{board.dataset.name} · {run.name} · development rows"
    with charts:
        parts.show_side_by_side(
            selection.plot_kept_columns(run.selections, run.request.roles, source),
            selection.plot_subset_front(
                run.selections[fit - 1], f"{source} · fit {fit} of {len(fits)}"
            ),
        )


def pareto(board: LeaderboardView) -> None:
    left, right = st.columns([4, 1])
    over = right.radio(
        "Compare", ["Models", "This run's candidates"], key="pareto-over", persist_state="session"
    )
    view = right.radio("Axes", _PARETO_VIEWS, key="pareto-axes", persist_state="session")
    right.caption(
        "A ringed point is on the front: nothing else beats it on one axis without losing on the other."
    )
    if over == "Models":
        points, noun = _model_points(board), "model"
    else:
        points, noun = _trial_points(board), "candidate"
    source = board.source(model=False, test=False) + (
        f" · run “{board.chosen.run.name}”" if noun == "candidate" else ""
    )
    with left:
        parts.show_chart(
            comparison.plot_pareto_front(pd.DataFrame(points), *_PARETO_VIEWS[view], noun, source)
        )


def _model_points(board: LeaderboardView) -> list[dict[str, object]]:
    return [
        {
            **entry.report.assessment.validation,
            "accuracy": entry.report.assessment.plain_accuracy,
            "seconds": entry.report.seconds,
            "name": entry.name,
            "series": entry.name,
            "colour": board.colour(entry),
        }
        for entry in board.entries
    ]


def _trial_points(board: LeaderboardView) -> list[dict[str, object]]:
    return [
        {
            **trial.model_dump(include=set(comparison.PARETO_AXES)),
            "name": f"Candidate {number}",
            "series": LEARNERS[trial.candidate.learner].label,
            "colour": style.MODEL_COLOURS.get(trial.candidate.learner, board.colour(board.chosen)),
        }
        for number, trial in enumerate(board.chosen.run.trials, start=1)
        if not trial.was_pruned
    ]


def metrics(board: LeaderboardView) -> None:
    judged = board.chosen.report.assessment
    rows = [
        (
            metric.label,
            *(
                formatted(name, scores[name])
                for scores in (judged.training, judged.validation, judged.test)
            ),
            " to ".join(formatted(name, end) for end in judged.intervals[name]),
            metric.help,
        )
        for name, metric in METRICS.items()
    ]
    table = pd.DataFrame(
        rows,
        columns=["Metric", "Training", "Validation", "Test", "Test, 95% interval", "What it means"],
    )
    st.table(
        table,
        hide_index=True,
        border="horizontal",
        alt="Every metric on training, validation and test rows",
    )
    st.caption(
        f"Flags use the default threshold, {format_percent(judged.threshold)}. Training rows were seen while learning, so a "
        "score far above the test's means that the model has memorised them. Report the test figures."
    )
    parts.table_button("Table", lambda: table, "metrics", type="tertiary")


def search(board: LeaderboardView) -> None:
    run, report = board.chosen.run, board.chosen.report
    source = board.source(test=False)
    charts = [
        tuning.plot_trials(
            run.trials, f"{board.source(model=False, test=False)} · run “{run.name}”"
        )
    ]
    parts.show_side_by_side(
        *charts, *([tuning.plot_learning_curve(report.curve, source)] if report.curve else [])
    )
    table = pd.DataFrame(
        map(_member_row, report.members), columns=["Part of this model", "Weight", "Settings"]
    )
    st.table(table, hide_index=True, border="horizontal", alt="What the model is made of")
    entry = run.request.catalogue_entry
    ending = "was stopped after" if run.stopped else "took"
    learned = "all labelled rows" if report.refitted else "the development rows"
    if report.sampled:
        learned = "up to three times as many" if report.refitted else "such a sample"
    sampled = (
        f"Each fit of the search learned from a sample of {report.sampled:,} rows. "
        if report.sampled
        else ""
    )
    searched = OPTIMIZERS[entry.optimizer].label if entry.learner.space else "No search"
    st.caption(
        f"{searched}, seed {run.request.seed}. The run {ending} "
        f"{format_duration(run.seconds)} and {format_count(len(run.trials), 'candidate')}. {sampled}"
        f"Each customer is scored by a fit on {learned}, with that customer left out."
    )
    if run.failures:
        first = run.failures[0]
        count, label = (
            format_count(len(run.failures), "candidate"),
            LEARNERS[first.candidate.learner].label,
        )
        st.warning(parts.escape_markdown(f"{count} failed. The first was {label}: {first.message}"))


def _member_row(member: EnsembleMember) -> tuple[str, str, str]:
    learner = LEARNERS[member.candidate.learner]
    chosen = member.candidate.settings
    settings = [
        f"{axis.label.lower()} {format_setting(chosen[axis.name])}"
        for axis in learner.space
        if axis.name in chosen
    ]
    steps = (
        [format_count(member.steps, learner.step_name.lower())]
        if member.steps and learner.step_name
        else []
    )
    return learner.label, f"{member.weight:.0%}", ", ".join(steps + settings)
