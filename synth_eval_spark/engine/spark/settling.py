"""Spare a Python worker its slowest chore between tasks.

PySpark collects garbage after every task, over every imported object. With pandas and numba that takes a tenth of a
second, which is more than many tasks do.
"""

import gc
import sys

_modules_when_settled = 0


def settle() -> None:
    """Let later collections skip what is alive now. That is nearly all modules, so do it only after new imports."""
    global _modules_when_settled
    if len(sys.modules) != _modules_when_settled:
        _modules_when_settled = len(sys.modules)
        gc.collect()
        gc.freeze()
