"""The versions of installed libraries, which are found without importing them."""

from importlib.metadata import PackageNotFoundError, version


def installed_version(package: str) -> str:
    """Return the version of a package or, as for XGBoost and TensorFlow, of its "-cpu" build."""
    try:
        return version(f"{package}-cpu")
    except PackageNotFoundError:
        return version(package)
