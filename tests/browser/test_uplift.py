"""From a list, through its readout, to a plan by effect, in a real browser."""

import pandas as pd

from churnlab.workflows.scoring.later_files import store_later_file
from tests.support import later_customers
from tests.uplift.churners import COSTS, ID, churn_model, simulate_churners


def test_a_read_out_campaign_makes_the_next_plan_better(dashboard, tmp_path):
    tab, server, workspace = dashboard
    model = churn_model(workspace)
    settings = model.stored_dataset.campaign_settings.replace(control_share=0.5, **COSTS)
    workspace.update_dataset(model.dataset_id, campaign_settings=settings)
    earlier = simulate_churners(12_000, seed=1)
    store_later_file(later_customers(model, earlier.traits), accepted=True)

    tab.resize(1024, 900)
    tab.page.goto(f"{server.url}/campaign?dataset={model.dataset_id}")
    tab.press("Make the list")
    sent = pd.read_csv(tab.download(tab.page.get_by_role("button", name="Download the list")))
    earlier.outcomes(pd.Series("Discount", sent[ID])).to_csv(tmp_path / "after.csv", index=False)
    tab.view("Lists and readouts")
    tab.upload(tmp_path / "after.csv")
    tab.press("See whom it moves")
    tab.press("Learn from 1 read-out campaign")
    tab.sees("Customers differ")
    tab.sees("Logins up to 2")
    for chart in ("qini-curve", "effect-by-fifth", "rule-earnings"):
        assert tab.figure(chart)["title"]
    assert tab.errors() == tab.clipped() == []

    now = simulate_churners(6000, seed=2)
    store_later_file(later_customers(model, now.traits), accepted=True)
    tab.page.reload()
    tab.press("Plan by these effects")
    tab.sees("as the offer may put them off")
    assert tab.errors() == tab.clipped() == []
    tab.press("Make the list")
    chosen = pd.read_csv(tab.download(tab.page.get_by_role("button", name="Download the list")))
    per_contact = now.true_profit(chosen[ID]) / len(chosen)
    assert per_contact > 2 * earlier.true_profit(sent[ID]) / len(sent) > 0
