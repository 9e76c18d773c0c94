"""`combine`: from the user's weights to the signed, scaled terms of a combined metric."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from metricore._errors import check_real, refuse_parameter
from metricore._named.metric import CombinedMetric, Metric, SingleMetric, as_metric


def combine(weights: Mapping[Any, float]) -> Metric:
    """A weighted mean of metrics, in which those where lower is better count negatively.

    That is ``sum(weight * sign * value) / sum(weight)``, so higher is better. The members share
    their work.

    Parameters
    ----------
    weights : dict
        From names or `metric` objects to positive weights.

    Examples
    --------
    >>> both = mc.combine({"roc_auc": 3, "brier_score": 1})
    >>> both([0, 1, 0, 1], [0.25, 0.5, 0.5, 0.75])
    0.6171875
    """
    if not isinstance(weights, Mapping) or not weights:
        refuse_parameter("weights", weights, "a dict from metrics to weights")
    parts = [(as_metric(given), weight) for given, weight in weights.items()]
    parts = [(m, check_real(f"The weight of {m.name}", w, 0, math.inf, "()")) for m, w in parts]
    largest = max(weight for _, weight in parts)
    total = math.fsum(weight / largest for _, weight in parts)
    terms: list[tuple[SingleMetric, float]] = []
    name = ""
    for part, weight in parts:
        share = part.sign() * weight / largest / total
        inner = part.weights if isinstance(part, CombinedMetric) else (1,)
        terms += zip(part.members, (share * np.array(inner)).tolist(), strict=True)
        text = f"({part.name})" if isinstance(part, CombinedMetric) else part.name
        name += f"{share:+.3g}*{text}"
    return CombinedMetric(terms, name.removeprefix("+"))
