"""`Accumulator`: metrics of rows that come in batches."""

from __future__ import annotations

import contextlib
import contextvars
import io
import os
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, Self, TypeVar

from metricore._core.errors import adding_to_errors, check_flag, refuse_parameter
from metricore._core.output.atomic import FilePath, replacing
from metricore._metricore import Lock
from metricore._named.combine import CombinedMetric
from metricore._named.metric import Metric, require_one_kind_of_prediction
from metricore._statistics import container
from metricore._statistics.classes import restored_classes, stored_classes
from metricore._statistics.declared import (
    BatchReader,
    GivenBatch,
    joined,
    restored_declarations,
    stored_declarations,
)
from metricore._statistics.definitions import are_same, restored_metric, stored_metric
from metricore._statistics.panel import Plan, Reading, StatePanel
from metricore._statistics.positive import OnePositiveClass
from metricore._statistics.spill import Spill
from metricore._statistics.state import (
    Change,
    DamagedStateError,
    Declarations,
    Stored,
    require_stored,
)
from metricore._statistics.values import as_key, from_json, to_json
from metricore._study.request import named_metrics

T = TypeVar("T")


class Accumulator:
    """Metrics of rows that come in batches, from one process or from many.

    Any batching and any order of merging give the result of one call on all rows. A batch that is
    refused, or that meets a full disk, leaves the accumulator as it was. After Ctrl-C, all metrics
    have the batch or none has, and `rows` tells which.

    Parameters
    ----------
    metrics : str, Metric, or a list or dict of them
        Names from `list_metrics`, or objects from `metric` and `combine`. The keys of a dict name
        the results. A metric that needs all rows at once, such as the silhouette, is refused.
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
        require_one_kind_of_prediction(self._panel.plan.metrics)

    def _start(self, metrics: Any, memory_limit: Any, spill_dir: Any, exact: bool) -> None:
        self._metrics, self._declarations = named_metrics(metrics), Declarations()
        members = [member for metric in self._metrics.values() for member in metric.members]
        plan = Plan(members, check_flag("exact", exact))
        self._spill = Spill(memory_limit, spill_dir)
        self._panel, self._positive = StatePanel(plan, self._spill), OnePositiveClass(members)
        self._lock, self._is_closed = Lock(), False

    @property
    def rows(self) -> int:
        """How many it has taken, in batches and in merges."""
        return self._panel.rows

    def update(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, group: Any = None
    ) -> None:
        """Add a batch. It may be empty or of one class, and its arrays may be reused afterwards.

        Where only some batches have ``sample_weight``, the other rows have the weight 1. A group
        may span batches.
        """
        given = GivenBatch.read(self._panel.plan.metrics, y_true, y_pred, sample_weight, group)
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

    def result(self) -> dict[str, float]:
        """The value of each metric on all rows so far. More batches may follow."""
        return self._locked(self._result)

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
    ) -> Self:
        """The accumulator that `save` wrote, ready for more batches. No code in the file is run.

        ``memory_limit`` is by default the one that it had. A file that is cut short, damaged or
        from a newer release raises ValueError.
        """
        _check_path(path)
        with open(os.path.expanduser(path), "rb") as file:
            return cls._read(file, repr(os.fsdecode(path)), Spill(memory_limit, spill_dir))

    def close(self) -> None:
        """Give back the memory and the disk space. It cannot be used afterwards."""
        self._locked(self._close)

    def __enter__(self) -> Self:
        self._require_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        file = io.BytesIO()
        self._locked(lambda: container.write(file, self._stored()))
        return type(self)._from_bytes, (file.getvalue(), self._spill)

    def __repr__(self) -> str:
        settings = "" if self._spill.limit is None else f", memory_limit={self._spill.limit}"
        settings += "" if self._panel.plan.exact else ", exact=False"
        state = "closed" if self._is_closed else f"{self.rows:,} row{'s' * (self.rows != 1)}"
        return f"<Accumulator({list(self._metrics)}{settings}): {state}>"

    def _locked(self, function: Callable[..., T], *arguments: Any) -> T:
        """In a context of its own, so that Ctrl-C cannot leave the caller's warnings muted."""
        run: Callable[..., T] = contextvars.copy_context().run
        return self._lock.call(run, function, *arguments)

    def _update(self, given: GivenBatch) -> None:
        self._require_changeable()
        batch = given.batch
        if batch.y_pred.ndim == 1 and given.declarations.scale is None:
            Change(self._panel.prepare(batch), self._positive.prepare(batch)).commit()
        elif batch.y_true.shape[0]:
            read = BatchReader(self._panel.plan.metrics, given, self._declarations)
            change = Change(self._panel.prepare(batch, read), self._positive.prepare(batch))
            change.set(self, _declarations=read.declarations).commit()

    def _merge(self, other: Accumulator) -> None:
        self._require_changeable()
        other._require_open("The other accumulator")
        classes = self._positive.prepare_classes(other._positive.classes)
        change = Change(classes, self._panel.prepare_merge(other._panel))
        change.set(self, _declarations=joined(self._declarations, other._declarations)).commit()

    def _result(self) -> dict[str, float]:
        return {
            name: float(metric.merge([_value(name, reading) for reading in readings]))
            for name, metric, readings in self._readings()
        }

    def _bounds(self) -> dict[str, tuple[float, float]]:
        return {
            name: _interval(name, metric, readings)
            for name, metric, readings in self._readings()
            if any(member.state == "ordered" for member in metric.members)
        }

    def _save(self, path: FilePath) -> None:
        stored = self._stored()
        with replacing(path) as file:
            container.write(file, stored)

    def _close(self) -> None:
        self._is_closed = True
        self._panel.close()
        self._spill.close()

    def _readings(self) -> Iterator[tuple[str, Metric, list[Reading]]]:
        self._require_open()
        panel = self._panel
        # A result may spill rows. In a signal handler, the interrupted call is still using them.
        if self._lock.is_nested():
            panel = StatePanel(panel.plan, Spill(self._spill.limit, self._spill.parent))
            panel.merge(self._panel)
        readings = iter(panel.readings(self._declarations))
        for name, metric in self._metrics.items():
            yield name, metric, [next(readings) for _ in metric.members]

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
            refuse_parameter("other", other, "an Accumulator")
        if other is self:
            raise ValueError("other is this accumulator, whose rows would count twice.")
        ours, theirs = list(self._metrics.values()), list(other._metrics.values())
        if len(ours) != len(theirs) or not all(map(are_same, ours, theirs)):
            raise ValueError(
                f"other has the metrics {theirs}, and this accumulator has {ours}. Give both the "
                "same metrics, in the same order and with the same options."
            )
        if self._panel.plan.exact != other._panel.plan.exact:
            raise ValueError(
                "Only one of the two accumulators is exact. Give both the same exact=."
            )

    def _stored(self) -> Stored:
        self._require_open()
        fields, arrays = self._panel.store()
        settings = {
            "metrics": [{"key": to_json(k), **stored_metric(m)} for k, m in self._metrics.items()],
            "exact": self._panel.plan.exact,
            "memory_limit": self._spill.limit,
            "first_classes": stored_classes(self._positive.classes),
        }
        return Stored({**settings, **stored_declarations(self._declarations), **fields}, arrays)

    @classmethod
    def _from_bytes(cls, content: bytes, spill: Spill) -> Self:
        return cls._read(io.BytesIO(content), "The pickled state", spill)

    @classmethod
    def _read(cls, file: BinaryIO, name: str, wanted: Spill) -> Self:
        try:
            return cls._restored(*container.read(file, name), wanted)
        except DamagedStateError as error:
            raise ValueError(
                f"{name} is damaged: {error}. Copy it again, or load an earlier file."
            ) from error

    @classmethod
    def _restored(cls, fields: dict[str, Any], arrays: Any, wanted: Spill) -> Self:
        with contextlib.ExitStack() as on_failure, _blaming_the_file():
            metrics = {as_key(from_json(m["key"])): restored_metric(m) for m in fields["metrics"]}
            require_stored(len(metrics) == len(fields["metrics"]), "two metrics have one name")
            limit = wanted.limit or fields["memory_limit"]
            new = cls.__new__(cls)  # Whatever metrics were stored together open together.
            new._start(metrics, limit, wanted.parent, fields["exact"])
            new._declarations = restored_declarations(fields)
            on_failure.callback(new.close)
            new._positive.prepare_classes(restored_classes(fields["first_classes"])).commit()
            new._panel.restore(fields, arrays)
            on_failure.pop_all()
        return new


@contextlib.contextmanager
def _blaming_the_file() -> Iterator[None]:
    """Whatever a valid file can hold was accepted once, so any refusal now means damage."""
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
        refuse_parameter("path", path, "the path of a file")


def _value(name: str, reading: Reading) -> float:
    with adding_to_errors(f"This is the metric {name!r}."):
        return reading.value()


def _interval(name: str, metric: Metric, readings: list[Reading]) -> tuple[float, float]:
    lows, highs = [], []
    weights = metric.weights if isinstance(metric, CombinedMetric) else (1,)
    for reading, weight in zip(readings, weights, strict=True):
        low, high = reading.bounds() or (_value(name, reading),) * 2
        lows.append(low if weight > 0 else high)
        highs.append(high if weight > 0 else low)
    return float(metric.merge(lows)), float(metric.merge(highs))
