"""Customer segments, churn models and the money at risk."""

import time
from pathlib import Path

__version__ = "0.10.0"
# Taken before the slow imports, so that a program's time budget can cover them too.
STARTED = time.monotonic()
# Where app.py and assets/ lie: inside the package in a wheel, and one folder up in a clone.
_PACKED = Path(__file__).with_name("dashboard")
DASHBOARD = _PACKED if _PACKED.is_dir() else Path(__file__).parents[1]
