"""`metric` and `mean_metric`: from a name or a function to a metric object."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from metricore._core.errors import InvalidParameterError, raise_bad_parameter
from metricore._engine.metric import Metric
from metricore._engine.single import SingleMetric
from metricore._metrics.custom import UsersFunction, checked_name, is_library_loss
from metricore._metrics.name_options import split_options
from metricore._metrics.registry import name_of_function

_UNSET: Any = object()


def metric(
    metric: str | Callable[..., Any] | None = None,
    /,
    higher_is_better: bool | None = _UNSET,
    name: str | None = None,
    input: str = _UNSET,
    **options: Any,
) -> Metric:
    """Make a metric object from a name or a function, for searches, boosters and tables.

    Parameters
    ----------
    metric : str, function or Metric
        A name from `list_metrics`, in any letter case: a scorer name of scikit-learn's without
        ``neg_``, a common spelling such as "rmse", "auroc" or "P_10", or another such as "ks" and
        "ndcg@10". Options may stand in the name, as in "f1(average=macro)".

        A metric function of metricore's or scikit-learn's becomes the built-in metric, with its
        speed and its intervals. Any other ``function(y_true, y_pred)`` is a metric of your own, and
        returns one number. A `Metric` is copied, with another name or further options.
    higher_is_better : bool or None
        For a function of your own. It is True by default. None means that the metric has no
        direction, and so cannot steer a search.
    name : str, optional
        What results call it. By default, the given name or the function's.
    input : {"values", "labels", "scores", "probabilities", "raw_scores"}
        For a function of your own: what ``y_pred`` holds, and so what a scorer or a booster asks of
        the model. The default is "values".
    **options
        Keywords of the metric's function, such as ``max_fpr`` or ``beta``. With ``average=None``
        there is a value for each class. Two more work across families:

        - ``pos_label``, for every metric of one column of class scores, "roc_auc" and "log_loss"
          included: the class that the scores are for.
        - ``threshold``, for every metric of labels, which then takes scores. A number predicts the
          positive class, or each of several labels, where ``score >= threshold``. A list has a
          threshold for each column of a multilabel ``y_true``. "argmax" predicts the class of the
          highest column.

    Returns
    -------
    Metric
        Call it as ``metric(y_true, y_pred)``, or pass it wherever a metric's name is taken.

    Raises
    ------
    ValueError
        For an unknown name or option. The message suggests the nearest known ones.

    See Also
    --------
    mean_metric : A metric of your own that also works in batches.

    Notes
    -----
    **Options in a name.** A value is a number, True, False, None, text, or a list such as
    ``[cat, dog]``. Text needs quotes only where it could be read as one of the others, or has a
    comma, a bracket or "=". Nothing is run as code.

    **Classes.** Without ``pos_label``, a metric takes the positive class that its function does.
    With a numeric ``threshold``, the classes must then be 0 and 1, or -1 and 1. On the classes 1
    and 2, scikit-learn's average precision takes 1 and its AUC takes 2, so computing such metrics
    together needs ``pos_label``.

    A matrix with a column for each class is read as in `evaluate`. A metric's own ``labels`` must
    list its classes in sorted order, unless the columns are named after them.

    **A function of your own** gets all rows of a slice, so they must fit in memory. Its intervals
    come from the bootstrap, which calls it for each resample. The metric pickles if the function
    does.

    - The arguments are read-only NumPy arrays, with equally many rows, at least one, and no NaN or
      infinity. Numbers come as int64 or float64, and booleans as 0 and 1.
    - With ``pos_label``, a ``threshold``, or a table's ``pos_label``, it gets 0 and 1 in place of
      the classes. Unless ``input`` is "values", a model's columns come in the sorted order of their
      classes.
    - Weights come as ``sample_weight=``. They are an error if it does not take that keyword.
    - Several threads may call it at once.
    - An exception in it reaches you unchanged, with notes that name the metric, the model and the
      slice. To say that the value is undefined, return NaN.

    Examples
    --------
    >>> import metricore as mc
    >>> f1 = mc.metric("f1", threshold=0.5)
    >>> f1([0, 1, 1, 1], [0.6, 0.5, 0.9, 0.2])
    0.6666666666666666
    >>> mc.metric("rmse").higher_is_better
    False
    >>> def worst_shortfall(y_true, y_pred):
    ...     return (y_true - y_pred).max()
    >>> mc.metric(worst_shortfall, higher_is_better=False)([3, 5], [4, 2])
    3.0
    """
    given: Any = name if metric is None else metric
    if isinstance(given, Metric):
        return _changed(given, higher_is_better, name, input, options)
    if isinstance(given, partial) and not given.args and name_of_function(given.func, {}):
        given, options = given.func, given.keywords | options
    source = name_of_function(given, options) if callable(given) else given
    if source is None and callable(given):
        if higher_is_better is _UNSET:
            higher_is_better = not is_library_loss(given)
        return _of_user(
            given, False, higher_is_better, name, "values" if input is _UNSET else input, options
        )
    if not isinstance(source, str):
        raise_bad_parameter(
            "name", source, "the name of a metric, such as 'roc_auc', or a function"
        )
    stem, written = split_options(source)
    name = source if name is None else checked_name(name)
    built_in = SingleMetric(stem, _joined(source, written, options), name=name)
    _require_its_own(built_in.spec.declaration, higher_is_better=higher_is_better, input=input)
    return built_in


def _changed(given: Metric, higher_is_better: Any, name: Any, input: Any, options: Any) -> Metric:
    """With another name, or further options."""
    _require_its_own(given, higher_is_better=higher_is_better, input=input)
    name = given.name if name is None else checked_name(name)
    if isinstance(given, SingleMetric):
        options = given.options | _joined(given.name, given.options_in_name, options)
        return SingleMetric(given.source, options, name=name)
    if options:
        raise InvalidParameterError(f"{given.name} is a combination. Give options to its members.")
    renamed = copy.copy(given)
    renamed.name = name
    return renamed


def _joined(name: str, written: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Those that are ``written`` in a name cannot be changed, or the name would be untrue."""
    for option in written.keys() & options.keys():
        raise InvalidParameterError(f"{name} sets {option} already. Leave it out.")
    return written | options


