"""The names of ``sklearn.metrics.cluster``."""

from __future__ import annotations

from typing import Any

from metricore._core.public import publish as _publish
from metricore._integrations.sklearn_patch import forward
from metricore._metrics import clustering as _clustering
from metricore._metrics.clustering import *  # noqa: F403
from metricore._metrics.clustering.information import entropy

# Without the forwarded name, so that a star import does not load scikit-learn.
__all__ = ["entropy"]
__all__ += _clustering.__all__
_publish(globals(), __all__)


def __getattr__(name: str) -> Any:
    if name != "consensus_score":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return forward(name)
