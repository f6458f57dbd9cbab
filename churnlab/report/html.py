"""The report as one HTML file, which holds its own chart library and may load nothing."""

from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from churnlab.charts import style
from churnlab.report.content import Report
from churnlab.text import format_date


def to_html(report: Report) -> bytes:
    template = Environment(
        loader=PackageLoader("churnlab.report", ""), autoescape=True
    ).get_template("page.html")
    return template.render(
        report=report, day=format_date(report.day), style=style, plotly=get_plotlyjs()
    ).encode()
