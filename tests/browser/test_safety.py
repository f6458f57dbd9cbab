"""The server stays private, bad uploads are explained, and users' text stays text."""

import shutil
import socket

import pytest
from playwright.sync_api import expect

from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.settings import CampaignSettings
from churnlab.progress import Progress
from churnlab.workflows.scoring.later_files import store_later_file
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.requests import SegmentRequest
from tests.browser.dashboard import CHURNLAB_APP, STREAMLIT_RUN, Tab
from tests.support import (
    MARKUP,
    PNG,
    eventually,
    later_customers,
    store_dataset,
    train_run,
    trained_model,
    with_markup,
)


def handshake(server, host, address="127.0.0.1"):
    lines = [
        "GET /_stcore/stream HTTP/1.1",
        f"Host: {host}:{server.port}",
        "Connection: Upgrade",
        "Upgrade: websocket",
        "Sec-WebSocket-Version: 13",
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
    ]
    with socket.create_connection((address, server.port), timeout=60) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return int(connection.recv(100).split()[1])


@pytest.mark.parametrize(
    "command", [STREAMLIT_RUN, CHURNLAB_APP], ids=["streamlit run", "churnlab app"]
)
def test_private_from_any_folder(command, browser, serve, tmp_path):
    (tmp_path / ".streamlit").mkdir()
    another_project = """
        [server]
        address = "127.0.0.2"
        enableCORS = false
        enableXsrfProtection = false
        [browser]
        gatherUsageStats = true
        [theme]
        font = "Theirs:http://127.0.0.1:9/font.css"
    """
    (tmp_path / ".streamlit/config.toml").write_text(another_project)
    server = serve(command)
    assert server.addresses() == {"127.0.0.1"}
    assert [handshake(server, host) for host in ("localhost", "rebound.example")] == [101, 403]
    tab = Tab(browser, server.url)
    tab.press("Try the simulated sample")
    tab.sees("These customers are simulated")
    assert tab.foreign_requests(server) == []
    assert [cookie["name"] for cookie in tab.page.context.cookies() if "xsrf" in cookie["name"]]


def test_the_users_own_address_is_obeyed(serve):
    server = serve(
        [*CHURNLAB_APP, "--address", "127.0.0.2", "--server.allowedHosts", "added.example"]
    )
    assert server.addresses() == {"127.0.0.2"}
    hosts = ("127.0.0.2", "localhost", "added.example", "rebound.example")
    assert [handshake(server, host, "127.0.0.2") for host in hosts] == [101, 101, 101, 403]


def test_a_bad_upload_is_explained_and_roles_can_be_changed(dashboard, customers, tmp_path):
    tab, _, workspace = dashboard
    stored = store_dataset(workspace, customers)
    (tmp_path / "photo.png").write_bytes(PNG)
    tab.upload(tmp_path / "photo.png")
    tab.sees("it may be a picture")
    assert workspace.datasets() == [stored]

    tab.settle()
    grid = tab.page.get_by_test_id("stDataFrame").first
    grid.scroll_into_view_if_needed()
    box = grid.bounding_box()
    tab.page.mouse.click(box["x"] + 30, box["y"] + 80)
    for key in ("ArrowRight", "Enter"):
        tab.page.wait_for_timeout(500)
        tab.page.keyboard.press(key)
    tab.page.get_by_role("option", name="Left out").click()
    eventually(lambda: workspace.datasets()[0].roles.column("Contract").role == "excluded")
    tab.sees("1 column left out")


def test_users_text_stays_text_and_fits_a_small_screen(dashboard, customers):
    tab, server, workspace = dashboard
    name = "**x** :red[y] <b>z</b> $5 and $6 :smile: a->b www.a.example ![i](http://127.0.0.1:9/i)"
    contract = customers.pop("Contract").replace({"Monthly": "<script>x</script> =1+1 %{x}"})
    stored = store_dataset(workspace, customers.assign(**{name: contract}))
    workspace.update_dataset(
        stored.id, name=name[:60], assumptions=stored.assumptions.replace(currency="<i>")
    )
    run_segmentation(
        workspace, SegmentRequest(dataset=stored.id, roles=stored.roles, smallest_k=7), Progress()
    )
    workspace.update_run(train_run(workspace, stored).id, name=name)
    tab.resize(1280, 720)
    visits = [
        (tab.go, "Segments", "segment-profiles"),
        (tab.go, "Value", "quadrants"),
        (tab.go, "Results", "leaderboard"),
    ]
    visits += [
        (tab.view, "ROC", "roc"),
        (tab.view, "Pareto", "pareto"),
        (tab.view, "Drivers", "outcome-rate"),
    ]
    for move, place, chart in visits:
        move(place)
        tab.figure(chart)
        assert "<b>z</b>" in tab.page.locator(f".st-key-{chart}").text_content()
        assert tab.errors() == tab.clipped() == []
    sentence = tab.page.get_by_text("test customers whom")
    assert f"whom {name} never saw" in sentence.inner_text().replace("\u2060", "")
    expect(sentence.locator("*")).to_have_count(0)
    assert tab.foreign_requests(server) == []
    plot = tab.page.locator(".st-key-drivers")
    plot.hover()
    picture = tab.download(plot.locator(".modebar-btn").first).read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert int.from_bytes(picture[16:20]) > 1400


def test_users_text_stays_text_in_reasons_drift_and_the_report(
    dashboard, browser, customers, tmp_path
):
    tab, _, workspace = dashboard
    frame = with_markup(customers)
    formula, script = MARKUP[:2]
    model = trained_model(workspace, frame)
    name = " ".join(MARKUP)
    workspace.update_dataset(
        model.stored_dataset.id,
        name=name,
        campaign_settings=CampaignSettings(
            filters=[CustomerFilter(column=formula, values=[script, formula])]
        ),
    )
    store_later_file(later_customers(model, frame.assign(**{script: frame[script] + 1})))
    tab.resize(1280, 720)
    tab.go("Value")

    def shows(chart, *texts):
        tab.figure(chart)
        tab.settle()
        page = tab.page.get_by_test_id("stMain").text_content().replace("\u2060", "")
        assert [text for text in texts if text not in page] == tab.errors() == tab.clipped() == []

    tab.page.get_by_role("radio", name="Why").click()
    shows("strongest-reasons", "=1+1: =1+1", "**x**: $5 and $6", ":red[x]: ")
    tab.page.get_by_role("radio", name="Customer").click()
    shows("customer-reasons", "later.csv · ", ":red[x]: ", "for customer =")
    tab.choose("File", "The first file")
    tab.sees(f"{script}: ")
    shows("customer-reasons", f"{script}: ", "for customer =")
    tab.go("New data")
    shows("drift", f"“{script}” has changed")
    tab.go("Campaign")
    shows("profit-curve", f"=1+1 is “{script}” or “=1+1”")
    tab.go("Report")
    report = tmp_path / "report.html"
    shutil.copy(tab.download(tab.page.get_by_role("button", name="Web page")), report)

    tab = Tab(browser, report.as_uri())
    expect(tab.page.locator(".gtitle")).to_have_count(tab.page.locator(".chart").count())
    assert tab.page.locator("h2").first.inner_text().startswith(name)
    assert "**x**: $5 and $6" in tab.page.locator(".chart").nth(2).text_content()
    assert (tab.requested, tab.page.locator("script").count(), tab.clipped()) == (
        [report.as_uri()],
        2,
        [],
    )