def _require_its_own(known: Any, **arguments: Any) -> None:
    for argument, value in arguments.items():
        if value is not _UNSET and value != (own := getattr(known, argument)):
            raise_bad_parameter(argument, value, f"{own!r} for {known.name}, or leave it out")


def mean_metric(
    function: Callable[..., Any],
    /,
    higher_is_better: bool | None = False,
    name: str | None = None,
    input: str = "values",
    **options: Any,
) -> Metric:
    """Make a metric of your own that is the weighted mean of a term for each row.

    Unlike a function in `metric`, it works in an `Accumulator` and on data beyond memory, and has
    the intervals and tests of a mean, such as the paired t-test.

    Parameters
    ----------
    function : callable
        ``function(y_true, y_pred)`` gets some rows, as the arrays that `metric` describes, and
        returns a finite number for each. A row's term must not depend on the other rows.
    higher_is_better : bool or None
        None means that the metric has no direction.
    name : str, optional
        What results call it. By default, the function's name.
    input : {"values", "labels", "scores", "probabilities", "raw_scores"}
        What ``y_pred`` holds, and so what a scorer or a booster asks of the model.
    **options
        ``pos_label`` is as in `metric`, and so is ``threshold`` if ``input`` is "labels". Other
        keywords go to ``function``.

    Returns
    -------
    Metric
        Its value is ``sum(weight * term) / sum(weight)``.

    Examples
    --------
    >>> import numpy as np
    >>> import metricore as mc
    >>> def cost(y_true, y_pred):
    ...     return np.where(y_pred < y_true, 3 * (y_true - y_pred), y_pred - y_true)
    >>> mc.mean_metric(cost)([3, 5], [4, 2])
    5.0
    """
    return _of_user(function, True, higher_is_better, name, input, options)


def _of_user(
    function: Any,
    is_mean: bool,
    higher_is_better: Any,
    name: Any,
    input: Any,
    options: dict[str, Any],
) -> SingleMetric:
    shared = ["pos_label", "threshold"] if input == "labels" else ["pos_label"]
    ours = {option: options.pop(option) for option in shared if option in options}
    return SingleMetric(
        UsersFunction.checked(function, name, is_mean, higher_is_better, input, options), ours
    )


def as_metric(given: Any) -> Metric:
    """Nothing says which way a function of the user's is better, so it must be wrapped."""
    if isinstance(given, Metric):
        return given
    if not (isinstance(given, str) or name_of_function(given, {})):
        wanted = "a name such as 'roc_auc', mc.metric(name, ...) or mc.metric(function, ...)"
        raise_bad_parameter("A metric", given, wanted)
    return metric(given)
