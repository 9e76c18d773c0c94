"""`monitor`: the public function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from metricore._analysis.monitoring.check_selection import run_checks
from metricore._analysis.monitoring.counting import CountingPlan, PeriodCounts
from metricore._analysis.monitoring.figures import Figures, bins_table, reference_table
from metricore._analysis.monitoring.findings import Findings
from metricore._analysis.monitoring.further import FurtherValues, further_metrics
from metricore._analysis.monitoring.options import (
    MonitorOptions,
    MonitorTask,
    check_limits,
    check_task,
    check_threshold,
)
from metricore._analysis.monitoring.performance import MonitorTarget
from metricore._analysis.monitoring.psi import check_floor
from metricore._analysis.monitoring.result import MonitorTable
from metricore._analysis.monitoring.roles import ColumnRoles
from metricore._analysis.monitoring.wording import Wording
from metricore._core.errors import ZeroWeightsError, check_choice, check_flag, check_integer
from metricore._engine.memory import limit_in_bytes
from metricore._engine.metric import Metric
from metricore._engine.run import fold
from metricore._engine.tables.periods import UNITS
from metricore._sources.opening import open_source
from metricore._statistics.store.spill import Spill

_MOST_LIFT_BINS = 1_000


def monitor(
    data: Any,
    baseline: Any,
    *,
    by: str,
    y_pred: str | Sequence[str],
    y_true: str | None = None,
    sample_weight: str | None = None,
    metrics: Any = None,
    period: str | None = None,
    variables: str | Sequence[str] | None = None,
    flags: str | Sequence[str] = (),
    special: Mapping[str, Any] | None = None,
    threshold: float | None = None,
    pos_label: Any = None,
    higher_is_safer: bool = False,
    probabilities: bool | None = None,
    task: MonitorTask | None = None,
    lift_bins: int = 10,
    psi_limits: tuple[float, float] = (0.1, 0.25),
    floor: float = 1e-4,
    memory_limit: int | str | None = None,
) -> MonitorTable:
    """Drift from a baseline, and performance where labels have arrived, for each period.

    Parameters
    ----------
    data : table, path, stream, or Dask or Spark DataFrame
        Whatever `evaluate` takes, with one row per model call, in any order. It is read once.
    baseline : Baseline, path or table
        A `Baseline`, the path of a saved one (``.json``), or data to fit one on. If it has
        the label, each period is held against its performance.
    by : str
        The column that gives a row's period. Rows without one are left out, and counted in the
        notes. There may be at most 5,000 periods.
    y_pred : str or list of str
        The score, or one per model. The baseline must have it.
    y_true : str, optional
        The label. Rows without one count for drift, but not for performance.
    sample_weight : str, optional
        The column that says how much each row matters: 0 or more. Shares, means, rates and
        performance are weighted. A row is still one observation, so tests use effective sizes, and
        scaling all weights changes no finding. Rows of weight 0 are left out. A ``baseline`` that
        is data is weighted by the same column. A note says so if only one side has weights.
    metrics : str, Metric, or a list or dict of them, optional
        Further metrics of each score in each period that has labels, as in `evaluate`. They take
        the response and the threshold of this call, and raise no flag. With ``higher_is_safer``, a
        metric of probabilities gets ``1 - score``, one of other class scores ``-score``, and one
        of values, such as MAE, the score as it is.
    period : {"day", "week", "month", "quarter"}, optional
        Cuts a ``by`` column of dates or times, in its own time zone. Weeks are ISO weeks.
        By default each value of ``by`` is a period.
    variables : list of str, optional
        The columns to watch for drift besides the score. By default all that the baseline has,
        other than ``by``, ``y_true``, ``sample_weight`` and ``flags``.
    flags : list of str
        Columns of 0/1, true/false or yes/no, such as approval, whose rate is wanted.
    special : dict, optional
        As in `Baseline.fit`, where ``baseline`` is data.
    threshold : float, optional
        For the confusion matrix: a row is called positive where ``score >= threshold``.
        By default 0.5 if all scores, the baseline's too, lie between 0 and 1.
    pos_label : number, str or bool, optional
        The label of a response, such as a bad loan. By default 1, true or yes.
    higher_is_safer : bool
        Low scores point to the positive class, as on a scorecard. A row is then called positive
        where ``score <= threshold``.
    probabilities : bool, optional
        Whether the scores are held against the response rate. By default those from 0 to 1 are,
        unless they are uniform, as percentiles are, or always 0 or 1.
    task : {"classification", "regression"}, optional
        By default a regression if the label has fractions, or more than ten values.
    lift_bins : int
        The rows of each lift and gain table.
    psi_limits : (float, float)
        A PSI is flagged "warning" from the first, and "alert" from the second, unless chance
        explains it.
    floor : float
        The share that stands in for an empty bin's in a PSI.
    memory_limit : int or str, optional
        For the labelled scores of streamed files, which go to disk beyond it.

    Returns
    -------
    MonitorTable
        A row per period, variable and metric. Its attributes hold the ``findings``, the
        ``distributions``, the ``lift`` and ``confusion`` tables, and the ``methods``.

    Examples
    --------
    >>> import metricore as mc
    >>> baseline = mc.Baseline.fit({"score": [0.1, 0.2, 0.6, 0.8]}, bins=2)
    >>> loans = {
    ...     "month": [1, 1, 1, 1, 2, 2, 2, 2],
    ...     "score": [0.1, 0.3, 0.5, 0.7, 0.2, 0.6, 0.7, 0.9],
    ...     "bad": [0, 1, 0, 1, None, None, None, None],
    ... }
    >>> result = mc.monitor(loans, baseline, by="month", y_pred="score", y_true="bad")
    >>> result.series("score", "psi")
    [0.0, 0.2746...]
    >>> result.series("score", "roc_auc")
    [0.75, nan]
    """
    check_choice("period", period, (None, *UNITS))
    check_task(task)
    higher_is_safer = check_flag("higher_is_safer", higher_is_safer)
    if threshold is not None or pos_label is not None or higher_is_safer:
        if task == "regression":
            raise ValueError(
                "threshold, pos_label and higher_is_safer have no effect on a regression. "
                "Leave them out."
            )
        task = "classification"
    options = MonitorOptions(
        period=period,
        task=task,
        threshold=check_threshold(threshold),
        pos_label=pos_label,
        higher_is_safer=higher_is_safer,
        probabilities=None if probabilities is None else check_flag("probabilities", probabilities),
        lift_bins=check_integer("lift_bins", lift_bins, 1, _MOST_LIFT_BINS),
        psi_limits=check_limits(psi_limits),
        floor=check_floor(floor),
    )
    further = further_metrics(metrics, y_true)
    memory_limit = limit_in_bytes(memory_limit)
    with Spill(memory_limit) as spill:
        table = open_source(data)
        columns = ColumnRoles(
            table, baseline, by, y_pred, y_true, variables, flags, special, sample_weight
        )
        plan = CountingPlan.of(columns, period)
        counts = fold(table, plan.kinds, partial(PeriodCounts, plan), spill)
        if not counts.periods:
            if counts.periods.rows_of_zero_weight and not counts.periods.rows_without:
                raise ZeroWeightsError(f"The weight column {sample_weight!r}")
            raise ValueError(f"data has no row with a value of {by!r}. Pass at least one.")
        return _result(
            counts, columns, options, further, [*table.notes, *columns.notes], memory_limit
        )


def _result(
    counts: PeriodCounts,
    columns: ColumnRoles,
    options: MonitorOptions,
    further: Mapping[str, Metric],
    notes: list[str],
    memory_limit: int,
) -> MonitorTable:
    target = threshold = None
    if columns.y_true is not None:
        target = MonitorTarget(
            columns.y_true,
            counts.labelled,
            len(counts.periods),
            options.task,
            options.pos_label,
            options.higher_is_safer,
        )
    if target and target.is_classes:
        threshold = options.threshold
        if threshold is None and all(
            _is_within_unit(name, counts, columns) for name in columns.models
        ):
            threshold = 0.5
        if threshold is None:
            notes.append("There is no confusion matrix: these scores need a threshold.")
    values = FurtherValues(further, counts, columns, options, target, threshold)
    notes += values.notes
    figures = Figures(counts, columns, options, target, threshold, values)
    is_measured = any(figures.performance.values())
    references = columns.references(target, memory_limit) if target and is_measured else {}
    of_checks = []
    for check in run_checks(figures, columns.profiles, references, options):
        figures.main.set_flags(check.name, check.flags)
        of_checks += check.findings
    wording = Wording(figures, counts, columns, options, target)
    return MonitorTable(
        figures=figures.columns(),
        notes=list(dict.fromkeys([*notes, *wording.notes()])),
        by=columns.by,
        periods=figures.periods,
        models=columns.models,
        variables=columns.variables,
        flags=columns.flags,
        y_true=columns.y_true,
        sample_weight=columns.sample_weight,
        metrics=list(further),
        task=target.task if target else None,
        threshold=threshold,
        higher_is_safer=options.higher_is_safer,
        psi_limits=options.psi_limits,
        findings=Findings(figures, counts, columns, options, of_checks).by_severity(),
        distributions=figures.distributions.table(),
        reference=reference_table(columns.profiles, references),
        confusion=figures.confusion.table(),
        lift=figures.lift.table(),
        bins=bins_table(columns.profiles),
        methods=list(wording.methods(threshold)),
    )


def _is_within_unit(name: str, counts: PeriodCounts, columns: ColumnRoles) -> bool:
    """Whether a score lies from 0 to 1 in the baseline and in every period."""
    summaries = map(counts.drift[name].summary, range(len(counts.periods)))
    is_outside = any(summary and (summary.min < 0 or summary.max > 1) for summary in summaries)
    return columns.profiles[name].is_within_unit and not is_outside
