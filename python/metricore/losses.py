"""Training losses, their derivatives, and objectives for gradient boosting.

Every loss takes ``sample_weight`` and a ``reduction``. "mean" divides the weighted sum by the total
weight, and "sum" does not. Both give a float. "none" gives a float64 array of each row's loss times
its weight. A row of weight zero counts for nothing, even if its loss is infinite, but weights that
are all zero are an error.

One column of predictions is for the class 1. Several columns are for the classes 0, 1, 2, ...,
whether or not ``y_true`` holds them all. Strings follow in sorted order, if all are present. For
any other classes, list the class of each column in ``labels``. The same goes for the rows of
``class_weights`` and ``centers``. The named metrics, such as "focal_loss", take ``pos_label``.

Scores may have any finite size, and are computed in float64. A loss is infinite only where its true
value is beyond float64. NaN and infinity are errors, except that -inf masks a class in a matrix of
logits.

A mean of finite losses is right even if their sum overflows, provided that the weights total less
than 1e38. A loss times its weight underflows below 1e-308.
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
