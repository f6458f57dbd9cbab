"""The versions of the software that a result depends on, besides its request."""

from importlib.metadata import version

from churnlab import __version__

# Their order is part of an experiment's ID.
_LIBRARIES = (
    "numpy",
    "pandas",
    "scikit-learn",
    "xgboost",
    "lightgbm",
    "catboost",
    "tensorflow",
    "niapy",
    "imbalanced-learn",
)


def library_versions() -> dict[str, str]:
    """Return the version of churnlab and of each numeric library, without importing those."""
    return {"churnlab": __version__} | {library: version(library) for library in _LIBRARIES}
