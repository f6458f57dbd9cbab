import numpy as np
import pytest

from churnlab.campaigns.readouts.effect import compare_arms, detectable_effect, with_profit
from churnlab.value.profit import OfferTerms


def arms(events, customers, control_events, controls):
    labels = np.r_[np.arange(customers) < events, np.arange(controls) < control_events].astype(int)
    return labels, np.arange(customers + controls) >= customers


def test_newcombes_own_example():
    found = compare_arms(*arms(56, 70, 48, 80), loss=False)
    assert (found.difference.low, found.difference.high) == pytest.approx(
        (0.0524, 0.3339), abs=1e-4
    )
    assert (found.verdict, found.incremental_customers.value) == ("it worked", pytest.approx(14))
    assert compare_arms(*arms(56, 70, 48, 80), loss=True).verdict == "it backfired"
    assert compare_arms(*arms(0, 70, 0, 80), loss=True).verdict == "too early to tell"


@pytest.mark.parametrize(
    ("contacts", "controls", "rate", "loss"),
    [(800, 200, 0.4, True), (80, 20, 0.4, True), (2000, 500, 0.03, False)],
)
def test_intervals_cover_a_simulated_truth_95_times_in_100(contacts, controls, rate, loss):
    rng, count = np.random.default_rng(0), contacts + controls
    probability, value = rng.beta(4, 4 * (1 - rate) / rate, count), rng.gamma(3, 300, count)
    terms, covered = OfferTerms(contact_cost=2, offer_cost=40, acceptance=0.3, loss=loss), []
    change = 0.3 * probability * (-1 if loss else 1)
    anyway = 1 - probability if loss else probability
    profit = contacts * np.mean(0.3 * probability * (value - 40) - anyway * 40 - 2)
    for _ in range(1000):
        control = rng.permutation(count) < controls
        labels = (rng.random(count) < probability + change * ~control).astype(int)
        found = with_profit(
            compare_arms(labels, control, loss), labels, control, value, terms, probability
        )
        truths = ((found.difference, change.mean()), (found.profit, profit))
        covered.append([estimate.low <= truth <= estimate.high for estimate, truth in truths])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.025)


def test_the_detectable_effect_is_found_four_times_in_five():
    rng, size = np.random.default_rng(0), detectable_effect(0.45, 1600, 400)
    draws = zip(rng.binomial(1600, 0.45 - size, 500), rng.binomial(400, 0.45, 500), strict=True)
    verdicts = [
        compare_arms(*arms(one, 1600, other, 400), loss=True).verdict for one, other in draws
    ]
    assert verdicts.count("it worked") / 500 == pytest.approx(0.8, abs=0.05)
