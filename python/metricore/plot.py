"""Charts of one classifier or several. Each function takes ``ax=`` and returns the Axes.

They need matplotlib, which comes with the ``plot`` extra. `roc` describes the arguments that they
share.
"""

from metricore._core.public import publish as _publish
from metricore._report.plot.confusion import confusion
from metricore._report.plot.curves import gain, ks, lift, precision_recall, roc
from metricore._report.plot.distributions import calibration, score_distribution

__all__ = [
    "calibration",
    "confusion",
    "gain",
    "ks",
    "lift",
    "precision_recall",
    "roc",
    "score_distribution",
]
_publish(globals(), __all__)
