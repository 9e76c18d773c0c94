"""Declarations of the user's own functions."""

from __future__ import annotations

import inspect
import math
import reprlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore import _statistics as statistics
from metricore._core.columns import Truth, check_columns, check_truth
from metricore._core.errors import (
    InvalidParameterError,
    ZeroWeightsError,
    check_choice,
    check_flag,
    naming,
    raise_bad_parameter,
)
from metricore._core.inputs import as_labels, as_numbers, as_weights
from metricore._core.inputs.arrays import Array, as_array, raise_if_any
from metricore._core.positive import Positive, checked_pos_label
from metricore._core.two_classes import TwoClasses
from metricore._metrics.declaration import Declaration, Input, Sampling, Terms
from metricore._metrics.identity import settings_digest
from metricore._metrics.spec import MetricSpec

if TYPE_CHECKING:
    from metricore._statistics.base import Need

INPUTS = ("values", "labels", "scores", "probabilities", "raw_scores")


class UsersFunction(NamedTuple):
    """A function with its options. It gets NumPy arrays, and what it gives is checked."""

    #: None in an accumulator that was loaded without it, since a file holds no code.
    function: Callable[..., Any] | None
    name: str
    is_mean: bool
    higher_is_better: bool | None
    input: Input
    options: Mapping[str, Any] = {}
    #: From `settings_digest`. It is stored, and tells apart functions that share their name.
    digest: str = ""

    @classmethod
    def checked(
        cls,
        function: Any,
        name: Any,
        is_mean: bool,
        higher_is_better: Any,
        input: Any,
        options: Any,
    ) -> UsersFunction:
        if not callable(function):
            raise_bad_parameter("The metric", function, "a function of y_true and y_pred")
        if name is None:
            name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
        if higher_is_better is not None:
            higher_is_better = check_flag("higher_is_better", higher_is_better)
        check_choice("input", input, INPUTS)
        digest = settings_digest(function, options)
        return cls(function, checked_name(name), is_mean, higher_is_better, input, options, digest)

    def spec(self) -> MetricSpec:
        statistic = statistics.TermSums if self.is_mean else statistics.UsersColumns

        def need(*, pos_label: Any = None) -> Need:
            measure = partial(self.terms if self.is_mean else self.value, pos_label=pos_label)
            return statistics.Need(statistic, measure, is_shared=False)

        def terms(axes: tuple[int, int], pos_label: Any) -> Terms:
            return Terms(partial(self.terms, pos_label=pos_label))

        declaration = Declaration(
            self.name,
            None,
            "",
            need,
            None,
            self.higher_is_better,
            (-math.inf, math.inf),
            "numbers" if self.input == "values" else "classes",
            self.input,
            sampling=Sampling(terms) if self.is_mean else Sampling(),
            takes_weights=self.is_mean or _accepts(self.function, "sample_weight"),
            takes_any_truth=True,
            takes_indicators=True,
        )
        return MetricSpec(declaration)

    def value(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, *, pos_label: Any
    ) -> float:
        weights = {}
        if sample_weight is not None:
            weights["sample_weight"] = _as_argument(as_weights(sample_weight))
            check_truth(Truth(as_labels(y_true, "y_true"), weights["sample_weight"]))
            if not weights["sample_weight"].any():
                raise ZeroWeightsError
        value = self._call(y_true, y_pred, weights, pos_label)
        if np.ndim(value) != 0 or np.asarray(value).dtype.kind not in "biuf":
            raise TypeError(
                f"{self.name} returned {reprlib.repr(value)}. Return one real number or, for "
                "mc.mean_metric, one for each row."
            )
        return float(value)

    def terms(self, y_true: Any, y_pred: Any, *, pos_label: Any) -> Array:
        y_true, subject = as_labels(y_true, "y_true"), f"The result of {self.name}"
        given = self._call(y_true, y_pred, {}, pos_label)
        terms = np.asarray(given if np.isscalar(given) else as_numbers(given, subject), np.float64)
        if terms.shape not in ((len(y_true),), (len(y_true), 1)):
            raise TypeError(
                f"{subject} has shape {terms.shape}. Return a term for each of the {len(y_true)} "
                "rows, or use mc.metric for a function that returns one number."
            )
        raise_if_any(
            subject, ~np.isfinite(terms), "non-finite", "Return a finite term for every row."
        )
        return terms.reshape(-1)

    def _call(self, y_true: Any, y_pred: Any, weights: dict[str, Array], pos_label: Any) -> Any:
        """``pos_label`` is for predicted labels. With scores, the engine has applied it."""
        if self.function is None:
            raise InvalidParameterError(
                f"{self.name} is a function of yours, and a file holds no code. Pass it in "
                "metrics= to Accumulator.load."
            )
        y_true, y_pred = as_labels(y_true, "y_true"), as_labels(y_pred, "y_pred")
        check_columns(y_true, y_pred)
        if pos_label is not None:
            classes = TwoClasses(y_true)
            y_true = classes.marks(classes.positive(Positive(checked_pos_label(pos_label))))
            y_pred = as_array(y_pred) == pos_label
        truth, predicted = _as_argument(y_true), _as_argument(y_pred)
        with naming(f"the metric {self.name!r}"):
            return self.function(truth, predicted, **weights, **self.options)


def checked_name(name: Any) -> str:
    if not isinstance(name, str) or not name:
        raise_bad_parameter("name", name, "some text")
    return name


def is_library_loss(function: Any) -> bool:
    """For the functions of ours and of scikit-learn's that are no named metric."""
    function = function.func if isinstance(function, partial) else function
    module, name = (getattr(function, part, None) or "" for part in ("__module__", "__name__"))
    is_library = module.startswith(("metricore", "sklearn.metrics"))
    return is_library and (name.endswith(("_loss", "_error")) or module == "metricore.losses")


def _as_argument(column: Any) -> Array:
    """Read-only, since other metrics use the memory. Wide, so that 0 - 1 cannot wrap around."""
    array = as_array(column)
    if array.dtype.kind in "biuf" and array.itemsize <= 8:
        is_whole = array.dtype.kind != "f" and (array.dtype != np.uint64 or array.max() < 2**63)
        array = array.astype(np.int64 if is_whole else np.float64, copy=False)
    view = array.view()
    view.flags.writeable = False
    return view


def _accepts(function: Any, keyword: str) -> bool:
    try:
        inspect.signature(function).bind_partial(**{keyword: None})
    except TypeError:
        return False
    except ValueError:  # A built-in function has no signature, and the call will tell.
        pass
    return True
