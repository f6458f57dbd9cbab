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
SNAPSHOT_TESTS = (
    "tests/data/sources/test_subscriptions.py",
    "tests/data/sources/test_purchases.py",
)
LINK_TESTS = ("tests/data/related", "tests/databases/test_files.py")
UPLIFT_TESTS = ("tests/uplift/test_learning.py", "tests/uplift/test_plans.py")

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
    "snapshots: tuning sees windows that reach into the test's": Fault(
        file="data/sources/subscriptions/snapshots/calendar.py",
        right="self.window_ends <= self.test_day",
        wrong="self.days < self.test_day",
        tests=SNAPSHOT_TESTS,
    ),
    "snapshots: a customer is still active on the day of leaving": Fault(
        file="data/sources/subscriptions/snapshots/spells.py",
        right="(day < self.end)",
        wrong="(day <= self.end)",
        tests=SNAPSHOT_TESTS,
    ),
    "snapshots: an ending after the export is known": Fault(
        file="data/sources/subscriptions/snapshots/spells.py",
        right="np.where(self.end > day, OPEN, self.end)",
        wrong="self.end",
        tests=SNAPSHOT_TESTS,
    ),
    "money: a kept leaver is worth the gain of all customers": Fault(
        file="value/lifetime_value.py",
        right="value_if_kept - lifetime_value,\n        offer_risk,",
        wrong="value_if_kept - lifetime_value,\n        1,",
        tests=MONEY_TESTS,
    ),
    "money: a window's risk is taken for a month's": Fault(
        file="value/lifetime_value.py",
        right="-np.log1p(-probability) / window.months",
        wrong="-np.log1p(-probability)",
        tests=MONEY_TESTS,
    ),
    "links: the next day's events count": Fault(
        file="data/related/aggregation.py",
        right="SELECT *, until - {self._day} AS ago",
        wrong="SELECT *, until + 1 - {self._day} AS ago",
        tests=LINK_TESTS,
    ),
    "links: an unknown key belongs to the last row": Fault(
        file="data/related/keys.py",
        right="np.append(values, np.array(otherwise, values.dtype))[positions]",
        wrong="values[positions]",
        tests=LINK_TESTS,
    ),
    "links: the values overrule a foreign key": Fault(
        file="data/related/links.py",
        right="return declared + [",
        wrong="return list(matches) + declared + [",
        tests=LINK_TESTS,
    ),
    "uplift: the learners see the test rows": Fault(
        file="uplift/model.py",
        right="_cross_fit(test, matrix, fold, is_development)",
        wrong="_cross_fit(test, matrix, fold, is_development | is_test)",
        tests=UPLIFT_TESTS,
    ),
    "uplift: more churn counts as a gain": Fault(
        file="uplift/model.py",
        right="test.measure.sign * arm.difference.value",
        wrong="arm.difference.value",
        tests=UPLIFT_TESTS,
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
