"""Training losses, their derivatives, and objectives for gradient boosting.

Every loss takes ``sample_weight`` and a ``reduction``: "mean" divides the weighted sum by the total
weight, "sum" does not, and "none" gives an array of each row's weighted loss.
"""

from metricore._core.public import publish as _publish
from metricore._metrics.losses.features import center, large_margin_softmax
from metricore._metrics.losses.gradients import Derivatives, Objective, derivatives, objective
from metricore._metrics.losses.logits import focal, logistic, softmax
from metricore._metrics.losses.margins import exponential, hinge, perceptron, ramp, zero_one
from metricore._metrics.losses.probabilities import cross_entropy, kl_divergence

__all__ = [
    "Derivatives",
    "Objective",
    "center",
    "cross_entropy",
    "derivatives",
    "exponential",
    "focal",
    "hinge",
    "kl_divergence",
    "large_margin_softmax",
    "logistic",
    "objective",
    "perceptron",
    "ramp",
    "softmax",
    "zero_one",
]
_publish(globals(), __all__)
