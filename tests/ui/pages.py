"""Visiting pages without a browser, through Streamlit's AppTest."""

from streamlit.testing.v1 import AppTest

from tests.support import ROOT


def visit(page, **address):
    """Open a page in a new session, and check that it shows no error."""
    return without_errors(open_page(page, **address))


def open_page(page, **address):
    """Open a page in a new session, whatever it shows. `address` holds its query parameters."""
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    app.switch_page(f"pages/{page}.py")
    app.query_params.update(address)
    return app.run()


def without_errors(app):
    """Check that the page shows no exception and no error message, and return it."""
    assert [element.value for element in (*app.exception, *app.error)] == []
    return app


def plain_text(element):
    """Return an element's text without the backslashes that escape Markdown."""
    return element.value.replace("\\", "")


def headline(app):
    """Return the sentence with which the page opens."""
    return plain_text(app.header[0])


def widget(widgets, label):
    """Return the first of the widgets whose label starts with `label`."""
    return next(candidate for candidate in widgets if candidate.label.startswith(label))
