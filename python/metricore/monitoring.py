"""Drift and performance of a model in use, period by period."""

from metricore._analysis.monitoring.baseline import Baseline
from metricore._analysis.monitoring.monitor import monitor
from metricore._analysis.monitoring.psi import Psi, psi
from metricore._analysis.monitoring.result import Finding, MonitorTable
from metricore._core.public import publish as _publish

__all__ = ["Baseline", "Finding", "MonitorTable", "Psi", "monitor", "psi"]
_publish(globals(), __all__)
