"""The report as one HTML file, with plotly.js inlined so that it needs no network."""

from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from churnlab.charts import style
from churnlab.report.content import Report
from churnlab.text import format_date


def to_html(report: Report) -> bytes:
    """Write a report as a web page that opens offline, and prints one section on each page.

    Parameters
    ----------
    report
        The content. The template escapes all of its text.

    Returns
    -------
    bytes
        The file, in UTF-8.
    """
    environment = Environment(loader=PackageLoader("churnlab.report", ""), autoescape=True)
    page = environment.get_template("page.html").render(
        report=report, day=format_date(report.day), style=style, plotly=get_plotlyjs()
    )
    return page.encode()
