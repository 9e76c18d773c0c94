"""`Accumulator`: metrics of rows that come in batches."""

from __future__ import annotations

import contextlib
import contextvars
import io
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, BinaryIO, Self, TypeVar

from metricore._core.errors import check_flag, raise_bad_parameter
from metricore._core.inputs.arrays import Array
from metricore._core.output.atomic import FilePath, replacing
from metricore._engine.accumulators.answers import bounds_from, confusion_of, sweep_of, value_from
from metricore._engine.accumulators.columns import (
    BatchReader,
    ColumnInfo,
    GivenBatch,
    first_classes,
    joined_info,
    restored_info,
    stored_info,
)
from metricore._engine.accumulators.small_batches import BatchBuffer, BufferPolicy, form_of
from metricore._engine.accumulators.states import ReducedMetric, StateSet
from metricore._engine.accumulators.stored_metrics import (
    are_same,
    functions_in,
    restored_metric,
    stored_metric,
    with_functions,
)
from metricore._engine.metric import Metric
from metricore._engine.single import require_one_kind_of_prediction
from metricore._engine.tables.request import named_metrics
from metricore._metricore import Lock
from metricore._metrics.thresholds.sweep import Sweep
from metricore._statistics.change import Change
from metricore._statistics.classes import NO_CLASSES, restored_classes, stored_classes
from metricore._statistics.store.spill import Spill
from metricore._statistics.stored import container
from metricore._statistics.stored.form import DamagedStateError, Stored, require_stored
from metricore._statistics.stored.values import as_key, from_json, to_json

T = TypeVar("T")


