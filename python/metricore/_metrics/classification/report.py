"""The main scores of every class, as text or as a dict."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from metricore._core.errors import check_flag, check_integer, raise_bad_parameter, warn
from metricore._core.labels import positions_in
from metricore._core.output.text import printable
from metricore._core.results import warned
from metricore._metrics.classification.ratios import (
    F1,
    PRECISION,
    RECALL,
    OutcomeSelection,
    check_zero_division,
)
from metricore._statistics.labels.counts import as_counted, listed, support_of
from metricore._statistics.labels.multilabel import Multilabel
from metricore._statistics.labels.single_label import read_targets

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from metricore._core.inputs.arrays import Array
    from metricore._metrics.classification.ratios import ZeroDivision

_HEADINGS = ("precision", "recall", "f1-score", "support")
_MOST_DIGITS = 1000


def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    target_names: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> str | dict[Any, Any]:
    """The precision, recall, F1 and support of each class, and their averages.

    The micro average is shown as accuracy where it is that: with one class per row, and every class
    listed. A multilabel target also gets the mean over its rows.

    Parameters
    ----------
    y_true, y_pred, labels, sample_weight, zero_division
        As for `precision_score`.
    target_names : array-like, optional
        A name for each class, in the order of the classes.
    digits : int
        The decimal places in the text. There may be up to 1,000.
    output_dict : bool
        Return a dict of unrounded values instead of text.

    Returns
    -------
    str or dict

    Notes
    -----
    A multilabel report takes 32 bytes a row.

    Differences from scikit-learn 1.9, besides those of `precision_score`:

    - Nullable and Arrow-backed pandas integers and booleans, and boolean categoricals, keep their
      class names, such as "1" or "True". scikit-learn casts them to float, and prints "1.0".
    - Control characters in a class name are escaped in the text. scikit-learn writes them as they
      are.
    - In the dict, a summary such as "accuracy" overwrites a class of the same name, as in
      scikit-learn, but with a warning.

    Examples
    --------
    >>> import metricore as mc
    >>> print(mc.classification_report(["cat", "dog", "dog"], ["cat", "cat", "dog"]), end="")
                  precision    recall  f1-score   support
    <BLANKLINE>
             cat       0.50      1.00      0.67         1
             dog       1.00      0.50      0.67         2
    <BLANKLINE>
        accuracy                           0.67         3
       macro avg       0.75      0.75      0.67         3
    weighted avg       0.83      0.67      0.67         3
    """
    digits = check_integer("digits", digits, 0, _MOST_DIGITS)
    output_dict = check_flag("output_dict", output_dict)
    check_zero_division(zero_division)
    chosen = listed(labels)
    targets = read_targets(y_true, y_pred, sample_weight)
    counts = targets.class_counts()
    outcomes = counts.outcomes_of(chosen)
    classes = counts.classes if chosen is None else chosen
    if chosen is None and not isinstance(targets, Multilabel):
        classes = targets.as_written(classes)
    names = _names(classes, target_names, are_listed=chosen is not None)

    def scores(selection: OutcomeSelection) -> list[Any]:
        return [warned(selection.take(score, zero_division)) for score in (PRECISION, RECALL, F1)]

    support = as_counted(support_of(outcomes), sample_weight)
    columns = [column.tolist() for column in (*scores(OutcomeSelection(outcomes, None)), support)]
    by_class = list(zip(names, zip(*columns, strict=True), strict=False))

    has_all = chosen is None or (positions_in(chosen, counts.classes) >= 0).all()
    micro = "accuracy" if has_all and not counts.is_multilabel else "micro avg"
    selections = {
        micro: OutcomeSelection(outcomes, "micro"),
        "macro avg": OutcomeSelection(outcomes, "macro"),
        "weighted avg": OutcomeSelection(outcomes, "weighted"),
    }
    if isinstance(targets, Multilabel):
        rows = targets.row_outcomes(chosen)
        selections["samples avg"] = OutcomeSelection(rows, "samples", targets.weights)
    averages = {name: (*scores(one), support.sum().item()) for name, one in selections.items()}
    return _as_dict(by_class, averages) if output_dict else _as_text(by_class, averages, digits)


def _names(classes: Array, target_names: Any, are_listed: bool) -> list[Any]:
    if target_names is None:
        return [str(label) for label in classes]
    if isinstance(target_names, str) or not hasattr(target_names, "__len__"):
        raise_bad_parameter("target_names", target_names, "a list with a name for each class")
    if len(target_names) != len(classes):
        fault = f"target_names has {len(target_names)} names for {len(classes)} classes."
        if not are_listed:
            raise ValueError(f"{fault} Pass labels to say which class each name is for.")
        warn(f"{fault} Only classes with a name get a line.", UserWarning)
    return list(target_names)


def _as_dict(by_class: list[tuple[Any, Any]], averages: dict[str, Any]) -> dict[Any, Any]:
    lines = [*by_class, *averages.items()]
    report: dict[Any, Any] = {
        name: dict(zip(_HEADINGS, map(float, values), strict=True)) for name, values in lines
    }
    if len(report) < len(lines):
        warn("Two lines of the report share a name, and the later hides the earlier.", UserWarning)
    if "accuracy" in averages:
        report["accuracy"] = report["accuracy"]["precision"]
    return report


def _as_text(by_class: list[tuple[Any, Any]], averages: dict[str, Any], digits: int) -> str:
    named = [(printable(str(name)), values) for name, values in by_class]
    width = max(digits, *(len(name) for name, _ in (*named, *averages.items())))

    def line(name: str, cells: Any) -> str:
        return f"{name:>{width}} " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def cells_of(values: Any) -> list[str]:
        return [*(f"{score:.{digits}f}" for score in values[:3]), str(values[3])]

    text = [line("", _HEADINGS), "\n", *(line(name, cells_of(values)) for name, values in named)]
    text.append("\n")
    for name, values in averages.items():
        cells = cells_of(values)
        text.append(line(name, ["", "", *cells[2:]] if name == "accuracy" else cells))
    return "".join(text)
