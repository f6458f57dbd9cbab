"""The names beside the points of a Pareto front. A browser test checks that they stay apart."""

import numpy as np
import pytest

from churnlab.charts.models.comparison import plot_pareto_front
from tests.charts.gallery import pareto_points


def named_places(points, x_metric="accuracy"):
    chart = plot_pareto_front(points, x_metric, "log_loss", "model", "Simulated")
    return {note.text: (note.x, note.y) for note in chart.figure.layout.annotations}


def test_every_model_is_named_at_its_point():
    points = pareto_points(["Auto", "A<b>", "Baseline"], [0.8, 0.7, 0.6], [0.5, 0.4, 0.6])
    expected = {"Auto": (0.8, 0.5), "A&lt;b&gt;": (0.7, 0.4), "Baseline": (0.6, 0.6)}
    assert named_places(points) == expected


def test_a_name_on_a_log_axis_is_placed_by_its_power_of_ten():
    points = pareto_points(["Quick", "Slow"], 0.8, [0.5, 0.4]).assign(seconds=[0.1, 100])
    assert named_places(points, "seconds") == {"Quick": (-1, 0.5), "Slow": (2, 0.4)}


@pytest.mark.parametrize("spread", [0, 1e-4, 0.05])
def test_twelve_models_are_all_named_however_close_they_lie(spread):
    names = [f"Neural network {number}" for number in range(12)]
    accuracy, log_loss = np.random.default_rng(0).normal(0.6, spread, (2, 12))
    assert set(named_places(pareto_points(names, accuracy, log_loss))) == set(names)


def test_of_the_candidates_only_those_on_the_front_are_named():
    names = ["Candidate 1", "Candidate 2", "Candidate 3"]
    points = pareto_points(names, [0.8, 0.7, 0.6], [0.5, 0.4, 0.6]).assign(series="XGBoost")
    assert set(named_places(points)) == {"Candidate 1", "Candidate 2"}
