"""Compare Auto with AutoGluon, on the same rows and cores, one command after another.

python -m benchmarks.automl DATA_FOLDER PEERS_PYTHON OUT_FOLDER

PEERS_PYTHON is the interpreter of an environment that has AutoGluon. Each command's scores are
written to OUT_FOLDER as they come, and a command whose scores are there is not run again. At the
end, `automl_report` prints the tables and draws the chart.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks import automl_report
from benchmarks.accuracy import train_by_command
from benchmarks.automl_report import AUTOGLUON, QUICK_AUTO, SLOW_AUTO, STACKED_AUTOGLUON, Entrant
from benchmarks.splits import PUBLIC_TABLES, PublicTable, TrainTestSplit, fixed_split

# The stacked AutoGluon takes ten minutes for each table, and so gets only these.
STACKED_TABLES = ("Telco", "Cell2Cell", "Motor lapses", "Amazon access")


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


def main(data: Path, peers_python: Path, out: Path) -> None:
    """Run every entrant on each of its tables, and report."""
    out.mkdir(exist_ok=True)
    for entrant in (QUICK_AUTO, SLOW_AUTO, AUTOGLUON, STACKED_AUTOGLUON):
        for name in STACKED_TABLES if entrant is STACKED_AUTOGLUON else PUBLIC_TABLES:
            path = out / f"{name}, {entrant.label}.parquet"
            if path.exists():
                continue
            with tempfile.TemporaryDirectory() as scratch:
                split = fixed_split(name, data)
                result = train_and_score(entrant, split, peers_python, Path(scratch))
            result.assign(file=name).to_parquet(path)
            seconds = result["seconds"].iloc[0]
            print(f"{name}, {entrant.label}: {seconds:.0f} s", file=sys.stderr, flush=True)
    automl_report.main(out)


if __name__ == "__main__":
    main(
        data=Path(sys.argv[1]).resolve(),
        # Resolving the interpreter's link would lead out of its environment.
        peers_python=Path(sys.argv[2]).absolute(),
        out=Path(sys.argv[3]),
    )
