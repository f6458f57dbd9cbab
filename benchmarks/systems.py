"""Test AUC of the five systems, logistic regression and XGBoost, with defaults, on the fixed splits.

python -m benchmarks.systems DATA_FOLDER [MODEL ...]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.accuracy import measure
from churnlab.models.systems import SYSTEMS

FILES = ("Telco", "Cell2Cell", "BigML", "TIC", "Santander")


def cell(name: str, model: str, data: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        measured = measure(name, data, Path(scratch), "--model", model)
    return f"{measured.auc:.3f} ({measured.seconds:.0f} s)"


if __name__ == "__main__":
    print(f"| Model | {' | '.join(FILES)} |\n{'|---' * (1 + len(FILES))}|")
    for model in sys.argv[2:] or [*SYSTEMS, "logistic", "xgboost"]:
        print(
            f"| `{model}` | {' | '.join(cell(name, model, Path(sys.argv[1]).resolve()) for name in FILES)} |",
            flush=True,
        )
