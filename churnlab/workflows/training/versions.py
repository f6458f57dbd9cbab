"""What a result depends on, besides its request."""

from importlib.metadata import version

from churnlab import __version__

_LIBRARIES = (
    *("numpy", "pandas", "scikit-learn", "xgboost", "lightgbm", "catboost", "tensorflow", "niapy"),
    "imbalanced-learn",
)


def library_versions() -> dict[str, str]:
    return {"churnlab": __version__} | {library: version(library) for library in _LIBRARIES}
