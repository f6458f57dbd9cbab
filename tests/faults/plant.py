"""Plant one fault at a time in a copy of the code, and see whether the tests notice. It takes about ten minutes.

python -m tests.faults.plant [WORD]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.support import DATA, ROOT


class Fault(NamedTuple):
    file: str
    right: str
    wrong: str
    tests: str


PROTOCOL = "tests/evaluation tests/models/training/test_protocol.py"
LEAKS = "tests/data/inference/test_leaks.py"
MONEY = "tests/value tests/campaigns/test_plan.py"
SEARCH = "tests/search"
FAULTS = {
    "protocol: the search sees the test rows": Fault(
        "models/protocol.py",
        "split.development), plan.entry",
        "split.labelled), plan.entry",
        PROTOCOL,
    ),
    "protocol: a fit learns from the fold that it scores": Fault(
        "models/folds.py", "self.rows[self.fold[self.rows] != k]", "self.rows", PROTOCOL
    ),
    "protocol: the test rows choose the recommended model": Fault(
        "evaluation/ranking.py", 'validation["log_loss"]', 'test["log_loss"]', PROTOCOL
    ),
    "protocol: calibration is skipped": Fault(
        "models/judging.py",
        "ensemble.calibration.apply(np.sum(part, axis=0))",
        "np.sum(part, axis=0)",
        PROTOCOL,
    ),
    "protocol: an experiment's search sees its test rows": Fault(
        "models/protocol.py",
        "split.development), inputs.features",
        "split.labelled), inputs.features",
        "tests/research/test_cells.py",
    ),
    "leaks: empty cells are not looked at": Fault(
        "data/leaks.py",
        "through_empty_cells(values.isna().to_numpy(), labels) or _sharp",
        "_sharp",
        LEAKS,
    ),
    "leaks: a perfect column passes": Fault(
        "data/leaks.py", "if auc >= _PERFECT_AUC:", "if auc > 1:", LEAKS
    ),
    "leaks: only the high end of a score is looked at": Fault(
        "data/leaks.py", ', (slice(None), "less", "more")):', ",):", LEAKS
    ),
    "money: the offer costs for leavers and not for stayers": Fault(
        "value/profit.py",
        "(1 - outcome if self.loss else outcome)",
        "(outcome if self.loss else 1 - outcome)",
        MONEY,
    ),
    "money: the discount has the wrong sign": Fault(
        "value/curves.py",
        "1 + assumptions.monthly_discount",
        "1 - assumptions.monthly_discount",
        MONEY,
    ),
    "money: the controls count towards the profit": Fault(
        "retention/plan.py", 'profit=contacts["profit"]', 'profit=chosen["profit"]', MONEY
    ),
    "optimizers: particles flee from their own best": Fault(
        "search/algorithms/particle_swarm.py",
        "self.velocity + own + social",
        "self.velocity - own + social",
        SEARCH,
    ),
    "optimizers: only worse moves are kept": Fault(
        "search/algorithms/swarm.py",
        "better = losses < now.losses",
        "better = losses > now.losses",
        SEARCH,
    ),
    "optimizers: cuckoos migrate to the worst group": Fault(
        "search/algorithms/cuckoo.py", "best_group = np.argmin", "best_group = np.argmax", SEARCH
    ),
}


def caught_by(fault):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(
            shutil.copytree(
                ROOT,
                Path(folder) / "main",
                ignore=shutil.ignore_patterns(".git", ".venv", ".*cache"),
            )
        )
        path = copy / "churnlab" / fault.file
        code = path.read_text("utf-8")
        assert code.count(fault.right) == 1, f"{fault.file} has changed"
        path.write_text(code.replace(fault.right, fault.wrong), "utf-8")
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-x",
            "-rf",
            "--numprocesses=0",
            "--tb=no",
            *fault.tests.split(),
        ]
        settings = os.environ | {"PYTHONPATH": str(copy), "CHURNLAB_TEST_DATA": str(DATA)}
        done = subprocess.run(command, cwd=copy, env=settings, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return next(iter(re.findall(r"^FAILED (\S+)", done.stdout, re.MULTILINE)), None)


if __name__ == "__main__":
    missed = 0
    for name in (name for name in FAULTS if all(word in name for word in sys.argv[1:])):
        test = caught_by(FAULTS[name])
        missed += test is None
        print(f"{name}: {test or 'NOT CAUGHT'}", flush=True)
    sys.exit(bool(missed))
