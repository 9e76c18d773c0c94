"""Scores of clusterings, under the names of ``sklearn.metrics.cluster``.

The scores are also at the top level of metricore. ``consensus_score`` is forwarded to scikit-learn.

The functions that compare two labelings take flat arrays of labels. Fractions count as labels, with
a ``UserWarning``. They keep only the pairs of a class and a cluster that have rows, so there may be
millions of clusters. The same grouping on both sides scores 1, even with no rows, a single group or
only singletons. The exceptions are `mutual_info_score` and `fowlkes_mallows_score`.
"""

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
