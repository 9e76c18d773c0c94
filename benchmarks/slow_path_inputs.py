"""The inputs of slow_paths.py: one for each metric of the registry, and some for other calls."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

import metricore as mc

sys.path.append(str(Path(__file__).parents[1] / "tests/engine/named"))
from named_cases import ENTRIES, sample_for

#: The work of these grows with the square of the rows.
MOST_ROWS = {"silhouette_score": 4000, "silhouette_samples": 4000}
#: The default power would only repeat the squared error.
FURTHER_OPTIONS = {"power": 1.5}
WIDTH = 10


class Problem(NamedTuple):
    """One call. Without a ``metric``, the plain function is its only entry point."""

    function: Callable[..., Any]
    options: Mapping[str, Any]
    columns: tuple[Any, ...]
    roles: Mapping[str, Any] = {}
    metric: mc.Metric | None = None
    #: Along the last axis. The first is the prediction among the columns.
    candidates: Any = None
    #: Whether the function only gives the expected value, for a metric that has none.
    is_stand_in: bool = False


def of_entry(entry: Any, rows: int) -> Problem:
    width = sample_for(entry).candidates[0, ..., 0].size
    sample = sample_for(entry, rows // width)  # A matrix has that many cells.
    candidates = sample.candidates
    if candidates.ndim == 2 and candidates.dtype.kind == "f":
        # The tests want ties, which would spare us most of the ordering.
        candidates = candidates + np.random.default_rng(1).uniform(0, 0.01, candidates.shape)
    options = sample.options | {k: v for k, v in FURTHER_OPTIONS.items() if k in entry.parameters}
    return Problem(
        entry.function,
        sample.entry.options | options,
        (sample.y_true, np.ascontiguousarray(candidates[..., 0])),
        sample.roles,
        mc.metric(sample.name, **options),
        candidates,
        is_stand_in=entry.spec.declaration.function is None,
    )


def scores(rng: Any, rows: int) -> tuple[Any, ...]:
    return rng.integers(0, 2, rows), rng.random(rows)


def curve(rng: Any, rows: int) -> tuple[Any, ...]:
    return np.sort(rng.random(rows)), rng.random(rows)


def labels(rng: Any, rows: int) -> tuple[Any, ...]:
    return rng.integers(0, WIDTH, rows), rng.integers(0, WIDTH, rows)


def points(rng: Any, rows: int) -> tuple[Any, ...]:
    return rng.normal(size=(rows, WIDTH)), rng.integers(0, WIDTH, rows)


def values(rng: Any, rows: int) -> tuple[Any, ...]:
    return rng.uniform(0.1, 3, rows), rng.uniform(0.1, 3, rows)


def narrow_values(rng: Any, rows: int) -> tuple[Any, ...]:
    return tuple(column.astype(np.float32) for column in values(rng, rows))


# A matrix has as many cells as the other inputs have rows.


def outputs(rng: Any, cells: int, width: int = WIDTH) -> tuple[Any, ...]:
    return tuple(column.reshape(-1, width) for column in values(rng, cells // width * width))


def class_scores(rng: Any, cells: int) -> tuple[Any, ...]:
    return np.arange(cells // WIDTH) % WIDTH, rng.dirichlet([1] * WIDTH, cells // WIDTH)


def indicators(rng: Any, cells: int) -> tuple[Any, ...]:
    return tuple(rng.integers(0, 2, (2, cells // WIDTH, WIDTH)))


def label_scores(rng: Any, cells: int) -> tuple[Any, ...]:
    """Wide, since scikit-learn goes through the rows in Python."""
    shape = (cells // 50, 50)
    return (np.arange(cells).reshape(shape) % 7 < rng.integers(1, 7, shape)) * 1, rng.random(shape)


def sparse_indicators(rng: Any, cells: int) -> tuple[Any, ...]:
    rows, marks = np.arange(cells) // 4, np.ones(cells, bool)
    return tuple(
        scipy.sparse.csr_array((marks, (rows, columns)), (rows[-1] + 1, 100))
        for columns in rng.integers(0, 100, (2, cells))
    )


_OF_MATRICES = ["mean_squared_error", "mean_absolute_error", "mean_absolute_percentage_error"]
_OF_MATRICES += ["mean_squared_log_error", "mean_pinball_loss", "median_absolute_error", "r2_score"]
_OF_MATRICES += ["explained_variance_score", "d2_absolute_error_score"]
_OF_INDICATORS = ["accuracy_score", "hamming_loss", "f1_score", "multilabel_confusion_matrix"]
_CURVES = ["roc_curve", "precision_recall_curve", "det_curve", "confusion_matrix_at_thresholds"]
_OF_LABELS = ["confusion_matrix", "multilabel_confusion_matrix", "classification_report"]
_OF_LABELS += ["precision_recall_fscore_support", "contingency_matrix", "pair_confusion_matrix"]
_OF_LABELS += ["homogeneity_completeness_v_measure"]
_OF_LISTS = ["coverage_error", "label_ranking_average_precision_score", "label_ranking_loss"]
_OF_LISTS += ["dcg_score", "ndcg_score", "roc_auc_score", "average_precision_score"]

#: What the registry leaves out: results that are no single number, and other shapes of input.
OTHER_CALLS: dict[str, tuple[Callable[..., tuple[Any, ...]], list[str]]] = {
    "scores": (scores, _CURVES),
    "a curve": (curve, ["auc"]),
    "10 classes": (labels, _OF_LABELS),
    "10 features": (points, ["silhouette_samples", "calinski_harabasz_score"]),
    "float32": (narrow_values, ["mean_squared_error", "r2_score", "mean_poisson_deviance"]),
    "3 outputs": (partial(outputs, width=3), _OF_MATRICES),
    "10 outputs": (outputs, _OF_MATRICES),
    "100 outputs": (partial(outputs, width=100), _OF_MATRICES),
    "class scores": (class_scores, ["log_loss", "brier_score_loss", "hinge_loss"]),
    "indicators": (indicators, _OF_INDICATORS),
    "sparse indicators": (sparse_indicators, _OF_INDICATORS),
    "label scores": (label_scores, _OF_LISTS),
}
_OPTIONS = {"f1_score": {"average": "macro"}, "classification_report": {"output_dict": True}}


@functools.lru_cache(maxsize=1)
def _columns(make: Callable[..., tuple[Any, ...]], rows: int) -> tuple[Any, ...]:
    return make(np.random.default_rng(0), rows)


def of_function(name: str, make: Callable[..., tuple[Any, ...]], rows: int) -> Problem:
    return Problem(getattr(mc, name), _OPTIONS.get(name, {}), _columns(make, rows))


def with_threshold(name: str, rows: int) -> Problem:
    y_true, y_score = _columns(scores, rows)
    candidates = np.stack([y_score, y_score**2, 1 - y_score], axis=1)
    return Problem(
        lambda truth, score: mc.metric(name)(truth, score >= 0.5),
        {},
        (y_true, y_score),
        metric=mc.metric(name, threshold=0.5),
        candidates=candidates,
        is_stand_in=True,
    )


def problems(rows: int) -> Iterator[tuple[str, Callable[[], Problem]]]:
    """The name of each, and what makes it."""

    def rows_of(name: str) -> int:
        return min(rows, MOST_ROWS.get(name, rows))

    for entry in ENTRIES:
        name = entry.name + "@k" * entry.needs_cutoff
        yield name, partial(of_entry, entry, rows_of(name))
    for name in ("f1", "accuracy"):
        yield f"{name} (threshold)", partial(with_threshold, name, rows)
    for shape, (make, names) in OTHER_CALLS.items():
        for name in names:
            yield f"{name} ({shape})", partial(of_function, name, make, rows_of(name))
