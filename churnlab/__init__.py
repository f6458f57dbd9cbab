"""churnlab finds customer segments, predicts churn and shows where the money is at risk.

Scripts use `churnlab.api`. The dashboard (`ui`), the command line (`cli`) and that API all call
`workflows`, which is the place to start reading. docs/development.md shows the layers below it.
"""

import time
from pathlib import Path

__version__ = "0.19.0"

# When the program started. It is taken before the slow imports, so that a time budget covers them.
STARTED = time.monotonic()

# The folder that holds app.py and assets/: inside the package in a wheel, one level up in a clone.
_DASHBOARD_IN_WHEEL = Path(__file__).with_name("dashboard")
DASHBOARD = _DASHBOARD_IN_WHEEL if _DASHBOARD_IN_WHEEL.is_dir() else Path(__file__).parents[1]
