"""The named training losses: those that hold a prediction against one true class per row."""

from __future__ import annotations

from functools import partial
from math import inf, log
from typing import Any

from metricore._metrics.losses import logits, margins, probabilities
from metricore._named.entry import Entry
from metricore._named.sampling import Sampling

_loss = partial(
    Entry,
    higher_is_better=False,
    range=(0, inf),
    target="classes",
    input="raw_scores",
    state="bounded",
)
_ANY_COLUMNS: dict[str, Any] = {"takes_two_columns": True, "takes_unsorted_columns": True}
_of_margin = partial(_loss, sampling=Sampling(border_loss=1))
_of_likelihood = partial(_loss, sampling=Sampling(border_loss=log(2)))

# "hinge_loss" and "zero_one_loss" are scikit-learn's, and are listed with its other metrics.
ENTRIES = (
    _loss("perceptron_loss", margins.perceptron, "mean(max(0, -margin))"),
    _of_margin(
        "ramp_loss",
        margins.ramp,
        "mean(min(1 - cut, max(0, 1 - margin)))",
        range=(0, 2),
        wider_ranges={"cut": (0, inf)},
    ),
    _of_margin("exponential_loss", margins.exponential, "mean(exp(-margin))"),
    _of_likelihood(
        "logistic_loss", logits.logistic, "mean(log(1 + exp(-margin)))", aliases=("sigmoid_loss",)
    ),
    _of_likelihood("softmax_loss", logits.softmax, "-mean(log(p_true))", **_ANY_COLUMNS),
    _loss("focal_loss", logits.focal, "-mean((1 - p_true)^gamma * log(p_true))", **_ANY_COLUMNS),
    _of_likelihood(
        "cross_entropy",
        probabilities.cross_entropy,
        "-mean(y * log(p) + (1 - y) * log(1 - p))",
        input="probabilities",
        takes_soft_targets=True,
        takes_indicators=True,
        **_ANY_COLUMNS,
    ),
)
