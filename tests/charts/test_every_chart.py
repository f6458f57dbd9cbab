"""What holds for every chart, as far as its figure's data shows."""

import html
import inspect
import pkgutil
import re
from importlib import import_module

import pytest

import churnlab.charts
from tests.charts import gallery
from tests.charts.gallery import all_charts

pytestmark = pytest.mark.slow


def shown(label):
    """A label as the reader sees it, on one line."""
    without_tags = re.sub("</?b>", "", (label or "").replace("<br>", " "))
    return " ".join(html.unescape(without_tags).split())


def axes_of(chart):
    return (chart.figure.layout.xaxis, chart.figure.layout.yaxis)


def labels_of(chart):
    """Every text that names something: the axes' titles and labels, the legend and the notes."""
    labels = [trace.name for trace in chart.figure.data]
    labels += [note.text for note in chart.figure.layout.annotations]
    for axis in axes_of(chart):
        labels += [axis.title.text, *(axis.ticktext or ())]
    return [shown(label) for label in labels if label]


def chart_named(name):
    return next(chart for chart in all_charts() if chart.name == name)


def test_the_gallery_has_every_chart():
    modules = pkgutil.walk_packages(churnlab.charts.__path__, "churnlab.charts.")
    names = {name for module in modules for name in vars(import_module(module.name))}
    plot_functions = {name for name in names if name.startswith("plot_")}
    assert len(plot_functions) > 40
    assert plot_functions == set(re.findall(r"\.(plot_\w+)\(", inspect.getsource(gallery)))


def test_titles_and_captions_are_whole():
    for chart in all_charts():
        heading = chart.figure.layout.title
        assert shown(heading.text) == chart.title
        assert shown(heading.subtitle.text).startswith(gallery.CAPTION)
        assert "…" not in heading.subtitle.text


@pytest.mark.parametrize(
    "name", ["outcome-rate", "distribution", "then-and-now", "column-effect", "readout"]
)
def test_a_long_value_is_whole_on_its_axis(name):
    assert gallery.MONTHLY in labels_of(chart_named(name))


@pytest.mark.parametrize(
    "name", ["empty-cells", "drift", "drivers", "kept-columns", "segment-weights"]
)
def test_a_long_column_name_is_whole_on_its_axis(name):
    label = "Number of calls to customer support in the last twelve months"
    assert label in labels_of(chart_named(name))


def test_a_label_that_has_to_be_shortened_keeps_whole_words():
    shortened_count = 0
    for chart in all_charts():
        table_words = set(chart.table.to_csv(sep="\t").split())
        for label in labels_of(chart):
            if "…" in label:
                shortened_count += 1
                assert set(label.split()) - table_words == {"…"}, chart.name
    assert shortened_count


def test_no_axis_of_a_rate_or_an_auc_passes_its_limits():
    checked = set()
    for chart in all_charts():
        for axis in axes_of(chart):
            is_rate = re.fullmatch(r"[^+]*%", axis.tickformat or "")
            if is_rate or re.match("(Test )?AUC (?!lost)", shown(axis.title.text) + " "):
                assert axis.range, chart.name
                assert 0 <= axis.range[0] < axis.range[1] <= 1, chart.name
                checked.add(chart.name)
    assert checked > {"outcome-rate", "readout", "misleading", "pareto", "routes", "elbow", "roc"}


def test_tables_use_readable_names():
    for chart in all_charts():
        assert "_" not in chart.name
        for heading in chart.table.columns:
            assert "_" not in heading, chart.name
            assert not heading[0].islower(), chart.name
        assert not re.search(r"[a-z]_[a-z]|\b(True|False)\b(?! alarms)", chart.table.to_csv())


def test_every_picture_fills_a_slide_with_text_that_can_be_read():
    for chart in all_charts():
        picture = chart.plotly_config["toImageButtonOptions"]
        pixels = [int(picture[side] * picture["scale"]) for side in ("width", "height")]
        assert pixels == [1920, 1080]
        assert picture["width"] >= chart.min_width
        assert picture["height"] >= chart.figure.layout.height
        # A slide is 960 points wide. Only a dozen long names on one chart bring smaller text.
        label_points = chart.figure.layout.template.layout.yaxis.tickfont.size * 960
        has_twelve_segments = "L · " in chart.table.to_csv()
        assert label_points / picture["width"] >= (8 if has_twelve_segments else 10), chart.name
