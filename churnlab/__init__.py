"""Customer segments, churn models and the money at risk."""

import time

__version__ = "0.6.0"
# Taken before the slow imports, so that a program's time budget can cover them too.
STARTED = time.monotonic()