class Accumulator:
    """Metrics of rows that come in batches, from one process or from many.

    Any batching and any order of merging give the result of one call on all rows. A batch that is
    rejected, or that meets a full disk, leaves the accumulator as it was. After Ctrl-C, all metrics
    have the batch or none has, and `rows` tells which.

    Parameters
    ----------
    metrics : str, Metric, or a list or dict of them
        Names from `list_metrics`, or objects from `metric`, `mean_metric` and `combine`. The keys
        of a dict name the results. A metric that needs all rows at once, such as the silhouette, is
        rejected.
    memory_limit : int or str, optional
        Bytes, or text such as "1GB". Metrics of order and of groups keep rows, and those beyond
        the limit go to disk. The result stays exact.
    spill_dir : path, optional
        Where they go; by default the folder for temporary files. The file has no name, and its
        space is freed by `close` or when the process ends, even if that is killed.
    exact : bool
        With False, threshold metrics keep a few MB of bins in place of the rows, and `bounds` says
        how far off they can be.

    Examples
    --------
    >>> acc = mc.Accumulator(["roc_auc", "brier_score"])
    >>> acc.update([0, 0], [0.25, 0.5])
    >>> acc.update([1, 1], [0.5, 0.75])
    >>> acc.result()
    {'roc_auc': 0.875, 'brier_score': 0.15625}
    """

    def __init__(
        self,
        metrics: Any,
        *,
        memory_limit: int | float | str | None = None,
        spill_dir: FilePath | None = None,
        exact: bool = True,
    ) -> None:
        self._start(metrics, memory_limit, spill_dir, exact)
        require_one_kind_of_prediction(self._states.metrics)

    def _start(self, metrics: Any, memory_limit: Any, spill_dir: Any, exact: bool) -> None:
        self._metrics, self._info = named_metrics(metrics), ColumnInfo()
        members = [member for metric in self._metrics.values() for member in metric.members]
        exact = check_flag("exact", exact)
        self._spill = Spill(memory_limit, spill_dir)
        self._states, self._classes = StateSet(members, self._spill, exact), NO_CLASSES
        self._lock, self._is_closed = Lock(), False
        self._buffer: BatchBuffer | None = None
        self._policy = BufferPolicy()

    @property
    def rows(self) -> int:
        """How many it has taken, in batches and in merges."""
        buffer = self._buffer  # Once, since another thread may be emptying it.
        return self._states.rows if buffer is None else buffer.rows_before + buffer.rows

    def update(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, group: Any = None
    ) -> None:
        """Add a batch. It may be empty or of one class, and its arrays may be reused afterwards.

        Where only some batches have ``sample_weight``, the other rows have the weight 1. A group
        may span batches.
        """
        buffer = self._buffer
        if buffer is not None and buffer.add(y_true, y_pred, sample_weight, group):
            return
        del buffer  # Or it would stay in memory beside the next.
        given = GivenBatch.read(self._states.metrics, y_true, y_pred, sample_weight, group)
        self._locked(self._update, given)

    def merge(self, other: Accumulator) -> Self:
        """Add the rows of another accumulator of the same metrics, and return this one.

        ``other`` stays as it is, and can be updated or closed afterwards.

        Examples
        --------
        >>> first, second = mc.Accumulator("roc_auc"), mc.Accumulator("roc_auc")
        >>> first.update([0, 1], [1, 2])
        >>> second.update([0, 1], [3, 4])
        >>> first.merge(second).result()
        {'roc_auc': 0.75}
        """
        self._require_mergeable(other)
        # In one order, so that two threads that merge in opposite directions cannot deadlock.
        first, second = (self, other) if id(self) < id(other) else (other, self)
        first._locked(second._locked, self._merge, other)
        return self

    def reset(self) -> None:
        """Forget all rows, as between two epochs."""
        self._locked(self._reset)

    def result(self) -> dict[str, Any]:
        """The value of each metric on all rows so far. More batches may follow.

        A metric with ``average=None`` gives an array, in the sorted order of the classes.
        """
        return self._locked(self._result)

    def sweep(self, metric: Any = None) -> Sweep:
        """The curves and thresholds of all rows so far, which must fit in memory.

        It needs an exact metric of one column of scores, such as "roc_auc". ``metric`` names the
        one whose positive class to take, where they differ.

        Examples
        --------
        >>> acc = mc.Accumulator("roc_auc")
        >>> acc.update([0, 0], [0.25, 0.5])
        >>> acc.update([1, 1], [0.625, 0.75])
        >>> acc.sweep().best_threshold("f1").threshold
        0.625
        """
        return self._locked(lambda: sweep_of(self._open_states(), self._positions(metric)))

    def confusion_matrix(self, metric: Any = None, *, normalize: str | None = None) -> Array:
        """That of all rows so far, as from `confusion_matrix`.

        It needs a metric of labels, such as "accuracy", and up to 1,024 classes unless that is
        "cohen_kappa". ``metric`` names the one whose threshold to take, where they differ.

        Examples
        --------
        >>> acc = mc.Accumulator("accuracy")
        >>> acc.update([0, 1], [0, 2])
        >>> acc.update([2, 2], [2, 2])
        >>> acc.confusion_matrix().tolist()
        [[1, 0, 0], [0, 0, 1], [0, 0, 2]]
        """
        return self._locked(
            lambda: confusion_of(
                self._open_states(), self._positions(metric), self._info.names, normalize
            )
        )

    def bounds(self) -> dict[str, tuple[float, float]]:
        """For each metric of the scores' order, an interval that is sure to hold the exact value.

        `result` lies inside it. Unless ``exact=False``, both ends are that result.

        Examples
        --------
        >>> acc = mc.Accumulator(["roc_auc", "log_loss"], exact=False)
        >>> acc.update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4])
        >>> low, high = acc.bounds()["roc_auc"]
        >>> low <= 0.75 <= high
        True
        """
        return self._locked(self._bounds)

    def save(self, path: FilePath) -> None:
        """Write everything to one file, which is either complete or as it was before.

        Every later release can `load` it.
        """
        _check_path(path)
        self._locked(self._save, path)

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        memory_limit: int | float | str | None = None,
        spill_dir: FilePath | None = None,
        metrics: Any = None,
    ) -> Self:
        """The accumulator that `save` wrote, ready for more batches. No code in the file is run.

        ``memory_limit`` is by default the one that it had. A file that is cut short, damaged or
        from a newer release raises ValueError.

        A file holds no function of yours. It gives its result and merges without one, but to take
        more batches it needs them in ``metrics``, which matches them by name.
        """
        _check_path(path)
        given = {} if metrics is None else named_metrics(metrics)
        with open(os.path.expanduser(path), "rb") as file:
            new = cls.__new__(cls)
            new._read(file, repr(os.fsdecode(path)), Spill(memory_limit, spill_dir), given)
        for key, metric in given.items():
            if key not in new._metrics or not are_same(new._metrics[key], metric):
                new.close()
                raise ValueError(
                    f"metrics has {key!r}, and the file has no such metric with these settings. "
                    f"It has {list(new._metrics)}. Pass them as they were when it was saved."
                )
        return new

    def close(self) -> None:
        """Give back the memory and the disk space. It cannot be used afterwards."""
        self._locked(self._close)

    def __enter__(self) -> Self:
        self._require_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        file, folder = io.BytesIO(), self._spill.parent
        self._locked(lambda: container.write(file, self._stored()))
        own = {k: m for k, m in self._metrics.items() if any(map(callable, functions_in(m)))}
        return {"file": file.getvalue(), "spill_dir": folder, "metrics": own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        folder = state["spill_dir"]  # Another machine may lack it.
        spill = Spill(None, folder if folder and os.path.isdir(folder) else None)
        self._read(io.BytesIO(state["file"]), "The pickled state", spill, state["metrics"])

    def __repr__(self) -> str:
        settings = "" if self._spill.limit is None else f", memory_limit={self._spill.limit}"
        settings += "" if self._states.exact else ", exact=False"
        state = "closed" if self._is_closed else f"{self.rows:,} row{'s' * (self.rows != 1)}"
        return f"<Accumulator({list(self._metrics)}{settings}): {state}>"

    def _locked(self, function: Callable[..., T], *arguments: Any) -> T:
        """In a context of its own, so that Ctrl-C cannot leave NumPy's warnings muted."""
        run: Callable[..., T] = contextvars.copy_context().run
        return self._lock.call(run, function, *arguments)

    def _update(self, given: GivenBatch) -> None:
        self._require_changeable()
        batch, form = given.batch, form_of(given)
        if form and self._buffer is not None and self._buffer.add_read(batch):
            return
        self._flush()
        if form and (buffer := self._policy.start(batch, form, self._states, self._classes)):
            self._buffer = buffer
        elif batch.y_true.shape[0] or (batch.y_pred.ndim == 1 and given.info.scale is None):
            change, info = self._adding(given, self._states)
            classes = first_classes(self._states.metrics, self._classes, batch)
            change.set(self, _info=info, _classes=classes).set(self._policy, form=form).commit()

    def _adding(self, given: GivenBatch, states: StateSet) -> tuple[Change, ColumnInfo]:
        if given.batch.y_pred.ndim == 1 and given.info.scale is None:
            return states.prepare(given.batch), self._info
        read = BatchReader(states.metrics, given, self._info)
        return states.prepare(given.batch, read), read.info

    def _flush(self) -> None:
        """Hands the buffered rows to the states. They bring no new names or first classes."""
        if (buffer := self._buffer) is not None:
            change, _ = self._adding(buffer.seal(), self._states)
            self._policy.note(buffer)
            change.set(self, _buffer=None).commit()

    def _whole_states(self) -> StateSet:
        """With the buffered rows."""
        if not self._lock.is_nested():
            self._flush()
            return self._states
        # In a signal handler, the interrupted call is still using the states and their rows.
        own, spill = self._states, Spill(self._spill.limit, self._spill.parent)
        copy = StateSet(own.metrics, spill, own.exact)
        copy.prepare_merge(own).commit()
        if self._buffer is not None:
            self._adding(self._buffer.seal(), copy)[0].commit()
        return copy

    def _reset(self) -> None:
        self._require_changeable()
        before = self._states
        states = StateSet(before.metrics, self._spill, before.exact)
        change = Change().set(self, _states=states, _info=ColumnInfo(), _classes=NO_CLASSES)
        change.set(self, _buffer=None, _policy=BufferPolicy()).commit()
        before.close()
        self._spill.close()

    def _merge(self, other: Accumulator) -> None:
        self._require_changeable()
        other._require_open("The other accumulator")
        classes = first_classes(self._states.metrics, self._classes, other._classes)
        change = self._whole_states().prepare_merge(other._whole_states())
        change.set(self, _info=joined_info(self._info, other._info), _classes=classes).commit()

    def _result(self) -> dict[str, Any]:
        return {
            name: metric.merge(
                [
                    value_from(name, *each, self._info)
                    for each in zip(metric.members, readings, strict=True)
                ]
            )
            for name, metric, readings in self._readings()
        }

    def _bounds(self) -> dict[str, tuple[float, float]]:
        return {
            name: bounds_from(name, metric, readings, self._info)
            for name, metric, readings in self._readings()
            if any(member.state == "ordered" for member in metric.members)
            and not metric.is_per_class
        }

    def _save(self, path: FilePath) -> None:
        stored = self._stored()
        with replacing(path) as file:
            container.write(file, stored)

    def _close(self) -> None:
        Change().set(self, _is_closed=True, _buffer=None).set(self._states, rows=self.rows).commit()
        self._states.close()
        self._spill.close()

    def _readings(self) -> Iterator[tuple[str, Metric, list[ReducedMetric]]]:
        readings = iter(self._open_states().readings(self._info.names))
        for name, metric in self._metrics.items():
            yield name, metric, [next(readings) for _ in metric.members]

    def _open_states(self) -> StateSet:
        self._require_open()
        self._states.require_rows()
        return self._whole_states()

    def _positions(self, name: Any) -> list[int]:
        """Those of the members of one metric, or of all."""
        if name is not None and name not in self._metrics:
            raise_bad_parameter("metric", name, f"one of {list(self._metrics)}")
        owners = [own for own, metric in self._metrics.items() for _ in metric.members]
        return [position for position, own in enumerate(owners) if name in (None, own)]

    def _require_open(self, subject: str = "The accumulator") -> None:
        if self._is_closed:
            raise ValueError(f"{subject} is closed. Take its result or save it before closing it.")

    def _require_changeable(self) -> None:
        self._require_open()
        if self._lock.is_nested():
            raise RuntimeError(
                "Rows are added from within another call of this accumulator, as by a signal "
                "handler. Add them after that call has returned."
            )

    def _require_mergeable(self, other: Accumulator) -> None:
        if not isinstance(other, Accumulator):
            raise_bad_parameter("other", other, "an Accumulator")
        if other is self:
            raise ValueError("other is this accumulator, whose rows would count twice.")
        ours, theirs = list(self._metrics.values()), list(other._metrics.values())
        if len(ours) != len(theirs) or not all(map(are_same, ours, theirs)):
            raise ValueError(
                f"other has the metrics {theirs}, and this accumulator has {ours}. Give both the "
                "same metrics, in the same order and with the same options."
            )
        if self._states.exact != other._states.exact:
            raise ValueError(
                "Only one of the two accumulators is exact. Give both the same exact=."
            )

    def _stored(self) -> Stored:
        self._require_open()
        fields, arrays = self._whole_states().store()
        settings = {
            "metrics": [{"key": to_json(k), **stored_metric(m)} for k, m in self._metrics.items()],
            "exact": self._states.exact,
            "memory_limit": self._spill.limit,
            "first_classes": stored_classes(self._classes),
        }
        return Stored({**settings, **stored_info(self._info), **fields}, arrays)

    def _read(self, file: BinaryIO, name: str, wanted: Spill, given: Mapping[Any, Metric]) -> None:
        try:
            self._restore(*container.read(file, name), wanted, given)
        except DamagedStateError as error:
            raise ValueError(
                f"{name} is damaged: {error}. Copy it again, or load an earlier file."
            ) from error

    def _restore(
        self,
        fields: dict[str, Any],
        arrays: Any,
        wanted: Spill,
        given: Mapping[Any, Metric],
    ) -> None:
        with contextlib.ExitStack() as on_failure, _blaming_the_file():
            metrics = {as_key(from_json(m["key"])): restored_metric(m) for m in fields["metrics"]}
            require_stored(len(metrics) == len(fields["metrics"]), "two metrics have one name")
            for key in given.keys() & metrics:
                if len(given[key].members) == len(metrics[key].members):
                    metrics[key] = with_functions(metrics[key], given[key])
            limit = wanted.limit or fields["memory_limit"]
            # Whatever metrics were stored together open together.
            self._start(metrics, limit, wanted.parent, fields["exact"])
            self._info = restored_info(fields)
            on_failure.callback(self.close)
            self._classes = first_classes(
                self._states.metrics, NO_CLASSES, restored_classes(fields["first_classes"])
            )
            self._states.restore(fields, arrays)
            on_failure.pop_all()


@contextlib.contextmanager
def _blaming_the_file() -> Iterator[None]:
    """Whatever a valid file can hold was accepted once, so any rejection now means damage."""
    try:
        yield
    except DamagedStateError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise DamagedStateError(f"its content is not that of a state ({error!r:.300})") from error


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise_bad_parameter("path", path, "the path of a file")
