"""Exact, fast evaluation metrics for machine learning."""

from metricore import (
    _classification,
    _clustering,
    _dense_ranking,
    _probability,
    _regression,
    cluster,
)
from metricore._classification import *
from metricore._clustering import *
from metricore._dense_ranking import *
from metricore._errors import UndefinedMetricWarning
from metricore._metricore import __version__
from metricore._probability import *
from metricore._regression import *
from metricore._runtime import get_num_threads, release_memory, set_num_threads, show_config
from metricore._table import Table

__all__ = [
    "Table",
    "UndefinedMetricWarning",
    "__version__",
    "cluster",
    "get_num_threads",
    "release_memory",
    "set_num_threads",
    "show_config",
]
__all__ += _classification.__all__
__all__ += _clustering.__all__
__all__ += _dense_ranking.__all__
__all__ += _probability.__all__
__all__ += _regression.__all__
