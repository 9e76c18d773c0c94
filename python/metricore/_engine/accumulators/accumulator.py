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

    Any batching and any order of merging give the result of one call on all rows: the same bits for
    unweighted AUC without ``max_fpr`` and for unweighted counts of classes, and within 1e-12
    otherwise. Threads may share an accumulator, and their calls take turns.

    Parameters
    ----------
    metrics : str, Metric, or a list or dict of them
        Names from `list_metrics`, or objects from `metric`, `mean_metric` and `combine`. The keys
        of a dict name the results.
    from_logits : bool
        Whether ``y_pred`` holds logits: one for two classes, or one for each class or label. Each
        metric then gives its value on their exact sigmoid or softmax. A ``threshold`` is still a
        probability.
    ignore_index : int, optional
        Rows or positions with this value in ``y_true`` are left out, whatever is predicted there.
    memory_limit : int or str, optional
        Bytes, or text: "1GB" is 10**9 bytes and "1GiB" is 2**30. Rows that do not fit go to disk,
        and the result stays exact. Rows fill up to half of the limit, and the rest is room to work
        on them. Bounded states and your own batch are outside it, and allocators round up, so allow
        for 1.4 times the limit and a few MB.
    spill_dir : path, optional
        Where rows go on disk. By default, the folder for temporary files.
    exact : bool
        With False, "roc_auc", "average_precision", "gini" and "ks" keep at most 131,072 bins, or 4
        MB, in place of the rows. They then need one column of scores, and weights of zero or more.
        `bounds` says how far off they can be. All other metrics stay exact.

    Notes
    -----
    **What each metric keeps** is its `Metric.state`.

    - "bounded": a few sums per output, class or bin for losses, errors, R² and calibration; four
      counts per class for accuracy, F1, MCC and the like; and a total for each pair of labels that
      occurs for kappa, ``threshold="argmax"`` and the agreement of clusterings. Counts are exact up
      to 2**53 rows.
    - "ordered": every score and weight, for AUC, average precision, KS, operating points, median
      and quantile errors, and calibration error in quantile bins.
    - "grouped": every row, by group, for NDCG, MAP, MRR and group AUC. One group is ranked in
      memory.
    - "gathered": every row, for Kendall's tau, Harrell's C, Spearman, the Gini of amounts and the
      calibration slope. `result` needs them in memory, so a batch that takes them beyond 16 MB and
      a quarter of ``memory_limit`` raises MemoryError.
    - "whole-data": the constructor rejects silhouette, Calinski-Harabasz, Davies-Bouldin, and a
      function of your own that is not a `mean_metric`.

    An ordered score takes 4 bytes if it is float32 or narrower, or an integer up to 2**24, and
    otherwise 8. Two classes' labels take none, and a weight takes 8. A matrix takes that for each
    column, plus 1 byte for each label, or 1 for the class (2 beyond 255 columns), and a row of
    logits takes 8 for each class. The median error and D² of absolute or pinball loss take 8 for
    each output, or for D² 4 if ``y_true`` is that narrow.

    **Logits.** Classes are the numbers of the columns, from 0.

    - AUC and other metrics of order take single logits as they are. With a logit for each class
      they take each class's log-odds, and top-k accuracy takes the logits.
    - Log loss, cross-entropy and the training losses use log-sum-exp, without clipping.
    - Metrics of labels predict positive from a logit of 0, or the class of the highest logit.
    - Brier score and other metrics of probabilities or values get the sigmoid or softmax in
      float64. A function of your own gets what its ``input`` asks for, by default probabilities.

    Other numbers as classes are an error, since one may be padding, unless each metric has
    ``labels`` or ``pos_label``. Text classes follow the columns in sorted order, but a metric of
    labels then needs a ``threshold``. A matrix as ``y_true`` marks several labels, so "log_loss"
    and other metrics that need a softmax reject a one-hot target. For labels, "logistic_loss" is
    the mean over all cells, like PyTorch's ``BCEWithLogitsLoss``.

    **Spilling.** Except on Windows, spill files have no name, so ``df`` counts them but ``du``
    does not. Their space is freed by `close`, or when the process ends in any way. A forked
    child holds it too, until it closes its copy or ends. An accumulator keeps one file open, which
    takes a second descriptor beyond 256 MiB.

    With a limit of 26 MB or more, scores are written once, to 64 ranges, and read once. `result`
    must scatter them again under a smaller limit, if later scores drift away from the first, if a
    range outgrows a quarter of the limit, and for several columns. That, and scattering rows to
    groups, can double the files for a while. Several columns can triple them, or quadruple them for
    one class against another. Tied scores are only counted then, so a tie may be larger than
    memory.

    Time and disk grow in proportion to the rows, plus one more pass each time that they grow by the
    number of ranges in a pass, which is 16 to 512. The list of pieces on disk stays in memory
    outside the limit, which matters only if the rows take thousands of times the limit.

    **Interruptions.** All metrics take a batch or a merge in one step.

    - After Ctrl-C, or another exception from a signal handler, all metrics have the batch or none
      has, and `rows` tells which. The accumulator stays usable, from any thread.
    - A signal handler can save it, pickle it or take its result. Adding rows there raises
      RuntimeError.
    - A forked child gets its own accumulator, with the batches that were complete. Neither process
      can change the other's rows, in memory or on disk.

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
        """The number of rows taken so far, in batches and in merges."""
        buffer = self._buffer  # Once, since another thread may be emptying it.
        return self._states.rows if buffer is None else buffer.rows_before + buffer.rows

    def update(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, group: Any = None
    ) -> None:
        """Add a batch. It may be empty or of one class, and its arrays may be reused afterwards.

        Parameters
        ----------
        y_true, y_pred : array-like
            As for the metrics' functions, or sequences and images as in the Notes.
        sample_weight : array-like, optional
            The weights may all be zero. Rows of a batch without weights have the weight 1.
        group : array-like, optional
            The query or user of each row, for a grouped metric. A group may span batches.

        Raises
        ------
        ValueError
            For bad rows, and for rows that clash with earlier ones: a third class, other columns,
            text after numbers, or scores that no one 64-bit type holds. Also for errors beyond
            float64 in the median error and D², even where they would not affect the median. Row
            numbers count from the start of the batch. A batch that one metric rejects, or that
            meets a full disk, reaches none of them, and the accumulator stays usable.

        Notes
        -----
        **Classes.** Labels are matched by value, so 1, 1.0 and True are one class, and each batch
        may have its own dtype, container or categories. Which class is positive, and which class a
        column stands for, follows from all batches together. A data frame's columns are matched to
        the classes by name, as in `evaluate`. Ordered categories keep their order in weighted
        kappa. A matrix of label indicators holds 1 for a label that applies, and otherwise 0 or -1.

        With a column per class, no ``labels``, and a class that has not come yet, each class is
        summed for every column that it may get, which is slower. Beyond 64 columns, the classes
        must then be the column numbers. Two columns for a metric of one score must add up to 1,
        unless some metric takes logits or ``from_logits`` is set.

        **Masked classes.** In a column for each class, -inf masks that class, for metrics of scores
        or of logits. A masked true class ranks last, and its loss is infinite. -inf is an error in
        all classes of a row, in a single column, among labels, for "hinge_loss", and in two columns
        for a loss with ``pos_label``.

        **Sequences and images.** If ``y_pred`` has three axes or more, each entry of ``y_true`` is
        a row. ``sample_weight`` and ``group`` then have a value for each position or for each
        example, and a ranking metric needs ``group``. An error names the position in your array.

        - ``y_true`` of (N, T) goes with (N, T, C). With three axes, the classes come last.
        - (N, H, W) or (N, 1, H, W) goes with (N, C, H, W) or (N, H, W, C). So do volumes.
        - Two arrays of one shape are a mask and a score for each position. Axes of length 1 do not
          matter. An average over labels, such as "f1_macro", is then an error, unless such an axis
          shows that there is one channel. For positions, flatten both. For a mask for each label,
          move that axis last and reshape to (rows, labels).
        - Two matrices of (N, L) are L labels or outputs. With ``ignore_index`` or a weight for each
          entry they are positions: "accuracy" is that of the cells, and "roc_auc" and average
          precision need ``average="micro"``. Single cells of several labels cannot be ignored.

        **Speed.** On average an update is linear in its rows, however many classes came before. A
        batch of up to 256 kB is checked and buffered in one native call, which changes only the
        time. The buffer takes up to 1 MB, or twice what the counts of very many classes do, within
        ``memory_limit``. NumPy arrays and CPU tensors are quickest, unless they have ignored rows
        or three axes. These batches are not buffered, and have a fixed cost for each state:

        - the first, and any whose dtypes or columns differ from those of the batch before
        - text labels or ids, sparse matrices, and data frames with a column per class
        - a new class, where the metrics limit the classes
        - unusual values, such as negative weights or probabilities that do not add up to 1
        - weighted rows for a ranking metric, and a matrix as the truth of a loss of probabilities
          or logits
        - all, if a metric is a function of your own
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
        """Add the rows of another accumulator, and return this one.

        Parameters
        ----------
        other : Accumulator
            It needs the same metrics, in the same order and with the same options, and the same
            ``exact``, ``from_logits`` and ``ignore_index``. It stays as it is, and can be updated
            or closed afterwards.

        Notes
        -----
        A merge that fails changes nothing. For ``ties="input"``, rows are in the order of the
        updates, and those of ``other`` come last. Up to 32 spill files are shared with other
        accumulators, and the rows of any further ones are copied.

        Two functions of your own count as one metric if they agree in their name, their code and
        the values that they hold: options, defaults, closure variables and attributes. Global
        variables are not compared.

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
        """Compute each metric on all rows so far. More batches may follow.

        Any warnings come here, once. For a bounded metric this is quick. For the others it costs as
        much as one call on all rows, plus reading any that are on disk.

        Returns
        -------
        dict
            A float for each metric's name. A metric with ``average=None`` gives an array, in the
            sorted order of the classes.

        Raises
        ------
        ValueError
            For what more rows could fix: no rows, no weight, or fewer classes than columns.
        """
        return self._locked(self._result, self._settings.metrics)

    def sweep(self, metric: Any = None) -> Sweep:
        """Return the curves and thresholds of all rows so far, which must fit in memory.

        It needs an exact metric of one column of scores, such as "roc_auc".

        Parameters
        ----------
        metric : str, optional
            The name of the metric whose positive class to take, where they differ.

        Returns
        -------
        Sweep
            Its thresholds are on the scale of ``y_pred``, so with ``from_logits`` they are logits.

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
        """Return the confusion matrix of all rows so far.

        It needs a metric of labels, such as "accuracy". Beyond 1,024 classes, only "cohen_kappa"
        keeps the matrix.

        Parameters
        ----------
        metric : str, optional
            The name of the metric whose threshold to take, where they differ.
        normalize : {"true", "pred", "all"}, optional
            As in `metricore.confusion_matrix`.

        Returns
        -------
        ndarray of shape (classes, classes)
            True classes down, and predicted ones across.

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
        """Return intervals that are sure to hold the exact values, for ``exact=False``.

        A bin holds the scores that share their leading bits, so scores that are packed near 0 or 1
        keep their resolution. For AUC on smooth probabilities, the interval is narrower than 2e-4.

        Returns
        -------
        dict
            ``(low, high)`` for each metric with an ordered state. `result` lies inside it. Where
            the metric is exact, both ends are that result.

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
        """Write the accumulator to one file, which every later release can `load`.

        Parameters
        ----------
        path : path
            An existing file is replaced only once the new one is complete, even if the process is
            killed.

        Raises
        ------
        TypeError
            If a name or an option is not a number, text, a date, a time or a list of them. The same
            holds for pickling. The accumulator stays usable.

        Notes
        -----
        Saving and loading work in pieces, so a state may be larger than memory. Scores with a
        column per class are sorted by class for the file, in a copy that spills like the rows
        themselves. A pickle holds the same bytes, but all in memory. Like any pickle, load it only
        from a source that you trust.

        On Linux the new file has no name until it is complete. On NFS and on other systems, a
        process that is killed while it saves leaves a file ``.metricore-*.tmp`` in the same folder.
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
        """Read a file that `save` wrote. No code in the file is run.

        Parameters
        ----------
        path : path
            Labels such as pandas periods and intervals need pandas to load.
        memory_limit : int or str, optional
            By default, the one that was saved.
        spill_dir : path, optional
            By default, the folder for temporary files.
        metrics : Metric, or a list or dict of them, optional
            Your own functions, of which a file holds only the sums and the name. The accumulator
            gives its result and merges without them, but needs them to take more batches. They are
            matched as in `merge`, except that their code is not compared.

        Returns
        -------
        Accumulator
            Ready for more batches.

        Raises
        ------
        ValueError
            If the file is cut short, damaged or from a newer release.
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
        """Free the memory and the disk space, as the end of a ``with`` block does.

        The accumulator cannot be used afterwards.
        """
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
