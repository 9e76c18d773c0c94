"""Living beside scikit-learn: the names that we leave to it, and putting ours in its place."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from metricore._extras import import_extra

#: The names in ``sklearn.metrics`` that score no predictions.
FORWARDED = frozenset(
    {
        "ConfusionMatrixDisplay",
        "DetCurveDisplay",
        "DistanceMetric",
        "PrecisionRecallDisplay",
        "PredictionErrorDisplay",
        "RocCurveDisplay",
        "check_scoring",
        "consensus_score",
        "euclidean_distances",
        "get_scorer",
        "get_scorer_names",
        "make_scorer",
        "nan_euclidean_distances",
        "pairwise_distances",
        "pairwise_distances_argmin",
        "pairwise_distances_argmin_min",
        "pairwise_distances_chunked",
        "pairwise_kernels",
    }
)

# Scikit-learn's functions and ours in their place, while the patch is on.
_swapped: dict[Callable[..., Any], Callable[..., Any]] = {}


def forward(name: str, module: str = "sklearn.metrics") -> Any:
    return getattr(_import_for(name, module), name)


def _import_for(name: str, module: str) -> ModuleType:
    return import_extra(module, "sklearn", f"metricore.{name}")


class _Patch:
    """On leaving a ``with`` block, puts things back as they were before the call."""

    def __init__(self, was_patched: bool) -> None:
        self._was_patched = was_patched

    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: object) -> None:
        if not self._was_patched:
            unpatch_sklearn()


def patch_sklearn() -> _Patch:
    """Put our functions in place of scikit-learn's, until `unpatch_sklearn` or the block's end.

    This reaches ``sklearn.metrics``, scorer names such as ``scoring="roc_auc"``, and the uses
    inside scikit-learn, such as ``estimator.score``. It does not reach a name that your own code
    imported earlier.

    A search looks its scorers up before it sends them to worker processes, so those are ours
    there too. Whatever a freshly started worker looks up itself, ``estimator.score`` included,
    stays scikit-learn's unless the worker calls this function.

    Examples
    --------
    >>> import sklearn.metrics
    >>> with mc.patch_sklearn():
    ...     sklearn.metrics.roc_auc_score is mc.roc_auc_score
    True
    """
    patch = _Patch(was_patched=bool(_swapped))
    if not _swapped:
        ours = importlib.import_module("metricore")
        for module in ("sklearn.metrics", "sklearn.metrics.cluster"):
            theirs = _import_for("patch_sklearn", module)
            for name in {*theirs.__all__} & {*ours.__all__}:
                _swapped[getattr(theirs, name)] = getattr(ours, name)
        _replace(_swapped)
    return patch


def unpatch_sklearn() -> None:
    """Undo `patch_sklearn`, also in the parts of scikit-learn that were imported since."""
    if _swapped:
        _replace({ours: theirs for theirs, ours in _swapped.items()})
        _swapped.clear()


def _replace(replacements: dict[Callable[..., Any], Callable[..., Any]]) -> None:
    by_identity = {id(old): new for old, new in replacements.items()}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] != "sklearn" or module is None:
            continue
        for attribute, value in list(vars(module).items()):
            # A function stays in the module that defines it, where pickle looks for it.
            if id(value) in by_identity and value.__module__ != name:
                setattr(module, attribute, by_identity[id(value)])
    for scorer in sys.modules["sklearn.metrics._scorer"]._SCORERS.values():
        scorer._score_func = by_identity.get(id(scorer._score_func), scorer._score_func)
