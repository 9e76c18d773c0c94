"""`Accumulator`: metrics of rows that come in batches."""

from __future__ import annotations

import contextlib
import contextvars
import io
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any, BinaryIO, Self, TypeVar

from metricore._core.errors import InputError, raise_bad_parameter, require_no_url
from metricore._core.inputs.arrays import Array
from metricore._core.output.atomic import FilePath, replacing
from metricore._engine.accumulators import answers
from metricore._engine.accumulators.columns import (
    BatchReader,
    ColumnInfo,
    GivenBatch,
    first_classes,
    joined_info,
    restored_info,
    stored_info,
)
from metricore._engine.accumulators.settings import Settings
from metricore._engine.accumulators.small_batches import BatchBuffer, BufferPolicy, form_of
from metricore._engine.accumulators.states import StateSet, require_rows
from metricore._engine.accumulators.stored_metrics import are_same, functions_in
from metricore._engine.metric import Metric
from metricore._engine.single import require_one_kind_of_prediction
from metricore._engine.tables.request import named_metrics
from metricore._metricore import Lock
from metricore._metrics.thresholds.sweep import Sweep
from metricore._statistics.change import Change
from metricore._statistics.classes import NO_CLASSES, restored_classes, stored_classes
from metricore._statistics.store.spill import Spill
from metricore._statistics.stored import container
from metricore._statistics.stored.form import DamagedStateError, Stored, blaming_the_file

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
    from_logits : bool
        Whether ``y_pred`` holds logits: one for two classes, or one for each class or label. Each
        metric then gives its value on their exact sigmoid or softmax. A metric of labels predicts
        the most likely class, and a ``threshold`` is a probability.
    ignore_index : int, optional
        Rows or positions with this value in ``y_true`` are left out, whatever is predicted there.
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
    >>> import metricore as mc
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
        from_logits: bool = False,
        ignore_index: int | None = None,
        memory_limit: int | float | str | None = None,
        spill_dir: FilePath | None = None,
        exact: bool = True,
    ) -> None:
        settings = Settings(metrics, from_logits, ignore_index, exact)
        if not settings.from_logits:
            require_one_kind_of_prediction(settings.members)
        self._start(settings, Spill(memory_limit, spill_dir))

    def _start(self, settings: Settings, spill: Spill) -> None:
        self._settings, self._spill = settings, spill
        self._states = StateSet(settings.members, spill, settings.exact)
        self._info, self._classes = ColumnInfo(), NO_CLASSES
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
        may span batches. In a column for each class, -inf masks that class.

        If ``y_pred`` has three axes or more, each entry of ``y_true`` is a row: ``y_pred`` has the
        same shape, or is (batch, positions, classes), or (batch, classes, height, width).
        ``sample_weight`` and ``group`` then have a value for each position, or for each example.
        """
        buffer = self._buffer
        if buffer is not None and buffer.add(y_true, y_pred, sample_weight, group):
            return
        del buffer  # Or it would stay in memory beside the next.
        given = GivenBatch.read(self._settings, y_true, y_pred, sample_weight, group)
        try:
            self._locked(self._update, given)
        except InputError as error:
            given.origin.locate(error)
            raise

    def merge(self, other: Accumulator) -> Self:
        """Add the rows of another accumulator of the same metrics, and return this one.

        ``other`` stays as it is, and can be updated or closed afterwards.

        Examples
        --------
        >>> import metricore as mc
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
        return self._locked(self._result, self._settings.metrics)

    def sweep(self, metric: Any = None) -> Sweep:
        """The curves and thresholds of all rows so far, which must fit in memory.

        It needs an exact metric of one column of scores, such as "roc_auc". ``metric`` names the
        one whose positive class to take, where they differ. The thresholds are on the scale of
        ``y_pred``, so with ``from_logits`` they are logits.

        Examples
        --------
        >>> import metricore as mc
        >>> acc = mc.Accumulator("roc_auc")
        >>> acc.update([0, 0], [0.25, 0.5])
        >>> acc.update([1, 1], [0.625, 0.75])
        >>> acc.sweep().best_threshold("f1").threshold
        0.625
        """
        positions = self._settings.positions_of(metric)
        return self._locked(lambda: answers.sweep_of(self._open_states(), positions))

    def confusion_matrix(self, metric: Any = None, *, normalize: str | None = None) -> Array:
        """That of all rows so far, as from `confusion_matrix`.

        It needs a metric of labels, such as "accuracy", and up to 1,024 classes unless that is
        "cohen_kappa". ``metric`` names the one whose threshold to take, where they differ.

        Examples
        --------
        >>> import metricore as mc
        >>> acc = mc.Accumulator("accuracy")
        >>> acc.update([0, 1], [0, 2])
        >>> acc.update([2, 2], [2, 2])
        >>> acc.confusion_matrix().tolist()
        [[1, 0, 0], [0, 0, 1], [0, 0, 2]]
        """
        positions = self._settings.positions_of(metric)
        return self._locked(
            lambda: answers.confusion_of(self._open_states(), positions, self._info, normalize)
        )

    def bounds(self) -> dict[str, tuple[float, float]]:
        """For each metric of the scores' order, an interval that is sure to hold the exact value.

        `result` lies inside it. Unless ``exact=False``, both ends are that result.

        Examples
        --------
        >>> import metricore as mc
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
        saved = new._settings.metrics
        for key, metric in given.items():
            if key not in saved or not are_same(saved[key], metric):
                new.close()
                raise ValueError(
                    f"metrics has {key!r}, and the file has no such metric with these settings. "
                    f"It has {list(saved)}. Pass them as they were when it was saved."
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
        metrics = self._settings.metrics
        own = {k: m for k, m in metrics.items() if any(map(callable, functions_in(m)))}
        return {"file": file.getvalue(), "spill_dir": folder, "metrics": own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        folder = state["spill_dir"]  # Another machine may lack it.
        spill = Spill(None, folder if folder and os.path.isdir(folder) else None)
        self._read(io.BytesIO(state["file"]), "The pickled state", spill, state["metrics"])

    def __repr__(self) -> str:
        state = "closed" if self._is_closed else f"{self.rows:,} row{'s' * (self.rows != 1)}"
        return f"<Accumulator({self._settings.describe(self._spill.limit)}): {state}>"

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
        buffer = form and self._policy.start(
            batch, form, self._settings, self._states, self._classes
        )
        if buffer:
            self._buffer = buffer
        elif batch.y_true.shape[0] or (batch.y_pred.ndim == 1 and given.info.scale is None):
            change, info = self._adding(given, self._states)
            classes = first_classes(self._states.metrics, self._classes, batch)
            change.set(self, _info=info, _classes=classes)
            Change(change, self._policy.noting_taken(batch, form)).commit()

    def _adding(self, given: GivenBatch, states: StateSet) -> tuple[Change, ColumnInfo]:
        is_plain = given.batch.y_pred.ndim == 1 and given.info.scale is None
        if is_plain and not self._settings.from_logits:
            return states.prepare(given.batch), self._info
        read = BatchReader(self._settings, given, self._info)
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

    def _result(self, names: Collection[Any]) -> dict[str, Any]:
        return answers.values_from(self._settings, names, self._readings(names), self._info)

    def _bounds(self) -> dict[str, tuple[float, float]]:
        metrics = self._settings.metrics
        return {
            name: answers.bounds_from(name, metric, own, self._info)
            for name, metric, own in answers.by_metric(
                self._settings, metrics, self._readings(metrics)
            )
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

    def _readings(self, names: Collection[Any]) -> answers.Readings:
        return self._open_states().readings(self._settings.positions(names), self._info.names)

    def _open_states(self) -> StateSet:
        self._require_open()
        require_rows(self.rows)
        return self._whole_states()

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
        self._settings.require_same(other._settings)

    def _stored(self) -> Stored:
        self._require_open()
        fields, arrays = self._whole_states().store()
        own = {"memory_limit": self._spill.limit, "first_classes": stored_classes(self._classes)}
        return Stored(self._settings.stored() | own | stored_info(self._info) | fields, arrays)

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
        with contextlib.ExitStack() as on_failure, blaming_the_file():
            spill = Spill(wanted.limit or fields["memory_limit"], wanted.parent)
            self._start(Settings.restored(fields, given), spill)
            self._info = restored_info(fields)
            on_failure.callback(self.close)
            self._classes = first_classes(
                self._states.metrics, NO_CLASSES, restored_classes(fields["first_classes"])
            )
            self._states.restore(fields, arrays)
            on_failure.pop_all()


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise_bad_parameter("path", path, "the path of a file")
    require_no_url(path, "path")
