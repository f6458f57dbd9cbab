"""Visiting pages without a browser."""

from streamlit.testing.v1 import AppTest

from tests.support import ROOT


def visit(page):
    return sound(open_page(page))


def open_page(page):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    return app.switch_page(f"pages/{page}.py").run()


def sound(app):
    assert [element.value for element in (*app.exception, *app.error)] == []
    return app


def headline(app):
    return app.header[0].value.replace("\\", "")


def widget(widgets, label):
    return next(found for found in widgets if found.label.startswith(label))
