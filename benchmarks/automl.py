"""Compare Auto with AutoGluon and FLAML, on the same rows and cores, one command after another.

python -m benchmarks.automl DATA_FOLDER PEERS_PYTHON OUT_FOLDER [--folds]

PEERS_PYTHON is the interpreter of an environment that has those two. The scores are written to
OUT_FOLDER as they come. At the end, `automl_report` prints the tables and draws the chart.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import automl_report
from benchmarks.accuracy import train_by_command
from benchmarks.automl_report import Entrant
from benchmarks.splits import PUBLIC_TABLES, PublicTable, TrainTestSplit, fixed_split

ENTRANTS = [
    Entrant("Auto", 10),
    Entrant("Auto", 24),
    Entrant("Auto", 120),
    Entrant("AutoGluon", 120),
    Entrant("FLAML", 24),
    Entrant("FLAML", 120),
]


def train_and_score(
    entrant: Entrant, split: TrainTestSplit, peers_python: Path, folder: Path
) -> pd.DataFrame:
    """Return a row for each test row, with its `truth`, its `score` and the run's `seconds`.

    The clock runs from the start of the command until its model is trained.
    """
    truth = split.write(folder)
    if entrant.system == "Auto":
        budget = str(entrant.budget)
        run = train_by_command(folder / "train.csv", split.table, folder, "--budget", budget)
        seconds = run.seconds
        scores = run.score(folder / "test.csv")
    else:
        seconds = _run_peer(entrant, split.table, peers_python, folder)
        scores = pd.read_csv(folder / "scores.csv")["probability"]
    return pd.DataFrame(
        {
            "system": entrant.system,
            "budget": entrant.budget,
            "seconds": seconds,
            "truth": truth.to_numpy(),
            "score": scores,
        }
    )


def _run_peer(entrant: Entrant, table: PublicTable, peers_python: Path, folder: Path) -> float:
    """Run peer.py, which writes scores.csv, and return the seconds until its model was trained."""
    script = Path(__file__).with_name("peer.py")
    arguments = [entrant.system, str(entrant.budget), table.target, table.positive]
    started = time.time()
    subprocess.run(
        [str(peers_python), "-I", str(script), *arguments],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    return float((folder / "trained-at.txt").read_text()) - started


def all_splits(data: Path, use_folds: bool) -> Iterator[tuple[str, int, TrainTestSplit]]:
    """Yield a name, a number and a split: each table's fixed one, or its training rows' folds."""
    for name in PUBLIC_TABLES:
        fixed = fixed_split(name, data)
        splits = fixed.folds() if use_folds else [fixed]
        for fold, split in enumerate(splits):
            yield name, fold, split


def main(data: Path, peers_python: Path, out: Path, use_folds: bool) -> None:
    """Run every entrant on every split, and report."""
    out.mkdir(exist_ok=True)
    results = []
    for name, fold, split in all_splits(data, use_folds):
        for entrant in ENTRANTS:
            with tempfile.TemporaryDirectory() as scratch:
                result = train_and_score(entrant, split, peers_python, Path(scratch))
            results.append(result.assign(file=name, fold=fold))
            auc = roc_auc_score(result["truth"], result["score"])
            seconds = result["seconds"].iloc[0]
            message = f"{name} {fold}, {entrant.label}: {auc:.4f} in {seconds:.0f} s"
            print(message, file=sys.stderr, flush=True)
            pd.concat(results).to_parquet(out / "scores.parquet")
    automl_report.main(out)


if __name__ == "__main__":
    main(
        data=Path(sys.argv[1]).resolve(),
        # Resolving the interpreter's link would lead out of its environment.
        peers_python=Path(sys.argv[2]).absolute(),
        out=Path(sys.argv[3]),
        use_folds="--folds" in sys.argv,
    )
