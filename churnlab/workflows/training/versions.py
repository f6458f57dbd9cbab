"""The versions of the software that a result depends on, besides its request."""

from churnlab import __version__
from churnlab.installed import installed_version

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
    return {"churnlab": __version__} | {
        library: installed_version(library) for library in _LIBRARIES
    }
