"""The effect's intervals and power, against a published example and simulated tests."""

import numpy as np
import pytest

from churnlab.campaigns.readouts.effect import compare_arms, detectable_effect, with_profit
from churnlab.value.profit import OfferTerms


def arms(contact_events, contacts, control_events, controls):
    """The labels, and who is a control, for two arms with these counts."""
    labels = np.r_[np.arange(contacts) < contact_events, np.arange(controls) < control_events]
    is_control = np.arange(contacts + controls) >= contacts
    return labels.astype(int), is_control


def test_newcombes_own_example():
    effect = compare_arms(*arms(56, 70, 48, 80), is_loss=False)
    assert effect.difference.low == pytest.approx(0.0524, abs=1e-4)
    assert effect.difference.high == pytest.approx(0.3339, abs=1e-4)
    assert effect.verdict == "it worked"
    assert effect.incremental_customers.value == pytest.approx(14)
    assert compare_arms(*arms(56, 70, 48, 80), is_loss=True).verdict == "it backfired"
    assert compare_arms(*arms(0, 70, 0, 80), is_loss=True).verdict == "too early to tell"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("contacts", "controls", "rate", "is_loss"),
    [(800, 200, 0.4, True), (80, 20, 0.4, True), (2000, 500, 0.03, False)],
)
def test_intervals_cover_a_simulated_truth_95_times_in_100(contacts, controls, rate, is_loss):
    rng = np.random.default_rng(0)
    count = contacts + controls
    probability = rng.beta(4, 4 * (1 - rate) / rate, count)
    values = rng.gamma(3, 300, count)
    terms = OfferTerms(contact_cost=2, offer_cost=40, acceptance=0.3, loss=is_loss)
    change = 0.3 * probability * (-1 if is_loss else 1)
    needless_offer = 1 - probability if is_loss else probability
    true_profit = contacts * np.mean(0.3 * probability * (values - 40) - needless_offer * 40 - 2)

    covers_difference = []
    covers_profit = []
    for _ in range(1000):
        is_control = rng.permutation(count) < controls
        chance = np.where(is_control, probability, probability + change)
        labels = (rng.random(count) < chance).astype(int)
        effect = compare_arms(labels, is_control, is_loss)
        effect = with_profit(effect, labels, is_control, values, terms, probability)
        covers_difference.append(effect.difference.low <= change.mean() <= effect.difference.high)
        covers_profit.append(effect.profit.low <= true_profit <= effect.profit.high)
    assert np.mean(covers_difference) == pytest.approx(0.95, abs=0.025)
    assert np.mean(covers_profit) == pytest.approx(0.95, abs=0.025)


@pytest.mark.slow
def test_the_detectable_effect_is_found_four_times_in_five():
    rng = np.random.default_rng(0)
    size = detectable_effect(0.45, 1600, 400)
    contact_draws = rng.binomial(1600, 0.45 - size, 500)
    control_draws = rng.binomial(400, 0.45, 500)
    verdicts = [
        compare_arms(*arms(contact_events, 1600, control_events, 400), is_loss=True).verdict
        for contact_events, control_events in zip(contact_draws, control_draws, strict=True)
    ]
    assert verdicts.count("it worked") / 500 == pytest.approx(0.8, abs=0.05)
