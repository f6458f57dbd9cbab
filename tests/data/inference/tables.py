"""Simulated tables of customers whose headings say nothing, or say it in another language."""

import numpy as np
import pandas as pd


def simulate_members(rows=800, seed=0):
    """Return members under Polish headings, and whether each has left. Calls and visits tell."""
    rng = np.random.default_rng(seed)
    calls = rng.poisson(2, rows)
    visits = rng.gamma(3, 3, rows).round(1)
    left = rng.logistic(size=rows) < 0.45 * calls - 0.12 * visits - 1.1
    members = pd.DataFrame(
        {
            "kod": [f"K{number:05}" for number in rng.permutation(rows)],
            "telefony": calls,
            "plec": rng.choice(["K", "M"], rows),
            "wizyty": visits,
            "biuletyn": (rng.random(rows) < 0.3).astype(int),
            "okreg": rng.choice(["polnoc", "poludnie", "zachod"], rows),
            "oplata": rng.uniform(20, 90, rows).round(2),
        }
    )
    return members, left


def anonymised(frame):
    """Return a frame under the headings v0, v1 and so on, and the new heading of each column."""
    headings = {name: f"v{number}" for number, name in enumerate(frame)}
    return frame.rename(columns=headings), headings


def left_out(schema):
    """Return how certain each leak is, by its column's name."""
    return {column.name: column.leak for column in schema.columns if column.leak}
