"""Many metrics, models and slices of a table in one call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from metricore._core.table import Table
from metricore._engine.run import evaluate_source
from metricore._engine.tables.notes import value_table
from metricore._engine.tables.request import Request
from metricore._sources.opening import open_source


def evaluate(
    data: Any,
    metrics: Any,
    *,
    y_true: Any,
    y_pred: Any,
    sample_weight: Any = None,
    group: Any = None,
    by: Any = None,
    period: str | Mapping[Any, str] | None = None,
    pos_label: Any = None,
    threshold: float | Sequence[float] | Mapping[Any, Any] | None = None,
    direction: str | Mapping[Any, str] = "higher",
    labels: Any = None,
    missing: Literal["raise", "drop", "keep"] = "raise",
    min_rows: int | None = None,
    confidence: float | None = None,
    cluster: Any = None,
    method: str = "auto",
    resamples: int = 1000,
    seed: int = 0,
    curves: bool = False,
    memory_limit: int | str | None = None,
) -> Table:
    """Compute every metric of every model, on each slice of a table.

    Metrics share their work: the threshold metrics of a model and slice come from one sort, and the
    label metrics from one count. Where a metric is undefined its value is nan, and the table's
    notes say how often and why. No warnings are issued.

    Parameters
    ----------
    data : table, path, stream, or Dask or Spark DataFrame
        The result is the same for all of these:

        - A dict of arrays, or a pandas, polars or Arrow table.
        - Files: a path or URL, a glob, a folder, a Delta table, a list of them, or `Files`.
        - A stream, which is read once: a polars LazyFrame, a DuckDB relation, a pyarrow Dataset,
          anything with ``__arrow_c_stream__``, or an iterable of tables.
        - A Spark or Dask DataFrame, or a dict of Dask arrays, which is scored on its cluster.
    metrics : str, Metric, or a list or dict of them
        Names from `list_metrics`, or objects from `metric`, `mean_metric` and `combine`. A name may
        have options, as in "roc_auc(max_fpr=0.1)", and the result keeps it as you wrote it. A dict
        gives each metric a name of your own.
    y_true : column name
        The outcome. A list of columns holds several outputs or labels.
    y_pred : column name, or a list or dict with one per model
        A model with a column per class is a list within that list, as in ``[["p0", "p1", "p2"]]``,
        or one column of lists, tensors or Spark ML vectors. Its predicted label is the class of the
        highest column. A dict gives each model a name of your own.
    sample_weight : column name, optional
        The weight of each row. With weights, a count such as "tp" is a sum of weights.
    group : column name, or a list of them, optional
        The query or user within which a grouped metric, such as "ndcg@10", is computed before
        averaging. Other metrics ignore it.
    by : column name, a list of them, `cube` or `rollup`, optional
        Each combination of values that occurs is a slice, with result rows of its own. The values
        may be numbers, text, dates, times or any hashable objects. There may be up to 1,000,000
        slices.
    period : {"day", "week", "month", "quarter"} or dict, optional
        Cuts the dates or times of ``by`` into periods, in their own time zone. Weeks are ISO weeks.
        Of several columns, it cuts each that holds dates or ISO text such as "2025-03-04". A dict
        names the columns instead, as in ``{"opened": "quarter", "observed": "month"}``. A column
        that is named, or is the only one, may also hold numbers such as 20250304.
    pos_label : number, str or bool, optional
        The positive one of two classes, for every metric of classes that has none of its own. A
        metric of numbers, such as "somers_d" or "ndcg", accepts only the highest value.
    threshold : float, list or dict, optional
        For metrics of labels on scores: a row is predicted positive where ``score >= threshold``.
        For multilabel data, a list has a threshold for each label. A dict has one for each model.
    direction : {"higher", "lower"} or dict
        Which scores point to the positive class. It is never guessed. A dict names the models that
        differ from the default. With "lower", a row is predicted positive where
        ``score <= threshold``, and AUC, the other metrics of scores, their intervals and their
        tests are reversed too. "lower" needs one column of scores, and is an error for metrics of
        probabilities or values, such as "brier" and "rmse".
    labels : list, optional
        The class of each column of a model. It also gives the order of the classes for weighted
        kappa, and resolves whether "Cat" and "cat" are one class or two.
    missing : {"raise", "drop", "keep"}
        What to do with a null, NaN or NaT in a column that is used. "drop" leaves out the row for
        all models, and counts it in a note. Infinite values are never dropped. "keep" makes such
        cells of a ``by`` column a last slice, None. In other columns they are still an error.
    min_rows : int, optional
        Slices with fewer rows are left out, and counted in a note. Their rows are still checked,
        and still count in the larger slices of a cube.
    confidence : float, optional
        Adds a confidence interval at this level, such as 0.95, as the columns ``low``, ``high`` and
        ``method``.
    cluster, method, resamples, seed
        How the intervals are found: see `compare`. They do nothing without ``confidence``.
    curves : bool
        For `Table.to_html`, with two classes: also counts the positives and traces each score's
        ROC, precision-recall and calibration curves, in the same pass. No value changes. It keeps
        each model's scores once more, as AUC does, and spills them beyond ``memory_limit``.
    memory_limit : int or str, optional
        In bytes, or text such as "1GB". Files that need more are streamed, and what must be kept of
        the rows of files and streams goes to temporary files. Metrics such as silhouette, and the
        bootstrap of those that order the rows, need all rows at once, and raise MemoryError if
        those do not fit. It has no effect on a table that is in memory already, nor on a cluster's
        workers, as a note then says.

    Returns
    -------
    EvaluationTable
        The ``by`` columns, ``model``, ``metric``, ``value`` and ``rows``. Slices are sorted by
        value, but pandas categories, polars enums and ordered Arrow dictionaries keep their own
        order. Models and metrics follow in the given order. A metric with ``average=None`` has a
        row for each class of the whole table, which a column ``class`` names.

    Raises
    ------
    ValueError
        For bad input, as the metric's function would. The message names the model and the row, or
        for a file the line and column. After ``missing="drop"`` on a table in memory, row numbers
        count the rows that are left.

    See Also
    --------
    compare : Test whether models differ.
    Accumulator : Feed the batches yourself.

    Notes
    -----
    **Undefined values.** What a plain call would warn of becomes one note per metric, with the
    number of slices concerned and the first of them.

    - AUC with one class, precision with nothing flagged, and a slice without weight give nan, also
      where the function would return 0 with a warning.
    - A value that the function gives by convention and without a warning is kept, such as the MCC
      of a constant prediction or the R² of a constant target.
    - If some classes are undefined, an average of a label metric over classes has the function's
      value and a note. An average of AUC or of average precision is nan.

    **Classes.** The classes and the positive one are resolved on the whole table, so log loss has a
    value on a slice that lacks a class. Averages such as "f1_macro" run over the classes in the
    slice.

    Without ``pos_label``, and unless the classes are 0 and 1 or -1 and 1, a note says which class
    is positive. It is an error if the metrics would disagree on that. A column of scores that is
    named after a class, such as "p_bad", makes that class the positive one. You must set
    ``pos_label`` if the models' names point to different classes, or if such a column has
    ``direction="lower"``.

    Weighted kappa takes the order of the classes from ``labels``, from ordered categories or from
    their numbers. Text without an order is an error. A number that no row has is not a step on the
    scale, so list all grades in ``labels``.

    **A column for each class.** The first rule that applies gives each column its class. `Metric`
    and `Accumulator` follow the last three too, with the names of a data frame.

    1. The order of ``labels``.
    2. The columns' names, such as "dog", "p_dog" or "class_2". Names that fit only some classes are
       an error, unless they merely number the columns.
    3. The sorted order of the classes, if there are as many classes as columns.
    4. The columns' numbers from 0, if the classes are such numbers. Not all of them need occur.

    Such input is then read as follows.

    - For a metric of one score, such as AUC, two columns that add up to 1 give the positive class's
      column. Two that go beyond 0 to 1, as logits do, give their difference, unless they have names
      that are not the classes'.
    - A one-hot ``y_true`` gives one class for each row, where the metric needs that. Columns such
      as "is_dog" and "p_dog" are paired by name, and so are several outputs.
    - Rounded probabilities are used as they are, if each row's sum is within 0.015 of 1, plus
      0.0005 for each column.
    - Rows of weight 0 with the label -1, -99, -100, -999, -9999 or 255 are padding, and are left
      out. With a weight, such a label is an error where it would shift the column numbers, unless
      ``labels`` lists it. The labels -1, 0 and 1 are three classes.

    Metrics of logits, such as "logistic_loss", and of probabilities, such as "log_loss", cannot be
    asked for in one call.

    **Cells.** The same values give the same result from every container and file.

    - When text is matched, outer spaces, the kind of a space and the way an accent is encoded do
      not count.
    - Labels that differ only in letter case or a full stop, or as "01" and "1" do, are an error,
      since they may be one class or two. List one spelling in ``labels`` to join them, or both to
      keep them apart, which also keeps their outer spaces.
    - Text labels and predictions with no class in common are an error, unless ``labels`` lists them
      all.
    - A decimal becomes the nearest float, unless that would make two scores or two ids equal.
    - ``direction="lower"`` never rounds integers. Unsigned ones from 2**63 on then work only where
      all rows are in memory, and are an error in batches.

    **Memory.** The default ``memory_limit`` is half of the machine's memory, or of the lowest
    cgroup limit, such as a container's or a Slurm job's. Slices, classes and the result are held in
    memory, outside the limit. A large Parquet row group is decoded a few columns at a time, through
    a temporary file. Only a file in Arrow's stream format holds a whole record batch. Temporary
    files are temporary, and their space is freed even if the process is killed.

    The first 32 slices of ``by`` have a state each. Rows of other slices are set aside, at 16 more
    bytes a row, and scored many slices at a time, so many slices cost little more than a few. Rows
    are also set aside until all classes have appeared, so that files need not be read twice for
    that. Grouped metrics keep 8 or 16 bytes of id for each row. From files and streams, a single
    group, or a single slice of a gathered metric such as Kendall's tau, raises MemoryError if it
    takes more than 16 MB and about a fifth of the limit. A ranking metric without ``group`` has one
    group per slice. Scores must fit a 64-bit type, or be decimals of up to 15 digits.

    **Groups.** The rows of a group may be anywhere in the data. They keep their order, so
    ``ties="input"`` holds. Ids are matched by value: 1, 1.0 and True are one group. Numbers of up
    to 64 bits are kept as they are, and other ids become a 128-bit BLAKE2 digest. With a trillion
    ids, the chance of any collision is under 1e-14.

    **Streams.** A pyarrow reader or scanner, any other ``__arrow_c_stream__`` and an iterable are
    read with all their columns. The tables of an iterable may differ in size and type, but a column
    must not turn from numbers to text. Each table is copied, so a generator may reuse its arrays.
    If a source fails, its own error is raised.

    **Errors.** An error about a cell gives its place, such as "line 779 of clicks.csv" or "row 33
    of partition 2". Reading stops at the first batch with a bad cell, so the count is "at least".
    With ``by`` or on a cluster, that cell may not be the first bad one.

    **Dask.** Each partition is computed once, and may be empty or of one class. Where all rows must
    be loaded, the partitions are computed once more, to learn their size. Partitions of a few
    million rows work best. The client receives a few thousand rows and the results. Only the
    columns in use are read, except after a merge whose result is used twice, as in a filter or
    ``assign``: select columns before such a step.

    Dask gives shuffled rows in no fixed order, so a shuffle must run once for all columns.
    ``repartition`` and ``set_index(sorted=True)`` do not count as shuffles.

    - A dict of Series or arrays is not optimized, so each Series reads all columns of its frame. It
      is refused if its columns come from different shuffles, or if its arrays were each taken from
      a frame that was shuffled, or whose partitions were both split and joined.
    - Other functions, such as `roc_auc_score` and `Accumulator.update`, load each Series or array
      separately. They refuse one that comes from a shuffle. They also refuse an array from a frame
      that has a second input, as in a merge, or that was repartitioned by an unsorted index.
    - ``psi``, ``ttest_1samp``, ``ttest_ind`` and the analyses of variance pair no rows, so they
      load each sample once, in any order.
    - Your own function may also order rows at random. So a column that is loaded separately is
      computed twice, as is the first block of each array in a dict with several sources. It is an
      error if the two runs differ, by more than a relative 1e-4 for floats.
    - Rows that were paired wrongly before the call cannot be detected. That happens if you compute
      or persist the columns of a shuffled frame one by one, or add a column from ``map_partitions``
      to such a frame before ``persist()``.

    **Spark.** The columns in use are computed once, in ``mapInArrow``, so a source with ``rand()``
    or ``sample`` is safe. Partial results are cached until the call returns: a score for each row
    and model for AUC, next to nothing for sums, and all columns in use for intervals. A task holds
    one batch of up to 32 MB, about 4 million shuffled rows, or one whole group or cluster. A
    retried task counts once. Bad input raises the same error on the driver as it does in memory.

    Examples
    --------
    >>> import metricore as mc
    >>> data = {
    ...     "day": [1, 1, 1, 2, 2, 2],
    ...     "click": [0, 1, 0, 1, 1, 0],
    ...     "score": [0.25, 0.75, 0.5, 0.25, 1.0, 0.5],
    ... }
    >>> metrics = ["auc", "recall"]
    >>> mc.evaluate(data, metrics, y_true="click", y_pred="score", by="day", threshold=0.5)
    day  model  metric  value  rows
      1  score     auc      1     3
      1  score  recall      1     3
      2  score     auc    0.5     3
      2  score  recall    0.5     3
    """
    request = Request(
        metrics,
        y_true=y_true,
        y_pred=y_pred,
        sample_weight=sample_weight,
        group=group,
        by=by,
        period=period,
        cluster=cluster,
        pos_label=pos_label,
        threshold=threshold,
        direction=direction,
        labels=labels,
        missing=missing,
        min_rows=min_rows,
        has_intervals=confidence is not None,
        curves=curves,
    )
    if confidence is None:
        return evaluate_source(open_source(data), request, memory_limit)
    from metricore._analysis.intervals.choice import checked_settings
    from metricore._analysis.intervals.inference import infer

    settings = checked_settings(confidence, method, resamples, seed)
    found = infer(open_source(data), request, memory_limit, settings, is_paired=False)
    return value_table(
        found.inputs, found.values, low=found.low, high=found.high, method=found.methods
    )
