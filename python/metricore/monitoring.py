"""Data drift and performance of a model in production, period by period.

Fit a `Baseline` on reference data, and pass it to `monitor` with the later rows. `psi` gives the
population stability index of two samples directly.
"""

from metricore._analysis.monitoring.baseline import Baseline
from metricore._analysis.monitoring.monitor import monitor
from metricore._analysis.monitoring.psi import Psi, psi
from metricore._analysis.monitoring.result import Finding, MonitorTable
from metricore._core.public import publish as _publish

__all__ = ["Baseline", "Finding", "MonitorTable", "Psi", "monitor", "psi"]
_publish(globals(), __all__)
