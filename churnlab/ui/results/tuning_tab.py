"""The Tuning tab: how the search went, and what the chosen model is made of."""

import pandas as pd
import streamlit as st

from churnlab.charts.models.tuning import plot_learning_curve, plot_trials
from churnlab.models.catalogue import LEARNERS
from churnlab.models.ensemble import EnsembleMember
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import format_setting
from churnlab.text import format_count, format_duration
from churnlab.ui.widgets.charts import show_side_by_side
from churnlab.ui.widgets.model_picker import LeaderboardView
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.leaderboard import LeaderboardEntry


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


def _describe_run(entry: LeaderboardEntry) -> str:
    """Say how the run searched, how long it took, and from which rows its fits learned."""
    run = entry.run
    report = entry.report
    model = run.request.catalogue_entry
    search = OPTIMIZERS[model.optimizer].label if model.learner.space else "No search"
    verb = "was stopped after" if run.stopped else "took"
    candidates = format_count(len(run.trials), "candidate")
    sentences = [
        f"{search}, seed {run.request.seed}.",
        f"The run {verb} {format_duration(run.seconds)} and {candidates}.",
    ]
    if report.sample_rows:
        sentences.append(
            f"Each fit of the search learned from a sample of {report.sample_rows:,} rows."
        )
        rows = "up to three times as many" if report.refitted else "such a sample"
    else:
        rows = "all labelled rows" if report.refitted else "the development rows"
    sentences.append(f"Each customer is scored by a fit on {rows}, with that customer left out.")
    return " ".join(sentences)
