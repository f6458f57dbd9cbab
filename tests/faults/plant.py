"""Plant one fault at a time in a copy of the code, and see whether the tests notice.

python -m tests.faults.plant [WORD ...]

With words, only the faults whose names have all of them are planted. All faults take about ten
minutes. A fault is planted by replacing a piece of the source's text, and test_plant.py checks
that each piece is still there.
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
    """A mistake that the tests must notice.

    Attributes
    ----------
    file : str
        The module to change, relative to the package.
    right, wrong : str
        A piece of text that the module has exactly once, and what replaces it.
    tests : tuple of str
        The files and folders with the tests that should notice.
    """

    file: str
    right: str
    wrong: str
    tests: tuple[str, ...]


PROTOCOL_TESTS = ("tests/evaluation", "tests/models/training/test_protocol.py")
LEAK_TESTS = ("tests/data/inference/test_leaks.py",)
MONEY_TESTS = ("tests/value", "tests/campaigns/test_plan.py")
SEARCH_TESTS = ("tests/search",)

FAULTS = {
    "protocol: the search sees the test rows": Fault(
        file="models/training/protocol.py",
        right="development = RowPool.of_rows(dataset, split, split.development)",
        wrong="development = RowPool.of_rows(dataset, split, split.labelled)",
        tests=PROTOCOL_TESTS,
    ),
    "protocol: a fit learns from the fold that it scores": Fault(
        file="models/training/folds.py",
        right="self.rows[self.fold[self.rows] != fold_number]",
        wrong="self.rows",
        tests=PROTOCOL_TESTS,
    ),
    "protocol: the test rows choose the recommended model": Fault(
        file="evaluation/ranking.py",
        right='validation["log_loss"]',
        wrong='test["log_loss"]',
        tests=PROTOCOL_TESTS,
    ),
    "protocol: calibration is skipped": Fault(
        file="models/training/testing/finalists.py",
        right="calibrate = ensemble.calibration.apply",
        wrong="calibrate = lambda probability: probability",
        tests=PROTOCOL_TESTS,
    ),
    "protocol: an experiment's search sees its test rows": Fault(
        file="models/training/protocol.py",
        right="pool = RowPool.of_rows(dataset, split, split.development)",
        wrong="pool = RowPool.of_rows(dataset, split, split.labelled)",
        tests=("tests/research/test_cells.py",),
    ),
    "leaks: empty cells are not looked at": Fault(
        file="data/inference/leaks.py",
        right="evidence := empty_cell_evidence(values.isna().to_numpy(), labels)",
        wrong='evidence := ""',
        tests=LEAK_TESTS,
    ),
    "leaks: a perfect column passes": Fault(
        file="data/inference/leaks.py",
        right="if auc >= _PERFECT_AUC:",
        wrong="if auc > 1:",
        tests=LEAK_TESTS,
    ),
    "leaks: only the high end of a score is looked at": Fault(
        file="data/inference/leaks.py",
        right=" or _tail_evidence(levels, high=False)",
        wrong="",
        tests=LEAK_TESTS,
    ),
    "money: the offer costs for leavers and not for stayers": Fault(
        file="value/profit.py",
        right="1 - outcome if self.loss else outcome",
        wrong="outcome if self.loss else 1 - outcome",
        tests=MONEY_TESTS,
    ),
    "money: the discount has the wrong sign": Fault(
        file="value/lifetime_value.py",
        right="1 + assumptions.monthly_discount",
        wrong="1 - assumptions.monthly_discount",
        tests=MONEY_TESTS,
    ),
    "money: the controls count towards the profit": Fault(
        file="campaigns/plan.py",
        right='profit=contacts["profit"]',
        wrong='profit=chosen["profit"]',
        tests=MONEY_TESTS,
    ),
    "optimizers: particles flee from their own best": Fault(
        file="search/algorithms/particle_swarm.py",
        right="self.velocity + cognitive + social",
        wrong="self.velocity - cognitive + social",
        tests=SEARCH_TESTS,
    ),
    "optimizers: only worse moves are kept": Fault(
        file="search/algorithms/base.py",
        right="improved = moved.losses < current.losses",
        wrong="improved = moved.losses > current.losses",
        tests=SEARCH_TESTS,
    ),
    "optimizers: cuckoos migrate to the worst group": Fault(
        file="search/algorithms/cuckoo.py",
        right="best_group = np.argmin",
        wrong="best_group = np.argmax",
        tests=SEARCH_TESTS,
    ),
}


def faulty_source(fault):
    """Return the text of a fault's module with the fault in it."""
    source = (ROOT / "churnlab" / fault.file).read_text("utf-8")
    matches = source.count(fault.right)
    assert matches == 1, f"{fault.file} has {fault.right!r} {matches} times. Update plant.py."
    return source.replace(fault.right, fault.wrong)


def first_test_to_fail(fault):
    """Run a fault's tests on a faulty copy of the repository. Return None if they all pass."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "main"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", ".venv", ".*cache"))
        (copy / "churnlab" / fault.file).write_text(faulty_source(fault), "utf-8")
        options = ["-x", "-rf", "--numprocesses=0", "--tb=no"]
        command = [sys.executable, "-m", "pytest", *options, *fault.tests]
        environment = os.environ | {"PYTHONPATH": str(copy), "CHURNLAB_TEST_DATA": str(DATA)}
        result = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)
    # Any other exit code means that pytest could not run the tests.
    assert result.returncode in (0, 1), result.stdout + result.stderr
    failure = re.search(r"^FAILED (\S+)", result.stdout, re.MULTILINE)
    return failure[1] if failure else None


def main(words):
    """Print the test that catches each fault. Return the exit code, which is 1 if any is missed."""
    exit_code = 0
    for name, fault in FAULTS.items():
        if all(word in name for word in words):
            test = first_test_to_fail(fault)
            print(f"{name}: {test or 'NOT CAUGHT'}", flush=True)
            if test is None:
                exit_code = 1
    return exit_code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
