"""The confusion matrix as a shaded grid."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from metricore._core.errors import InvalidParameterError, check_choice
from metricore._core.inputs.arrays import Array
from metricore._metrics.classification.confusion import confusion_matrix
from metricore._metrics.thresholds.sweep import Sweep
from metricore._report.plot.canvas import axes_for, literal
from metricore._report.plot.models import Models, each_model, each_sweep
from metricore._statistics.labels.counts import listed
from metricore._statistics.labels.single_label import read_single_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES = 1000
_MOST_CLASSES_WITH_NAMES = 50
_MOST_COLUMNS_WITH_FIGURES = 20
_TWO_CLASSES = ("negative", "positive")


def confusion(
    y_true: Any,
    y_pred: Any = None,
    *,
    threshold: float | None = None,
    labels: Any = None,
    sample_weight: Any = None,
    pos_label: Any = None,
    normalize: Literal["true", "pred", "all"] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the confusion matrix, with true classes down and predicted ones across.

    It shows up to 1,000 classes. Several models stand side by side, on one scale of shades.

    Parameters
    ----------
    y_true, y_pred, sample_weight, ax
        As in `roc`, but ``y_pred`` holds classes unless there is a ``threshold``.
    threshold : float, optional
        For scores and Sweeps: a row is predicted positive where ``score >= threshold``.
    labels, normalize
        As in `confusion_matrix`. ``labels`` does not go with a ``threshold``.
    pos_label : number, str or bool, optional
        The positive class, for a ``threshold``.

    Returns
    -------
    matplotlib Axes
        The Axes that it drew on.

    Examples
    --------
    >>> import metricore as mc
    >>> ax = mc.plot.confusion([0, 0, 1, 1], [0.1, 0.6, 0.7, 0.9], threshold=0.5)
    >>> ax.images[0].get_array().tolist()
    [[1, 1], [0, 2]]
    """
    check_choice("normalize", normalize, ("true", "pred", "all", None))
    if threshold is None:
        if y_pred is None or pos_label is not None:
            raise InvalidParameterError("Pass classes in y_pred, or a threshold for scores.")
        classes = _classes(y_true, y_pred, labels)
        options = {"labels": classes, "sample_weight": sample_weight, "normalize": normalize}
        found = each_model(y_pred, "y_pred", lambda y: confusion_matrix(y_true, y, **options))
        return _draw(found, classes, normalize is not None, axes_for(ax))
    if labels is not None:
        raise InvalidParameterError("labels has no effect with a threshold. Set pos_label.")

    def count(sweep: Sweep) -> Array:
        tp, fp, fn, tn = sweep.at(threshold)
        return _normalized(np.array([[tn, fp], [fn, tp]]), normalize)

    found = each_sweep(y_true, y_pred, sample_weight, pos_label, count)
    return _draw(found, _TWO_CLASSES, normalize is not None, axes_for(ax))


def _classes(y_true: Any, y_pred: Any, labels: Any) -> list[Any]:
    """Those of all models together, so that their matrices line up."""

    def classes_of(predicted: Any) -> Any:
        return read_single_label(y_true, predicted, None).pair_counts().among(listed(labels))[0]

    classes = list(
        dict.fromkeys(c for _, of in each_model(y_pred, "y_pred", classes_of) for c in of)
    )
    if len(classes) > _MOST_CLASSES:
        raise ValueError(
            f"There are {len(classes):,} classes, and a chart shows at most {_MOST_CLASSES:,}. "
            "List fewer in labels."
        )
    return sorted(classes) if labels is None else classes


def _normalized(counts: Array, normalize: str | None) -> Array:
    if normalize is None:
        return counts
    sums = counts.sum({"true": 1, "pred": 0, "all": None}[normalize], keepdims=True)
    shares: Array = np.divide(counts, sums, out=np.zeros(counts.shape), where=sums != 0)
    return shares


def _draw(matrices: Models, classes: Sequence[Any], are_shares: bool, ax: Axes) -> Axes:
    size = len(classes)
    lefts = (size + 0.25) * np.arange(len(matrices))
    values: Array = np.array([matrix for _, matrix in matrices])
    shades: dict[str, Any] = {"cmap": "Blues", "vmin": min(0, values.min()), "vmax": values.max()}
    has_figures = size * len(matrices) <= _MOST_COLUMNS_WITH_FIGURES
    for left, matrix in zip(lefts, values, strict=True):
        image = ax.imshow(
            matrix, extent=(left - 0.5, left + size - 0.5, size - 0.5, -0.5), **shades
        )
        for (row, column), value in np.ndenumerate(matrix) if has_figures else ():
            ink = "white" if value > 0.6 * shades["vmax"] else "black"
            text = _figure(value, are_shares)
            ax.text(left + column, row, text, color=ink, ha="center", va="center")
    if not has_figures:
        ax.figure.colorbar(image, ax=ax)

    named = range(0, size, -(-size // _MOST_CLASSES_WITH_NAMES))
    names = [literal(classes[index]) for index in named]
    is_crowded = len(matrices) * len(names) * max(map(len, names)) > 60
    ticks = np.add.outer(lefts, named).ravel()
    ax.set_xticks(ticks, names * len(matrices), rotation=90 * is_crowded, usetex=False)
    ax.set_yticks(named, names, usetex=False)
    ax.set(xlim=(-0.5, lefts[-1] + size - 0.5), xlabel="Predicted class", ylabel="True class")
    for left, (name, _) in zip(lefts, matrices, strict=True):
        if name is not None:
            top = (left + size / 2 - 0.5, -0.5)
            ax.annotate(literal(name), top, (0, 5), textcoords="offset points", ha="center")
    ax.set_frame_on(False)
    return ax


def _figure(value: float, is_share: bool) -> str:
    if is_share:
        return f"{value:.1%}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
