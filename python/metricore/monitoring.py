"""Drift and performance of a model in use, period by period."""

from metricore._monitoring.baseline import Baseline
from metricore._monitoring.monitor import monitor
from metricore._monitoring.psi import Psi, psi
from metricore._monitoring.result import Finding, MonitorTable

__all__ = ["Baseline", "Finding", "MonitorTable", "Psi", "monitor", "psi"]
