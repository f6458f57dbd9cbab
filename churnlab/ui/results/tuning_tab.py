"""The Tuning tab: how the search went, and what the chosen model is made of."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from churnlab.charts.models.tuning import plot_learning_curve, plot_trials
from churnlab.data.schema import Schema
from churnlab.models.catalogue import LEARNERS
from churnlab.models.ensemble import EnsembleMember
from churnlab.models.features.combinations import Combination
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import format_setting
from churnlab.text import format_count, format_duration
from churnlab.ui.widgets.charts import show_side_by_side
from churnlab.ui.widgets.model_picker import LeaderboardView
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.leaderboard import LeaderboardEntry
from churnlab.workspace.records.runs import TrainRun

_MAX_NAMED_COMBINATIONS = 6
_OPERATION_WORDS = {"difference": "minus", "sum": "plus", "ratio": "divided by", "product": "times"}


def show(leaderboard: LeaderboardView) -> None:
    """Show the trials, the learning curve, the ensemble's members, and any failed candidates."""
    run = leaderboard.chosen.run
    report = leaderboard.chosen.report
    run_caption = f"{leaderboard.development_caption(with_model=False)} · run “{run.name}”"
    charts = [plot_trials(run.trials, run_caption)]
    if report.curve:
        charts.append(plot_learning_curve(report.curve, leaderboard.development_caption()))
    show_side_by_side(*charts)
    members = pd.DataFrame([_member_row(member) for member in report.members])
    st.table(members, hide_index=True, border="horizontal", alt="What the model is made of")
    if report.combinations:
        st.caption(escape_markdown(_describe_combinations(report.combinations, run.request.roles)))
    st.caption(_describe_run(leaderboard.chosen))
    if run.failures:
        first_failure = run.failures[0]
        learner = LEARNERS[first_failure.candidate.learner]
        count = format_count(len(run.failures), "candidate")
        warning = f"{count} failed. The first was {learner.label}: {first_failure.message}"
        st.warning(escape_markdown(warning))


def _member_row(member: EnsembleMember) -> dict[str, str]:
    learner = LEARNERS[member.candidate.learner]
    settings = member.candidate.settings
    descriptions = []
    if member.steps and learner.step_name:
        descriptions.append(format_count(member.steps, learner.step_name.lower()))
    for dimension in learner.space:
        if dimension.name in settings:
            value = format_setting(settings[dimension.name])
            descriptions.append(f"{dimension.label.lower()} {value}")
    return {
        "Part of this model": learner.label,
        "Weight": f"{member.weight:.0%}",
        "Settings": ", ".join(descriptions),
    }


def _describe_combinations(combinations: Sequence[Combination], schema: Schema) -> str:
    """Name the columns that the search has made of the file's own."""
    names = []
    for combination in combinations[:_MAX_NAMED_COMBINATIONS]:
        labels = [f"“{schema.column(name).label}”" for name in combination.columns]
        if combination.operation == "values":
            names.append(f"the exact value of {' with '.join(labels)}")
        else:
            names.append(f" {_OPERATION_WORDS[combination.operation]} ".join(labels))
    if len(combinations) > len(names):
        names.append(f"and {len(combinations) - len(names)} more")
    return f"Its trees also read these combinations of your columns: {'; '.join(names)}."


def _describe_search(run: TrainRun) -> str:
    model = run.request.catalogue_entry
    portfolio = [(member.learner, member.settings) for member in model.portfolio]
    tried = [(trial.candidate.learner, trial.candidate.settings) for trial in run.trials]
    if all(candidate in portfolio for candidate in tried):
        return "Auto's standard candidates"
    return OPTIMIZERS[model.optimizer].label if model.learner.space else "No search"


def _describe_run(entry: LeaderboardEntry) -> str:
    """Say how the run searched, how long it took, and from which rows its fits learned."""
    run = entry.run
    report = entry.report
    verb = "was stopped after" if run.stopped else "took"
    candidates = format_count(len(run.trials), "candidate")
    sentences = [
        f"{_describe_search(run)}, seed {run.request.seed}.",
        f"The run {verb} {format_duration(run.seconds)} and {candidates}.",
    ]
    if report.sample_rows:
        sentences.append(
            f"Each fit of the search learned from a sample of {report.sample_rows:,} rows."
        )
        rows = "a sample of all labelled rows" if report.refitted else "such a sample"
    else:
        rows = "all labelled rows" if report.refitted else "the development rows"
    sentences.append(f"Each customer is scored by a fit on {rows}, with that customer left out.")
    return " ".join(sentences)
