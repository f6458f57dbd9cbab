"""The Report page: a preview of the summary, and its download as slides or as a web page.

The page is drawn by `preview`. The report itself is built by `churnlab.report`.
"""
