"""What the containers of an accumulator's batches say beside their values, and what follows.

States keep a model's columns in the sorted order of their classes, and give each column its class
only in the end, when all classes are known.
"""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore._core.cached import cached_property
from metricore._core.class_columns import ClassColumns, rows_without_padding
from metricore._core.columns import Column, columns_at, is_matrix, rows_at
from metricore._core.inputs import Numbers, as_numbers
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.inputs.cells import Order
from metricore._core.inputs.column_names import classes_in_names, names_of, places_by_name
from metricore._core.labels import Labels, as_classes
from metricore._core.positive import require_agreement
from metricore._core.scales import declared_scale
from metricore._core.thresholding import marked_columns
from metricore._core.two_classes import TwoClasses
from metricore._engine.accumulators import logits
from metricore._engine.accumulators.positions import Origin, as_rows, flattened
from metricore._engine.accumulators.settings import Settings
from metricore._engine.accumulators.states import read_batch
from metricore._engine.decisions import MatrixReading
from metricore._engine.matrices import columns_for, reads_class_columns, takes_one_score
from metricore._engine.metric_set import Declared
from metricore._engine.planner import defaults_of
from metricore._statistics.base import Batch
from metricore._statistics.classes import joined_classes
from metricore._statistics.stored.form import require_stored
from metricore._statistics.stored.values import from_json, to_json

if TYPE_CHECKING:
    from metricore._engine.single import SingleMetric


class ColumnInfo(NamedTuple):
    """What the containers of the batches have said beside their values."""

    #: Those of a model's columns, in the order in which the states have these.
    names: tuple[str, ...] = ()
    #: The ordered categories. An empty list stands for sorted order, even of text.
    scale: list[Any] | None = None
    #: How many classes the logits of a row are for, or 0.
    logit_classes: int = 0


class GivenBatch(NamedTuple):
    """``batch`` has the columns in the user's order, and ``info`` their names."""

    batch: Batch
    info: ColumnInfo = ColumnInfo()
    origin: Origin = Origin()

    @classmethod
    def read(cls, settings: Settings, *columns: Any) -> GivenBatch:
        metrics = settings.members
        batch, origin = as_rows(read_batch(*columns), settings)
        true_names, scale = Declared.of(metrics, *columns[:2])
        if not _has_columns(batch):
            return cls(batch, ColumnInfo((), scale), origin)
        names = names_of(columns[1])
        if batch.y_true.ndim == 2:
            if places := places_by_name(names, true_names) if names else None:
                batch = batch._replace(y_pred=columns_at(batch.y_pred, places))
            return cls(batch, origin=origin)
        if not (settings.from_logits or any(reads_class_columns(m, False) for m in metrics)):
            return cls(batch, origin=origin)
        listed = (metric.options.get("labels") for metric in metrics)
        kept = rows_without_padding(batch.truth, batch.y_pred.shape[1], listed)
        batch = Batch(*(rows_at(column, kept) for column in batch))
        return cls(batch, ColumnInfo(tuple(map(str, names)), scale), origin.keeping(kept))


def _has_columns(batch: Batch) -> bool:
    return batch.y_pred.ndim == 2 and is_matrix(batch.y_pred)


def _converted(
    convert: Callable[[SingleMetric, Numbers], Column], metric: SingleMetric, batch: Batch
) -> Batch:
    return batch._replace(y_pred=convert(metric, as_numbers(batch.y_pred, "y_pred")))


