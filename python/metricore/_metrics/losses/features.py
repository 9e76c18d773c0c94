"""Losses of feature vectors, which pull the rows of a class together."""

from __future__ import annotations

from typing import Any

from metricore._core.errors import check_integer
from metricore._core.labels import Labels
from metricore._metricore import losses as _core
from metricore._metrics.losses.arguments import Loss, Reduction, as_matrix, class_positions, request

_LARGEST_MARGIN = 32
_PER_FEATURE = "a column for each feature"


def large_margin_softmax(
    y_true: Any,
    features: Any,
    class_weights: Any,
    *,
    margin: int = 2,
    labels: Any = None,
    sample_weight: Any = None,
    reduction: Reduction = "mean",
) -> Loss:
    """The softmax loss of ``features @ class_weights.T``, with the true class's angle widened.

    In that class's logit, ``|w| |x| cos(theta)``, the cosine becomes
    ``(-1)**k * cos(margin * theta) - 2 * k`` for theta from ``k`` to ``k + 1`` times
    ``pi / margin``.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Row numbers in ``class_weights``, or strings, whose rows are in sorted order.
    features : array-like of shape (rows, dimensions)
    class_weights : array-like of shape (classes, dimensions)
        The last layer, without a bias.
    margin : int from 1 to 32
        At 1 this is the plain softmax loss.
    labels : array-like of shape (classes,), optional
        The class of each row of ``class_weights``, for any other ``y_true``.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    reduction : {"mean", "sum", "none"}
        As for `hinge`.

    Returns
    -------
    float, or ndarray of shape (rows,) with ``reduction="none"``

    Notes
    -----
    The squares of the features and of the class weights must fit in float64.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.losses.large_margin_softmax([0], [[1.0, 1.0]], [[1.0, 0.0], [0.0, 1.0]]), 4)
    1.3133
    """
    multiple = check_integer("margin", margin, 1, _LARGEST_MARGIN)
    points = as_matrix(features, "features", 1, _PER_FEATURE)
    vectors = as_matrix(class_weights, "class_weights", 1, _PER_FEATURE)
    if len(vectors) < 2:
        raise ValueError(f"class_weights has shape {vectors.shape}. Pass at least two classes.")
    codes = class_positions(y_true, labels, len(vectors), "class_weights")
    wanted = request(sample_weight, reduction)
    return _core.large_margin_softmax(codes, points, vectors, multiple, wanted)[0]


def center(
    y_true: Any,
    features: Any,
    centers: Any = None,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    reduction: Reduction = "mean",
) -> Loss:
    """Half the squared distance from each feature vector to the centre of its class.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Any classes. With ``centers``, row numbers in it, or strings in sorted order.
    features : array-like of shape (rows, dimensions)
    centers : array-like of shape (classes, dimensions), optional
        By default the weighted mean of each class, for which no weight may be negative.
    labels : array-like of shape (classes,), optional
        The class of each row of ``centers``, for any other ``y_true``.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    reduction : {"mean", "sum", "none"}
        As for `hinge`.

    Returns
    -------
    float, or ndarray of shape (rows,) with ``reduction="none"``

    Notes
    -----
    The squares of the features and of the centres must fit in float64.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.losses.center(["a", "a", "b"], [[0, 0], [2, 2], [5, 5]], reduction="none")
    array([1., 1., 0.])
    """
    points = as_matrix(features, "features", 1, _PER_FEATURE)
    wanted = request(sample_weight, reduction)
    if centers is None:
        if labels is not None:
            raise ValueError("labels names the rows of centers. Pass both, or neither.")
        codes = Labels(y_true, "y_true").require_classes().codes()
        return _core.center(codes, points, None, wanted)[0]
    vectors = as_matrix(centers, "centers", 1, _PER_FEATURE)
    codes = class_positions(y_true, labels, len(vectors), "centers")
    return _core.center(codes, points, vectors, wanted)[0]
