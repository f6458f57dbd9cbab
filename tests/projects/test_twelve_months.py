"""A year of a simulated business runs unattended, through a renamed column, a shift and kills."""

import signal
import subprocess
import sys

import pandas as pd
import pytest

from benchmarks.moving_business import simulate_moving_business
from churnlab.workspace.store import Workspace
from tests.cli.commands import json_output, refusal, text_output
from tests.projects.support import QUICK, contents_of, read_output, save_export
from tests.support import ROOT

pytestmark = pytest.mark.slow

SHIFT_MONTH = 5
RENAMED_FROM = 3
# In some months the refresh is killed first, before its Nth rename into the workspace or the
# outputs: before the commit, in the middle of it, and between two outputs.
KILLS = {2: ("workspace", 1), 4: ("workspace", 3), 11: ("out", 2)}


def killed_refresh(folder, number):
    command = [sys.executable, "-m", "tests.projects.crash", str(folder), str(number)]
    ended = subprocess.run([*command, "refresh", "Club"], cwd=ROOT, capture_output=True)
    assert ended.returncode == -signal.SIGKILL, ended.stderr


def test_twelve_months(exports, out, home, tmp_path):
    business = simulate_moving_business(5000, SHIFT_MONTH)
    text_output(f"train {save_export(exports, business, 0)} --project Club {QUICK}")
    text_output(f"project Club --out {out} --new-lists --spend 500 --column probability=Risk__c")
    workspace = Workspace()
    stored = workspace.datasets()[0]
    # Without a rest, only the open campaigns keep a customer off a second list.
    settings = stored.campaign_settings.replace(rest_days=0)
    workspace.update_dataset(stored.id, campaign_settings=settings)

    runs = []
    members = {}
    for month in range(13):
        names = {"plan": "tier"} if month >= RENAMED_FROM else {}
        save_export(
            exports, business, month, lambda frame, names=names: frame.rename(columns=names)
        )
        earlier_outputs = contents_of(out)
        if month == RENAMED_FROM:
            assert "--answer tier=plan" in refusal("refresh Club")
            assert contents_of(out) == earlier_outputs
        if month in KILLS:
            place, number = KILLS[month]
            killed_refresh(tmp_path / place, number)
            if place == "workspace":
                assert earlier_outputs.items() <= contents_of(out).items()
                # Opening the workspace finishes a commit that has begun.
                is_committed = number > 1
                assert len(Workspace().campaigns.all()) == len(members) + is_committed
        answer = "--answer tier=plan" if month == RENAMED_FROM else ""
        result = json_output(f"refresh Club {answer}")
        assert result["changed"]
        runs.append(result["run"])

        everything = contents_of(home, out)
        assert json_output("refresh Club") == {**result, "changed": False, "notes": []}
        assert contents_of(home, out) == everything

        scores = read_output(result, "scores").set_index("customer_id")
        active = set(business.active(business.day(month))["customer_id"])
        assert set(scores.index[scores["Risk__c"].notna()]) == active
        opted_out = business.opted_out(month) & active
        assert set(scores.index[scores["may_contact"].str.contains("opted out")]) == opted_out

        if len(result["outputs"]) == 2:
            # The shift turns the risks around, so that for a while no model passes its test.
            assert month > SHIFT_MONTH
            assert "No list was made, as the scores cannot be relied on." in result["notes"]
            continue
        campaign = workspace.campaigns.all()[len(members)]
        members[month] = set(workspace.campaigns.table(campaign)["key"])
        contacts = set(read_output(result, "contacts")["customer_id"])
        assert len(contacts) > 20
        assert contacts < members[month] <= active - opted_out
        for earlier in members:
            if 0 < (business.day(month) - business.day(earlier)).days < 90:
                assert not members[earlier] & members[month]

    assert len(list(out.iterdir())) == 2 + len(members)
    assert list((home / "scratch").iterdir()) == workspace.damaged_folders() == []
    campaigns = workspace.campaigns.all()
    assert [len(campaign.readouts) for campaign in campaigns] == [month < 10 for month in members]
    assert len(members) >= 9 and members[0] & members[3]
    # The model is replaced after the shift, and has learned it.
    assert runs[SHIFT_MONTH + 2] != runs[SHIFT_MONTH]
    risk = scores["Risk__c"].groupby(business.truth.set_index("customer_id")["channel"]).mean()
    assert risk["Referral"] > risk["Organic"]

    history = json_output("project Club")["history"]
    assert [each["actual"] is not None for each in history] == [True] * 10 + [False] * 3
    for each in history[:10]:
        day = pd.Timestamp(each["as_of"])
        leavers = business.leavers(day, 90)
        assert each["customers"] == len(business.active(day))
        assert each["actual"] == {
            "leavers": len(leavers),
            "revenue": leavers["mrr"].sum(),
            "unknown": 0,
        }
