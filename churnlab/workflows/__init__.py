"""Each workflow loads from the workspace, calls the layers below, and stores the result.

Pages, the command line, the Python API and the worker all come through here. The packages follow
the order of the analyst's steps, and each imports only from those before it. Start with the first:

- `datasets` turns uploaded files into a stored dataset.
- `training` turns a request into a stored run.
- `scoring` applies a stored run to customers.
- `campaigns` makes contact lists, and measures what they achieved.
"""
