"""What the models' tests share: a short way from a frame through the whole protocol."""

import numpy as np
import pandas as pd
from scipy.special import expit

from churnlab.evaluation.splits import make_split
from churnlab.models.training import protocol
from churnlab.models.training.plan import TrainPlan
from churnlab.progress import Progress
from churnlab.search.optimizers import OPTIMIZERS
from tests.support import dataset_of


def split_frame(frame):
    """Return the split by customer of a table of customers."""
    dataset = dataset_of(frame)
    return make_split(dataset.labels, dataset.customer_numbers)


def train_frame(frame, entry, split=None, progress=None, optimizer=None, **options):
    """Train a catalogue entry on a table of customers. `options` are fields of `TrainPlan`."""
    dataset = dataset_of(frame)
    split = split or make_split(dataset.labels, dataset.customer_numbers)
    plan = TrainPlan(entry, OPTIMIZERS[optimizer or entry.optimizer], **options)
    return protocol.train(dataset, split, plan, progress or Progress())


def trials_without_times(training):
    """Return a run's trials with their times set to 0, so that two runs can be compared."""
    return [trial.replace(seconds=0) for trial in training.trials]


def customers_with_combinations(rows, seed=0):
    """Simulate customers who leave when their bill has risen, and by the code of their agent.

    Neither bill says much alone, and the order of the codes says nothing. The other columns are
    noise, with gaps.
    """
    rng = np.random.default_rng(seed)
    last_bill = rng.lognormal(4, 1, rows)
    rise = rng.normal(0, 0.05, rows)
    agent = rng.integers(150, size=rows)
    agent_effect = np.random.default_rng(0).choice([-1.3, 1.3], 150)
    risk = expit(35 * rise + agent_effect[agent] - 1)
    return pd.DataFrame(
        {
            "Customer ID": [f"C{number}" for number in range(rows)],
            "Last bill": last_bill.round(2),
            "Monthly bill": (last_bill * (1 + rise)).round(2),
            "Agent code": 700 + 13 * agent,
            "Age": np.where(rng.random(rows) < 0.2, np.nan, rng.integers(18, 80, rows)),
            "Region": rng.choice(["North", "South", "East", "West", ""], rows),
            "Churn": np.where(rng.random(rows) < risk, "Yes", "No"),
        }
    )
