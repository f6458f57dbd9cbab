"""After the search: the finalists are calibrated, tested once, and described.

- `finalists`: their test figures, and a score for every customer. Start here.
- `drivers`: the permutation importance of each column.
- `system_findings`: what a published system's own stages did.
"""
