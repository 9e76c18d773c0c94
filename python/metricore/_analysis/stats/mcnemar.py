"""McNemar's test of two classifiers on the same rows."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import Any

from metricore._analysis.stats import binomial, student
from metricore._analysis.stats.counts import as_counts
from metricore._analysis.stats.results import Significance, undefined
from metricore._core.errors import InvalidParameterError, check_flag
from metricore._core.labels import Labels, describe, is_text, union
from metricore._metricore import stats as core


@dataclass(frozen=True)
class McNemarResult(Significance):
    """The outcome of McNemar's test. It unpacks as ``statistic, pvalue``.

    Attributes
    ----------
    both_right, only_a_right, only_b_right, both_wrong : int
    """

    both_right: int
    only_a_right: int
    only_b_right: int
    both_wrong: int


def mcnemar(
    y_true: Any,
    y_pred_a: Any = None,
    y_pred_b: Any = None,
    *,
    exact: bool = True,
    correction: bool = True,
) -> McNemarResult:
    """Test whether two classifiers are right equally often on the same rows.

    Only the ``a`` rows that the first alone has right and the ``b`` rows of the second count.

    Parameters
    ----------
    y_true, y_pred_a, y_pred_b : array-like of shape (n,)
        Class labels. Or pass just the counts, ``[[both right, a], [b, both wrong]]``.
    exact : bool
        True for the binomial test, whose statistic is ``min(a, b)``. False for the chi-squared
        approximation, ``(a - b)**2 / (a + b)``.
    correction : bool
        Whether the approximation moves ``a - b`` by one towards zero.

    Returns
    -------
    McNemarResult

    Examples
    --------
    >>> import metricore as mc
    >>> result = mc.stats.mcnemar([1, 1, 0, 0, 1], [1, 1, 0, 0, 1], [0, 0, 1, 0, 1])
    >>> result.only_a_right, result.only_b_right, round(result.pvalue, 4)
    (3, 0, 0.25)
    >>> round(mc.stats.mcnemar([[59, 6], [16, 80]]).pvalue, 4)
    0.0525
    """
    is_exact, is_corrected = check_flag("exact", exact), check_flag("correction", correction)
    if y_pred_a is None and y_pred_b is None:
        advice = "Pass a 2 x 2 table of counts, or y_true with y_pred_a and y_pred_b."
        cells = as_counts(y_true, "The table", (2, 2), advice)
    else:
        cells = _count_rows(y_true, y_pred_a, y_pred_b)
    a, b = cells[1:3]
    if a + b == 0:
        statistic = pvalue = undefined("McNemar's test", "no row is right for just one classifier")
    elif is_exact:
        statistic = float(min(a, b))
        pvalue = binomial.sign_test(a, b)
    else:
        statistic = max(abs(a - b) - is_corrected, 0) ** 2 / (a + b)
        pvalue = student.p_value(math.sqrt(statistic), math.inf)
    return McNemarResult(statistic, pvalue, *cells)


def _count_rows(y_true: Any, y_pred_a: Any, y_pred_b: Any) -> list[int]:
    if y_pred_a is None or y_pred_b is None:
        raise InvalidParameterError(
            "mcnemar got one prediction. Pass y_true, y_pred_a and y_pred_b, or a 2 x 2 table."
        )
    named = {"y_true": y_true, "y_pred_a": y_pred_a, "y_pred_b": y_pred_b}
    columns = [Labels(values, name).require_classes() for name, values in named.items()]
    truth = columns[0]
    for predicted in columns[1:]:
        if is_text(predicted.classes) != is_text(truth.classes):
            raise ValueError(
                f"y_true holds {describe(truth.classes)} and {predicted.name} holds "
                f"{describe(predicted.classes)}. Use strings for both, or numbers for both."
            )
    classes = functools.reduce(union, (column.classes for column in columns))
    first, second, both = core.count_right(*(column.codes(classes) for column in columns))
    return [both, first - both, second - both, len(truth) - first - second + both]
