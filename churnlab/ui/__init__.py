"""The Streamlit dashboard: everything that the thin scripts in `pages/` are made of.

Start with `shell`, which lists the pages and draws what surrounds each of them. `cache` opens the
workspace and keeps what is slow to load. Each page has a folder of its own name, and `widgets`
holds what pages share. A page's folder imports from `widgets`, never from another page's folder.

Streamlit runs a page's script from the top after every click. So the code here only reads widgets,
calls a workflow and shows the result.

Three names recur. `stored` is a dataset's record in the workspace, with its column roles and
settings, while `dataset` holds the data itself. A `place` is a Streamlit container to draw in.

To add a page, write `pages/<name>.py`, begin it with one of the `shell.enter` functions, and add
the name to `shell.PAGES`.
"""