class BatchReader:
    """Gives each state the batch in the form that its metrics take.

    Attributes
    ----------
    info : ColumnInfo
        Those of all batches, with this one.
    """

    def __init__(self, settings: Settings, given: GivenBatch, earlier: ColumnInfo) -> None:
        self._batch, (names, scale, _), _ = given
        self._names, self._from_logits = names, settings.from_logits
        self._has_margins = any(metric.input == "raw_scores" for metric in settings.members)
        if names and sorted(names) == sorted(earlier.names):
            names = earlier.names
        elif names:
            names = _in_order_of_classes(names, self._present)
        self._places = (
            [self._names.index(name) for name in names] if len({*names}) == len(names) else []
        )
        batch, classes = self._batch, 0
        if self._from_logits and batch.y_true.shape[0]:
            logits.require_plain_truth(settings.members, batch, bool(names))
            if is_one_column(batch.y_true):
                classes = logits.class_count(batch)
        self.info = joined_info(earlier, ColumnInfo(names, scale, classes))

    def __call__(self, metrics: Sequence[SingleMetric]) -> Batch:
        batch, first = self._batch, metrics[0]
        has_columns, has_indicators = _has_columns(batch), not is_one_column(batch.y_true)
        if self._from_logits and has_indicators and first.spec.declaration.takes_cells:
            return flattened(batch)
        if self._from_logits and (has_indicators or not has_columns):
            return _converted(logits.of_cells, first, batch)
        if not has_columns:
            return batch
        if readers := [m for m in metrics if reads_class_columns(m, has_indicators)]:
            return self._by_class(readers, has_indicators)
        if self._from_logits:
            return _converted(logits.of_classes, first, self._in_order(batch))
        return batch

    def _by_class(self, readers: Sequence[SingleMetric], has_indicators: bool) -> Batch:
        batch, first = self._batch, readers[0]
        count = batch.y_pred.shape[1]
        if has_indicators and batch.y_true.shape[1] == count:
            batch = batch._replace(y_true=marked_columns(batch.y_true))
        for metric in readers:
            listed = metric.options.get("labels")
            if listed is not None and len(listed) == count and not has_indicators:
                columns_for(metric, self._present, count, self._names, None)  # It checks them.
                if metric.spec.declaration.takes_unsorted_columns:
                    return batch
        batch = self._in_order(batch)
        if self._from_logits:
            batch = _converted(logits.of_classes, first, batch)
        if count == 2 and takes_one_score(first):
            return batch._replace(y_pred=self._one_score(readers, batch))
        if first.input in ("scores", "any") and not self._from_logits:
            # Rows are ranked against those of other batches, whose type may be wider.
            dtype = np.float64 if first.state == "ordered" else np.float32
            return batch._replace(y_pred=logits.unmasked(batch.y_pred, dtype))
        return batch

    def _in_order(self, batch: Batch) -> Batch:
        if not self._places:
            return batch
        return batch._replace(y_pred=columns_at(batch.y_pred, self._places))

    def _one_score(self, readers: Sequence[SingleMetric], batch: Batch) -> Column:
        positive, *others = {self._positive_column(metric, batch) for metric in readers}
        if others:
            raise ValueError(
                "The metrics differ in their positive class. Set one pos_label for all."
            )
        if self._from_logits and readers[0].input != "raw_scores":  # They are converted already.
            return np.asarray(batch.y_pred)[:, positive]
        is_margin = self._has_margins and readers[0].threshold is None
        reading = MatrixReading(ClassColumns((0, 1), "numbers"), False, positive, is_margin)
        return reading.scores(batch.y_pred, False)

    @cached_property
    def _present(self) -> list[Any]:
        return list(Labels(self._batch.y_true, "y_true").require_classes().classes.tolist())

    def _positive_column(self, metric: SingleMetric, batch: Batch) -> int:
        """Of two in sorted order. It must be the same whichever classes a batch has."""
        if metric.pos_label is None and metric.default_positive != "one":
            return 1
        positive = 1 if metric.pos_label is None else metric.pos_label
        present = Labels(batch.y_true, "y_true").classes.tolist()
        if isinstance(positive, str) != isinstance(present[0], str):
            return 1  # The state rejects such a pos_label.
        classes = sorted({*present, positive})
        if positive in (-1, 0, 1):
            if classes[-1 if positive == 1 else 0] == positive:
                return int(positive == 1)
        elif len(both := classes_in_names(self.info.names, classes) or classes) > 1:
            return int(positive != both[0])
        raise ValueError(
            f"A batch does not always show which of two columns is that of the class {positive!r}. "
            "Pass that column alone."
        )


def _in_order_of_classes(names: tuple[str, ...], present: list[Any]) -> tuple[str, ...]:
    """A class that is still to come may be spelled in another case than its column."""
    classes = classes_in_names(names, present)
    if classes and isinstance(classes[0], str) and len(present) < len(classes):
        is_exact = all(any(label in name for name in names) for label in present)
        classes = classes if is_exact else tuple(label.casefold() for label in classes)
    return tuple(name for _, name in sorted(zip(classes, names, strict=True))) if classes else names


def joined_info(earlier: ColumnInfo, later: ColumnInfo) -> ColumnInfo:
    if earlier.names != later.names and sorted(earlier.names) == sorted(later.names):
        raise ValueError(
            f"The columns {reprlib.repr(earlier.names)} were sorted in another way for other rows. "
            "Pass the columns in the sorted order of their classes, as an array."
        )
    scales = (Order(own.scale, True) for own in (earlier, later) if own.scale is not None)
    counts = {earlier.logit_classes, later.logit_classes} - {0}
    if len(counts) > 1:
        raise ValueError(
            f"y_pred has logits for {later.logit_classes} classes, and earlier rows had "
            f"{earlier.logit_classes}. Pass the same columns in all batches."
        )
    return ColumnInfo(earlier.names or later.names, declared_scale(*scales), max(counts, default=0))


def stored_info(info: ColumnInfo) -> dict[str, Any]:
    names, scale, classes = info
    return {"column_names": list(names), "scale": to_json(scale), "logit_classes": classes}


def restored_info(fields: Mapping[str, Any]) -> ColumnInfo:
    """Version 1 has none of the fields, and took any text in the order of the alphabet."""
    names, scale = fields.get("column_names", []), from_json(fields.get("scale", []))
    require_stored(
        type(names) is list and all(type(name) is str for name in names), "a name is no text"
    )
    require_stored(
        scale is None or (type(scale) is list and len({*scale}) == len(scale)),
        "its scale is no list of classes",
    )
    classes = fields.get("logit_classes", 0)
    require_stored(type(classes) is int and 0 <= classes < 2**31, "its logits have no count")
    return ColumnInfo(tuple(names), scale, classes)


def first_classes(metrics: Sequence[SingleMetric], earlier: Array, later: Array | Batch) -> Array:
    """Up to two, which are kept only where the metrics might take different ones as positive."""
    defaults = defaults_of(metrics)
    if isinstance(later, Batch):
        y_true, y_pred, *_ = later
        is_binary = y_true.ndim == 1 and is_one_column(y_pred) and len(y_true) > 0
        if not (len(defaults) > 1 and len(earlier) < 2 and is_binary):
            return earlier
        later = as_classes([*dict.fromkeys(TwoClasses(y_true).classes)])
    classes = joined_classes(earlier, later)
    require_agreement(defaults, classes.tolist())
    return classes
