"""Auto against AutoGluon and FLAML: the same rows and cores, one command after another.

python -m benchmarks.automl DATA_FOLDER PEERS_PYTHON OUT_FOLDER [--folds]

It writes each system's scores to OUT_FOLDER as it goes, and ends with the tables and quality-against-time.png.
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
from benchmarks.accuracy import Trained
from benchmarks.splits import FILES, Split, fixed_split

ENTRANTS = [
    ("Auto", 10),
    ("Auto", 24),
    ("Auto", 120),
    ("AutoGluon", 120),
    ("FLAML", 24),
    ("FLAML", 120),
]


def compete(system: str, budget: int, split: Split, peers: Path, folder: Path) -> pd.DataFrame:
    """A row for each test row. The clock runs from the start of the command until its model is trained."""
    truth, about = split.write(folder), split.about
    if system == "Auto":
        trained = Trained.on(folder / "train.csv", about, folder, "--budget", str(budget))
        seconds, scores = trained.seconds, trained.scores(folder / "test.csv")
    else:
        script, started = str(Path(__file__).with_name("peer.py")), time.time()
        command = [str(peers), "-I", script, system, str(budget), about.target, about.positive]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        seconds = float((folder / "trained-at.txt").read_text()) - started
        scores = pd.read_csv(folder / "scores.csv")["probability"]
    about_run = {"system": system, "budget": budget, "seconds": seconds}
    return pd.DataFrame({**about_run, "truth": truth.to_numpy(), "score": scores})


def contests(data: Path, folds: bool) -> Iterator[tuple[str, int, Split]]:
    for name in FILES:
        fixed = fixed_split(name, data)
        yield from (
            (name, fold, split) for fold, split in enumerate(fixed.folds() if folds else [fixed])
        )


def main(data: Path, peers: Path, out: Path, folds: bool) -> None:
    out.mkdir(exist_ok=True)
    results = []
    for name, fold, split in contests(data, folds):
        for system, budget in ENTRANTS:
            with tempfile.TemporaryDirectory() as scratch:
                results.append(
                    one := compete(system, budget, split, peers, Path(scratch)).assign(
                        file=name, fold=fold
                    )
                )
            auc, seconds = roc_auc_score(one["truth"], one["score"]), one["seconds"].iloc[0]
            print(
                f"{name} {fold}, {system} {budget} s: {auc:.4f} in {seconds:.0f} s",
                file=sys.stderr,
                flush=True,
            )
            pd.concat(results).to_parquet(out / "scores.parquet")
    automl_report.main(out)


if __name__ == "__main__":
    main(
        Path(sys.argv[1]).resolve(),
        Path(sys.argv[2]).absolute(),
        Path(sys.argv[3]),
        "--folds" in sys.argv,
    )
