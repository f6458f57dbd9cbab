"""TEMP: delete this file once its importers use data.sampling."""

from churnlab.data.sampling import sample_nested  # noqa: F401  TEMP
