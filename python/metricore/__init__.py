"""Exact, fast evaluation metrics for machine learning."""

from metricore._errors import UndefinedMetricWarning
from metricore._metricore import __version__
from metricore._runtime import get_num_threads, release_memory, set_num_threads, show_config
from metricore._table import Table

__all__ = [
    "Table",
    "UndefinedMetricWarning",
    "__version__",
    "get_num_threads",
    "release_memory",
    "set_num_threads",
    "show_config",
]
