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
    """Measure drift from a baseline in each period, and performance where labels have arrived.

    Drift is the population stability index (PSI) of each score and feature, on the bins of
    `Baseline.fit`. Performance is exact: it comes from all labelled rows of the period.

    Parameters
    ----------
    data : table, path, stream, or Dask or Spark DataFrame
        Anything that `evaluate` takes, with one row per prediction, in any order. It is read once.
    baseline : Baseline, path or table
        A `Baseline`, the path of a saved one (``.json``), or data to fit one on. If it has the
        label, each period's performance is compared with the baseline's.
    by : str
        The column that gives a row's period. Rows without one are left out, and a note counts
        them. There may be at most 5,000 periods.
    y_pred : str or list of str
        The score column, or one per model. The baseline must have it.
    y_true : str, optional
        The label: two classes at most, or an amount. Rows without one count for drift but not for
        performance, and a note counts them.
    sample_weight : str, optional
        The column that says how much each row matters. A weight is 0, which leaves the row out, or
        lies from 1e-100 to 1e100. Anything else is an error that names the row. See the notes.
    metrics : str, Metric, or a list or dict of them, optional
        Further metrics of each score in each period that has labels, as in `evaluate`. They follow
        ``threshold`` and ``pos_label``, and raise no flag. With ``higher_is_safer``, a metric of
        probabilities gets ``1 - score``, one of other class scores ``-score``, and one of values,
        such as MAE, the score as it is. Metrics of groups or of points are an error.
    period : {"day", "week", "month", "quarter"}, optional
        Cuts a ``by`` column of dates or times, in its own time zone. Weeks are ISO weeks, and
        January to March is "2025-Q1". By default each value of ``by`` is a period, and names such
        as "Q4 2024", "Dec-24" and "12.2024" are put in order of time.
    variables : list of str, optional
        The features to watch for drift. By default all columns of the baseline other than ``by``,
        ``y_true``, ``sample_weight`` and ``flags``. It is an error if ``data`` lacks one, and a
        note names the columns that only ``data`` has. Where ``baseline`` is data, the default
        leaves out dates and ids, as `Baseline.fit` does.
    flags : list of str
        Columns of 0/1, true/false or yes/no, such as approval, whose rate you want. Rows without a
        value are left out of the rate, and a note counts them.
    special : dict, optional
        Each column's special codes, as in `Baseline.fit`, where ``baseline`` is data.
    threshold : float, optional
        For the confusion matrix: a row is predicted positive where ``score >= threshold``. By
        default 0.5 if all scores, the baseline's too, lie from 0 to 1. Otherwise there is no
        matrix without it.
    pos_label : number, str or bool, optional
        The label of a response, such as a bad loan. It is needed unless the labels are 0/1, -1/1,
        true/false or yes/no.
    higher_is_safer : bool
        Whether low scores point to a response, as on a scorecard. A row is then predicted positive
        where ``score <= threshold``, lift starts from the lowest scores, and probabilities are
        those of no response.
    probabilities : bool, optional
        Whether to check calibration, by comparing the scores with the response rate. False suits a
        model with class weights. True checks any score, and one outside [0, 1] is an error.

        By default scores from 0 to 1 are checked, whatever the baseline's own calibration. There
        are three exceptions, which a finding reports: scores that are all 0 or 1; scores that are
        uniform in the baseline, as percentiles are, unless about half of it responded; and a
        period with a score outside [0, 1].
    task : {"classification", "regression"}, optional
        By default a regression if the label has fractions, or more than ten values. With three to
        ten whole values, you must set it.
    lift_bins : int
        The number of rows in each lift and gain table, up to 1,000.
    psi_limits : (float, float)
        A PSI is flagged "warning" from the first, and "alert" from the second, unless chance
        explains it.
    floor : float
        In a PSI, a bin's share is raised to at least this, so that an empty bin stays finite.
    memory_limit : int or str, optional
        Labelled rows beyond it wait in a temporary file. One period's labelled rows must fit in
        memory, whatever the limit.

    Returns
    -------
    MonitorTable
        A row per period, variable and metric. Its attributes hold the ``findings``, the
        ``distributions``, the ``lift`` and ``confusion`` tables, and the ``methods``.

    Notes
    -----
    **Flags.** A figure is flagged where it is off by enough to matter, and by more than chance
    explains. Each flag comes with a finding.

    - ``psi`` is flagged from ``psi_limits``. The test is a G-test of all bins, and of the worst.
    - ``roc_auc`` is compared with the baseline, with the first quarter of the periods, and with the
      other periods. It is a warning if the Gini is 20% lower or twice as many pairs are in the
      wrong order, and the AUC is also 0.02 lower. It is an alert if the Gini has halved. The test
      is a likelihood ratio with DeLong's variance.
    - ``mse`` is compared with the same three. It is a warning at 1.25 times, and an alert at twice.
      The test is a t-test of the absolute errors.
    - ``mean_prediction`` of probabilities is compared with the response rate. It is a warning if
      the odds are off by a factor of 1.25, or by 1.5 among the scores above or below the
      baseline's mean score. It is an alert at 2. The test is a binomial likelihood ratio.
    - For other scores, if their PSI has no flag, the response rate is compared with the baseline's.
      ``mean_prediction`` gets a warning if the odds are off by a factor of 1.5, and an alert at 2.
      The test is a G-test.
    - ``mean_prediction`` of amounts is compared with the mean label. It is a warning if it is off
      by a quarter of the RMSE, or by a factor of 1.25 where no label is negative. It is an alert at
      a factor of 2. The test is a t-test.

    Each period is tested, and so are windows of periods, so a lasting change shows even if each day
    is too small to show it. With a Bonferroni correction over all tests, at most about 2% of calls
    flag a PSI where nothing has changed, and as many flag performance. The tests assume independent
    rows. Many rows from one customer, or a day's own ups and downs, raise more flags.

    Labels may still be arriving in the last periods. While their labelled share is under half that
    of the median period, their observed rate or mean is not judged. Their AUC or MSE is compared
    with the baseline and the first periods, and no other period is compared with them.

    **Other findings.**

    - An alert for a score that is hardly better than chance: an AUC significantly below 0.52, an
      AUC below 0.6 that is not significantly above 0.5, or an R2 significantly below 0.01.
    - An alert for a score that ranks the wrong way, which suggests ``higher_is_safer``.
    - With ``period``, a warning for a week, month or quarter without rows, between the first and
      the last.
    - "ok" for a score that beats chance, has no flag, and is shown to be within the warning's limit
      of the baseline's performance. Otherwise an "info" says what evidence is lacking.
    - "ok" for PSIs that stay below the first limit, with at least 100 rows on each side, if no
      score's performance is in doubt.

    **Weights.** Shares, PSI, means, rates and performance are weighted, and whole weights give the
    values of repeated rows. A row is still one observation: tests use Kish's effective size,
    ``sum(w)^2 / sum(w^2)``, and the AUC has one for each class. So scaling all weights changes no
    finding, and equal weights give the unweighted findings.

    That size is reduced where heavy rows gather in one bin or class, or have unusual scores or
    errors. It is never raised, so a change of rate needs more rows to show in a sample whose
    negatives were downsampled. If a few heavy rows of the rarer class decide the AUC, a sample
    without them looks more certain than it is, which raises more flags.

    A ``baseline`` that is data is weighted by the same column, if it has it. A note says so if only
    one side has weights. That is right where the weights undo sampling, and the other side has
    every row. With weights such as amounts, weight both sides, or they may look like drift.

    **Large data.** Only counts are kept, and with ``y_true`` each row's label, scores and weight.
    A cluster counts its own batches, and sends the counts and the labelled rows to this process.
    The needed columns of a shuffled Dask frame are persisted first, so they must fit in the
    cluster's memory.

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
