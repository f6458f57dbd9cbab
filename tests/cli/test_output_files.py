"""The files that commands write: the right format, whole or not at all, and never over an input."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.cli.commands import json_output, refusal, text_output
from tests.support import ROOT

pytestmark = pytest.mark.slow

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def run(model, customers):
    """The ID of a run that learned from customers.csv, with that file and a later one at hand."""
    customers.to_csv("customers.csv", index=False)
    customers.head(300).to_csv("later.csv", index=False)
    return model.run.id


def fill_the_disk_at(monkeypatch, file_number):
    """Make the nth file in the current folder take half of its content, and then fail."""
    write_bytes = Path.write_bytes
    written = []

    def write_or_fail(path, content):
        written.append(path)
        if len(written) != file_number:
            return write_bytes(path, content)
        write_bytes(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_or_fail)


def test_the_ending_of_the_name_decides_the_format(run):
    for name in ("scores.csv", "scores.XLSX", "scores.parquet", "scores.tsv", "scores.txt"):
        text_output(f"score {run} later.csv --out {name}")
    expected = pd.read_csv("scores.csv")
    assert len(expected) == 300
    for table in (
        pd.read_excel("scores.XLSX", engine="openpyxl"),
        pd.read_parquet("scores.parquet"),
        pd.read_csv("scores.tsv", sep="\t"),
        pd.read_csv("scores.txt"),
    ):
        pd.testing.assert_frame_equal(table, expected, check_dtype=False, check_categorical=False)

    for name in ("scores.xls", "scores.json", "scores.csv.gz"):
        assert ".xlsx" in refusal(f"score {run} later.csv --out {name}")
        assert not Path(name).exists()


@pytest.mark.parametrize(
    "command", ["score {} later.csv --out old.csv", "report {} --out old.html"]
)
def test_a_failed_write_leaves_the_earlier_file(run, monkeypatch, command):
    earlier = Path(command.split()[-1])
    earlier.write_text("last month")
    names = set(Path().iterdir())
    fill_the_disk_at(monkeypatch, 1)
    assert "The disk is full" in refusal(command.format(run))
    assert earlier.read_text() == "last month"
    assert set(Path().iterdir()) == names


def test_a_list_that_cannot_be_written_keeps_nobody_off_the_next(workspace, run, monkeypatch):
    best = json_output(f"campaign {run} --spend 900 --dry-run")
    with monkeypatch.context() as patch:
        fill_the_disk_at(patch, 2)
        refusal(f"campaign {run} --spend 1000 --out list.csv --controls-out controls.csv")
    assert not Path("list.csv").exists()
    assert workspace.campaigns.all() == []
    assert json_output(f"campaign {run} --spend 900 --dry-run") == best

    # A campaign whose list went out earlier is not lost when a second copy fails.
    made = json_output(f"campaign {run} --spend 1000 --out list.csv")
    fill_the_disk_at(monkeypatch, 1)
    refusal(f"campaign {run} --spend 1000 --out again.csv")
    assert [campaign.id for campaign in workspace.campaigns.all()] == [made["campaign"]]


def test_no_command_overwrites_a_file_that_the_run_knows(workspace, run, customers):
    Path("renamed.csv").write_bytes(Path("customers.csv").read_bytes())
    # The training file has since gained a row, which exists nowhere else.
    pd.concat([customers, customers.head(1)]).to_csv("customers.csv", index=False)
    text_output(f"campaign {run} later.csv --spend 100 --out list.csv")
    Path("other.csv").write_bytes(Path("later.csv").read_bytes())
    for name in ("customers.csv", "renamed.csv", "later.csv"):
        content = Path(name).read_bytes()
        assert "overwrite" in refusal(f"campaign {run} --out {name}")
        assert "overwrite" in refusal(f"score {run} other.csv --out {name}")
        assert Path(name).read_bytes() == content
    assert len(workspace.campaigns.all()) == 1


@posix_only
def test_a_replaced_file_keeps_its_permissions_and_its_link(run):
    Path("private.csv").write_text("last month")
    Path("private.csv").chmod(0o600)
    Path("link.csv").symlink_to("private.csv")
    text_output(f"score {run} later.csv --out link.csv")
    assert Path("link.csv").is_symlink()
    assert len(pd.read_csv("private.csv")) == 300
    assert stat.S_IMODE(Path("private.csv").stat().st_mode) == 0o600


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_names_that_are_not_utf_8_are_read_and_written(run, customers):
    folder = Path(os.fsdecode(b"M\xe4rz"))
    folder.mkdir()
    text = folder / os.fsdecode(b"kund\xe9n.csv")
    parquet = folder / os.fsdecode(b"kund\xe9n.parquet")
    out = folder / os.fsdecode(b"r\xe9sultat.csv")
    customers.head(300).to_csv(text, index=False)
    parquet.write_bytes(customers.head(400).to_parquet())

    assert json_output(f"inspect {parquet}")["rows"] == 400
    assert json_output(f"train {text} --model logistic --trials 1")["run"]
    assert "Kund\ufffdn" in text_output("runs")

    # A process of its own has the real standard output, which a test's runner would replace.
    command = [sys.executable, "-m", "churnlab", "score", run, text, "--out"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    subprocess.run([*command, out], check=True, env=environment)
    piped = subprocess.run([*command, "/dev/stdout"], capture_output=True, env=environment)
    assert piped.stdout.startswith(out.read_bytes())
    assert len(pd.read_csv(out)) == 300
