"""Exact, fast evaluation metrics for machine learning."""

import importlib as _importlib
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from metricore._core.errors import UndefinedMetricWarning
from metricore._core.settings import get_num_threads, release_memory, set_num_threads, show_config
from metricore._core.table import Table
from metricore._integrations import sklearn_patch as _sklearn
from metricore._integrations.sklearn_patch import patch_sklearn, unpatch_sklearn
from metricore._metricore import __version__
from metricore._metrics import classification as _classification
from metricore._metrics import clustering as _clustering
from metricore._metrics import dense_ranking as _dense_ranking
from metricore._metrics import probability as _probability
from metricore._metrics import regression as _regression
from metricore._metrics import thresholds as _thresholds
from metricore._metrics.classification import *
from metricore._metrics.clustering import *
from metricore._metrics.dense_ranking import *
from metricore._metrics.probability import *
from metricore._metrics.regression import *
from metricore._metrics.thresholds import *

if _TYPE_CHECKING:
    from metricore import association as association
    from metricore import cluster as cluster
    from metricore import detection as detection
    from metricore import losses as losses
    from metricore import monitoring as monitoring
    from metricore import pairwise as pairwise
    from metricore import plot as plot
    from metricore import ranking as ranking
    from metricore import stats as stats
    from metricore._analysis.compare import compare as compare
    from metricore._analysis.evaluate import evaluate as evaluate
    from metricore._analysis.monitoring.baseline import Baseline as Baseline
    from metricore._analysis.monitoring.monitor import monitor as monitor
    from metricore._engine.accumulator import Accumulator as Accumulator
    from metricore._metrics.ranking.group_auc import group_auc_score as group_auc_score
    from metricore._named.bound import BoundMetric as BoundMetric
    from metricore._named.catalogue import list_metrics as list_metrics
    from metricore._named.combine import combine as combine
    from metricore._named.metric import Metric as Metric
    from metricore._named.metric import metric as metric
    from metricore._sources.files.options import Files as Files

__all__ = [
    "Table",
    "UndefinedMetricWarning",
    "__version__",
    "get_num_threads",
    "patch_sklearn",
    "release_memory",
    "set_num_threads",
    "show_config",
    "unpatch_sklearn",
]
__all__ += _classification.__all__
__all__ += _clustering.__all__
__all__ += _dense_ranking.__all__
__all__ += _probability.__all__
__all__ += _regression.__all__
__all__ += _thresholds.__all__

# Loaded on first use, to keep importing quick.
_LAZY_MODULES = (
    "association",
    "cluster",
    "detection",
    "losses",
    "monitoring",
    "pairwise",
    "plot",
    "ranking",
    "stats",
)
_LAZY_NAMES = {
    "Accumulator": "_engine.accumulator",
    "Baseline": "_analysis.monitoring.baseline",
    "BoundMetric": "_named.bound",
    "Files": "_sources.files.options",
    "Metric": "_named.metric",
    "combine": "_named.combine",
    "compare": "_analysis.compare",
    "evaluate": "_analysis.evaluate",
    "group_auc_score": "_metrics.ranking.group_auc",
    "list_metrics": "_named.catalogue",
    "metric": "_named.metric",
    "monitor": "_analysis.monitoring.monitor",
}
__all__ += list(_LAZY_NAMES)


def __getattr__(name: str) -> _Any:
    if name in _LAZY_NAMES:
        module = _importlib.import_module(f"{__name__}.{_LAZY_NAMES[name]}")
        globals()[name] = getattr(module, name)
        return globals()[name]
    if name in _LAZY_MODULES:
        return _importlib.import_module(f"{__name__}.{name}")
    if name in _sklearn.FORWARDED:
        return _sklearn.forward(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_LAZY_MODULES])
