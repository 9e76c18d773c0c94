"""The named training losses: those that hold a prediction against one true class per row."""

from __future__ import annotations

from functools import partial
from math import inf

from metricore import losses as functions
from metricore._named.entry import Entry

_loss = partial(
    Entry,
    higher_is_better=False,
    range=(0, inf),
    target="classes",
    input="raw_scores",
    state="bounded",
)

# "hinge_loss" and "zero_one_loss" are scikit-learn's, and are listed with its other metrics.
ENTRIES = (
    _loss("perceptron_loss", functions.perceptron),
    _loss("ramp_loss", functions.ramp, range=(0, 2), wider_ranges={"cut": (0, inf)}),
    _loss("exponential_loss", functions.exponential),
    _loss("logistic_loss", functions.logistic, aliases=("sigmoid_loss",)),
    _loss("softmax_loss", functions.softmax),
    _loss("focal_loss", functions.focal),
    _loss("cross_entropy", functions.cross_entropy, input="probabilities", takes_soft_targets=True),
)
