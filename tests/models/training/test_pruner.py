"""The pruner's margins, on losses that are written out by hand."""

from types import SimpleNamespace

import pytest

from churnlab.models.catalogue import MODELS
from churnlab.models.training.pruner import Pruner, TrialPruned, allows_pruning


def fit_with_losses(losses):
    return SimpleNamespace(losses_=losses, best_steps_=len(losses))


LEADER = [fit_with_losses([1.0] * 12)] * 4


@pytest.mark.parametrize(("epochs", "margin"), [(3, 1.1), (6, 1.02), (12, 1.01)])
def test_the_margin_narrows_as_training_goes_on(epochs, margin):
    Pruner(LEADER).check_epoch([margin - 0.001] * epochs)
    Pruner(LEADER).check_epoch([margin + 0.001] * (epochs - 1))
    with pytest.raises(TrialPruned) as pruned:
        Pruner(LEADER).check_epoch([margin + 0.001] * epochs)
    assert pruned.value.loss_ratio == pytest.approx(margin + 0.001)


def test_the_first_two_folds_are_compared_together():
    pruner = Pruner(LEADER)
    pruner.check_fold(0, fit_with_losses([1.1]))
    with pytest.raises(TrialPruned) as pruned:
        pruner.check_fold(1, fit_with_losses([0.92]))
    assert pruned.value.loss_ratio == pytest.approx(1.01)


def test_only_networks_outside_a_blend_are_pruned():
    assert [name for name in ("auto", "lightgbm", "ann") if allows_pruning(MODELS[name])] == ["ann"]
