"""What `monitor` returns."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.public import published_in
from metricore._core.table import Table, classes_in


@published_in("metricore.monitoring")
class Finding(NamedTuple):
    """One thing that a reader of the results should know, in plain language.

    `monitor` returns these in the ``findings`` of its result, the most severe first.

    Examples
    --------
    >>> import metricore as mc
    >>> before = {"score": [0.1, 0.2] * 100}
    >>> after = {"month": [1] * 200, "score": [0.9] * 200}
    >>> finding = mc.monitor(after, before, by="month", y_pred="score").findings[0]
    >>> finding.level, finding.variable
    ('alert', 'score')
    """

    #: "alert" and "warning" match the flags. "ok", shown as Good in a report, says that a check
    #: passed, and "info" states a fact.
    level: Literal["alert", "warning", "ok", "info"]
    #: The sentence for the reader.
    text: str
    #: The column that it is about, if any.
    variable: str | None = None


@published_in("metricore.monitoring")
@dataclass(eq=False, repr=False, kw_only=True)
class MonitorTable(Table):
    """The result of `monitor`: a table of figures, with findings and more tables as attributes.

    The columns are the ``by`` column (the period), ``variable``, ``metric``, ``value``, ``rows``
    (how many rows the value rests on) and ``flag``. The flag is "warning" or "alert" where a
    ``psi``, ``roc_auc``, ``mse`` or ``mean_prediction`` is off by enough to matter, and by more
    than chance explains. Otherwise it is "". An undefined value is nan.

    ======================  =================================================================
    ``variable``            ``metric``
    ======================  =================================================================
    ""                      ``calls``: the number of rows in the period
    the label               ``labelled`` (a count), then ``response_rate`` or ``mean``
    each of ``flags``       ``rate``, among the rows that have the flag
    each score or variable  ``psi``, ``missing_rate``; if numeric ``mean``, ``min``, ``max``
    each score, labelled    ``roc_auc``, ``gini`` and ``ks``, or ``mse``; ``mean_prediction``
    ======================  =================================================================

    ``mean_prediction`` is taken over the labelled rows. The further ``metrics`` follow it, and one
    with a value for each class adds the column ``class``.

    A period with no labelled row has no performance figures, and no rows in ``confusion`` or
    ``lift``.

    Attributes
    ----------
    by : str
        The name of the period column, here and in the further tables.
    metrics : list of str
        The names of the further metrics that were asked for.
    periods : list
        In order. Those of ``period`` are text: "2025-03-04", "2025-W10", "2025-03", "2025-Q1".
    models, variables, flags : list of str
        The score columns, the other columns watched for drift, and the flag columns.
    y_true : str or None
        The label column.
    sample_weight : str or None
        The column of weights. With it, the counts in ``confusion`` and ``lift`` are sums of
        weights, and lift bins hold equal weights. Elsewhere ``rows``, ``calls`` and ``labelled``
        count the rows whose weight is not 0.
    task : {"classification", "regression", None}
        None without ``y_true``.
    threshold : float or None
        The threshold of ``confusion``. Without one, that table is empty.
    higher_is_safer : bool
        Whether low scores point to a response.
    psi_limits : (float, float)
        The PSI from which a warning, and an alert, is raised.
    findings : list of Finding
        The most severe first.
    distributions : Table
        A row per period, score or variable, and bin. After the period: ``variable``; ``bin``, a
        label such as "(1.5, 2]", a category, "(other 2 of 8)", "(unseen)" or "(missing)"; ``rows``;
        their ``share`` of the period; ``baseline_share``; and ``psi``, the bin's part, so that the
        parts add up to the PSI. A variable has the same bins, in one order, in every period.
    reference : Table
        The baseline's own figures, without a period: ``variable``, ``metric`` (``missing_rate``,
        ``mean``, ``min``, ``max``; with labels ``roc_auc`` and ``gini``, or ``mse``), ``value``
        and ``rows``.
    confusion : Table
        After the period: ``variable`` (the score), ``threshold``, ``tp``, ``fp``, ``fn``, ``tn``,
        ``precision``, ``recall`` and ``accuracy``.
    lift : Table
        After the period: ``variable`` (the score), ``bin`` (1 is the riskiest), and the columns
        of `Sweep.lift_table`: ``rows``, ``positives``, ``rate``, ``lift``, ``gain`` and ``ks``.
    bins : Table
        A row per score or variable: ``variable``, ``kind`` ("numeric" or "categorical") and
        ``bins``, its edges or categories as one text.
    methods : list of str
        How the figures were made: binning, the floor, limits and conventions.
    notes : list of str
        What was left out, with counts.

    Examples
    --------
    >>> import metricore as mc
    >>> loans = {"month": [1, 1, 2, 2], "score": [0.2, 0.7, 0.4, 0.3], "bad": [0, 1, 0, 1]}
    >>> result = mc.monitor(loans, loans, by="month", y_pred="score", y_true="bad")
    >>> result.periods, result.series("score", "roc_auc")
    ([1, 2], [1.0, 0.0])
    >>> result.confusion["tp"].tolist()
    [1, 0]
    """

    by: str
    periods: list[Any]
    models: list[str]
    variables: list[str]
    flags: list[str]
    y_true: str | None
    sample_weight: str | None = None
    metrics: Sequence[str] = ()
    task: Literal["classification", "regression"] | None
    threshold: float | None
    higher_is_safer: bool
    psi_limits: tuple[float, float]
    findings: list[Finding]
    distributions: Table
    reference: Table
    confusion: Table
    lift: Table
    bins: Table
    methods: list[str]
    figures: InitVar[Mapping[str, Iterable[Any]]]
    notes: list[str]

    def __post_init__(self, figures: Mapping[str, Iterable[Any]]) -> None:
        Table.__init__(self, figures, self.notes)

    def series(self, variable: str, metric: str, label: Any = None) -> list[float]:
        """Return one figure for each of ``periods``.

        Parameters
        ----------
        variable, metric : str
            Values of the columns of those names, such as "income" and "psi".
        label : optional
            The class, for a metric that has a value for each.

        Returns
        -------
        list of float
            The value in each period, or nan where a period lacks it.

        Raises
        ------
        KeyError
            If no period has the figure.
        """
        columns = [self._columns[name] for name in (self.by, "variable", "metric")]
        rows = zip(*columns, classes_in(self), self._columns["value"], strict=True)
        found = {period: value for period, *key, value in rows if key == [variable, metric, label]}
        if not found:
            of_class = "" if label is None else f" for the class {label!r}"
            advice = " A value per class needs its label." * any(
                own is not None for own in classes_in(self)
            )
            raise KeyError(f"The table has no {metric!r} of {variable!r}{of_class}.{advice}")
        return [float(found.get(period, math.nan)) for period in self.periods]


def are_early(labelled_shares: Array) -> Array:
    """Marks the last periods whose labels are still arriving. Early labels are often biased."""
    has_labels = labelled_shares > 0
    if not has_labels.any():
        return np.asarray(has_labels)
    is_low = labelled_shares < np.median(labelled_shares[has_labels]) / 2
    return np.asarray(has_labels & np.logical_and.accumulate(is_low[::-1])[::-1])
