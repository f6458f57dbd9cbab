"""Test AUC of the five systems with defaults, on Telco and on a file from each one's paper, on the fixed splits.

python -m benchmarks.systems DATA_FOLDER
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.accuracy import Measured, measure_accuracy
from churnlab.models.published.systems import SYSTEMS

FILES = {
    "Telco": tuple(SYSTEMS),
    "Cell2Cell": ("pso-composite",),
    "BigML": ("aoafs-hdlcp",),
    "TIC": ("deep-inferrer",),
    "Santander": ("cvlv",),
}


def measured(name: str, model: str, data: Path) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        return measure_accuracy(name, data, Path(scratch), "--model", model)


def main(data: Path) -> None:
    print(
        f"| File | System | Test AUC | Logistic regression | XGBoost | Candidates | Seconds |\n{'|---' * 7}|"
    )
    for name, systems in FILES.items():
        trees = measured(name, "xgboost", data)
        for system in systems:
            own = measured(name, system, data)
            aucs = " | ".join(f"{auc:.3f}" for auc in (own.auc, own.baseline_auc, trees.auc))
            print(
                f"| {name} | `{system}` | {aucs} | {own.trials} | {own.seconds:.0f} |", flush=True
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
