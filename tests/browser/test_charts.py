"""Charts as a browser draws them: in a narrow window, and in the picture for a slide."""

import struct

from plotly.offline import get_plotlyjs

from tests.browser.dashboard import spoilt_chart_text
from tests.charts.gallery import CONTRACT, MONTHLY, all_charts
from tests.support import store_dataset

_DRAW = """([figure, width, height]) => {
    const {data, layout} = JSON.parse(figure);
    return Plotly.newPlot("chart", data, {...layout, width, height}).then(() => null);
}"""


def test_the_text_of_every_chart_is_whole_and_apart_at_its_narrowest_and_on_a_slide(browser):
    page = browser.new_page()
    page.set_content('<div id="chart"></div>')
    page.add_script_tag(content=get_plotlyjs())
    spoilt = []
    for chart in all_charts():
        picture = chart.plotly_config["toImageButtonOptions"]
        narrowest = (chart.min_width, chart.figure.layout.height)
        for size in (narrowest, (picture["width"], picture["height"])):
            page.evaluate(_DRAW, [chart.figure.to_json(), *size])
            spoilt += [(chart.name, size, text) for text in spoilt_chart_text(page)]
    assert spoilt == []


def test_a_narrow_window_cuts_no_text_and_still_saves_a_slide(dashboard, customers):
    tab, _, workspace = dashboard
    frame = customers[["Customer ID", "Contract", "Churn"]].replace({"Monthly": MONTHLY})
    store_dataset(workspace, frame.rename(columns={"Contract": CONTRACT}))
    tab.resize(1024, 768)
    tab.go("Train")
    tab.go("Data")
    assert MONTHLY in tab.figure("outcome-rate")["title"]
    assert tab.clipped() == []

    chart = tab.page.locator(".st-key-outcome-rate .js-plotly-plot")
    laid_out = next(chart for chart in all_charts() if chart.name == "outcome-rate")
    assert chart.bounding_box()["width"] >= laid_out.min_width
    chart.hover()
    picture = tab.download(chart.locator(".modebar-btn[data-title*=Download]")).read_bytes()
    # A PNG file has its width and its height in these bytes.
    assert struct.unpack(">II", picture[16:24]) == (1920, 1080)
