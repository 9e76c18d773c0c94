"""The frozen bins and counts that later data is compared with."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, cast

from metricore._analysis.monitoring import baseline_file, baseline_performance
from metricore._analysis.monitoring.bins import MOST_CATEGORIES
from metricore._analysis.monitoring.data import (
    ColumnBatch,
    as_names,
    for_each_column,
    resolve_column,
)
from metricore._analysis.monitoring.identifiers import dates_or_ids
from metricore._analysis.monitoring.options import MonitorTask, check_task
from metricore._analysis.monitoring.profile import Profile, check_codes
from metricore._analysis.monitoring.psi import check_bins
from metricore._analysis.monitoring.records import BaselineRecord
from metricore._analysis.monitoring.weights import RowWeights, read_weights
from metricore._core.errors import ZeroWeightsError, raise_bad_parameter
from metricore._core.inputs.vectors import Vectors
from metricore._core.keywords import keyword
from metricore._core.output.atomic import FilePath, write_text
from metricore._core.public import published_in
from metricore._engine.tables.nullable import Values
from metricore._sources.files import Files, read_whole
from metricore._sources.opening import open_source
from metricore._sources.redaction import Url, public_name
from metricore._sources.source import Source

if TYPE_CHECKING:
    from metricore._sources.source import Kind

_CHANGED = "The baseline's data changed while it was read. Fit it on a fixed copy."


@published_in("metricore")
class Baseline:
    """Each variable's bins, how a reference population fills them, and how well it was scored.

    It holds no rows. Make one with `fit` or `load`.

    Attributes
    ----------
    notes : list of str
        What `fit` left out or assumed.
    sample_weight : str or None
        The column that its rows were weighted by.

    Examples
    --------
    >>> import metricore as mc
    >>> january = {"score": [0.1, 0.2, 0.4, 0.9], "region": ["north", "south", "north", None]}
    >>> mc.Baseline.fit(january, bins=2).save("january.json")
    >>> baseline = mc.Baseline.load("january.json")
    >>> baseline
    <Baseline of 4 rows: 'score', 'region'>
    >>> baseline.counts("region")
    {'north': 2, 'south': 1, '(unseen)': 0, '(missing)': 1}
    """

    #: By the names of the label and the score.
    performance: Mapping[tuple[str, str], BaselineRecord] = MappingProxyType({})
    sample_weight: str | None = None

    def __init__(self, profiles: Mapping[str, Profile], notes: Iterable[str] = ()) -> None:
        self.profiles = dict(profiles)
        self.notes = list(notes)

    @classmethod
    def fit(
        cls,
        data: Any,
        columns: str | Sequence[str] | None = None,
        *,
        bins: int = 10,
        categorical: str | Sequence[str] = (),
        special: Mapping[str, Any] | None = None,
        y_true: str | None = None,
        y_pred: str | Sequence[str] = (),
        task: MonitorTask | None = None,
        sample_weight: str | None = None,
    ) -> Baseline:
        """Freeze quantile bins for the numeric columns, and categories for the others.

        A value that spans two or more of the quantiles, such as the 0 of a flag, is a bin of its
        own. Beyond 100 categories, the rarer ones share bins in groups. Missing values always have
        a bin.

        Parameters
        ----------
        data : table, path, stream, or Dask or Spark DataFrame
            Whatever `evaluate` takes. Quantiles are exact, so one column at a time must fit in
            memory, and all of them at once from a stream or from Spark.
        columns : list of str, optional
            By default all but those of dates, ids and lists, which the notes then name.
        bins : int
            The number of quantile bins, up to 1,000.
        categorical : list of str
            Columns of numbers that are codes, such as a branch number.
        special : dict, optional
            For a column, its codes that are no amounts, as in ``{"income": [-999]}``. Each has a
            bin, and the quantiles, the mean and the extremes leave them out.
        y_true, y_pred : str, and str or list of str, optional
            The label and the scores whose performance `monitor` holds each period against. By
            default each column with two values is measured with each that looks like a score.
        task : {"classification", "regression"}, optional
            As in `monitor`, for ``y_true``.
        sample_weight : str, optional
            The column of weights, as in `monitor`. It weights the quantiles, the bins' shares, the
            means and the performance, and is not a variable itself.
        """
        check_task(task)
        table = open_source(data)
        named = [] if columns is None else as_names(columns, "columns")
        scores = [resolve_column(table, name, "y_pred") for name in as_names(y_pred, "y_pred")]
        labels = [] if y_true is None else [resolve_column(table, y_true, "y_true")]
        if bool(labels) != bool(scores) or {*labels} & {*scores} or (task and not labels):
            raise ValueError("Performance needs a label in y_true, and other columns in y_pred.")
        weight = (
            None if sample_weight is None else resolve_column(table, sample_weight, "sample_weight")
        )

        def on_fitted(name: str, profile: Profile, values: Values) -> None:
            if y_true is not None:
                return
            if baseline_performance.may_be_label(profile, values):
                labels.append(name)
            elif baseline_performance.may_be_score(name, profile):
                scores.append(name)

        baseline = fit_baseline(
            table,
            [*named, *scores],
            columns is None,
            bins,
            as_names(categorical, "categorical"),
            check_special(special),
            [*labels],
            weight,
            on_fitted,
        )
        if y_true is not None or 0 < len(labels) * len(scores) <= baseline_performance.MOST_PAIRS:
            profiles = {name: baseline.profiles[name] for name in scores}
            baseline.performance = baseline_performance.measure(
                table, labels, profiles, task, weight
            )
        if y_true is not None:
            baseline.notes += [
                f"The baseline keeps no performance of {name!r}: too few rows have a label."
                for name in scores
                if (labels[0], name) not in baseline.performance
            ]
        return baseline

    @classmethod
    def load(cls, path: FilePath) -> Baseline:
        """Open what `save` wrote, in this release or in any earlier one. It may be at a URL."""
        name = baseline_file.checked_path(path)
        saved = read_whole(Files(name)) if Url.parse(name) else Path(name).expanduser().read_bytes()
        return cls._of(*baseline_file.from_text(saved, public_name(name)))

    @classmethod
    def from_json(cls, text: str) -> Baseline:
        """From what `to_json` gave, in this release or in any earlier one."""
        return cls._of(*baseline_file.from_text(text, "The text"))

    @classmethod
    def _of(cls, profiles: Any, notes: Any, performance: Any, sample_weight: Any) -> Baseline:
        baseline = cls(profiles, notes)
        baseline.performance, baseline.sample_weight = performance, sample_weight
        return baseline

    def save(self, path: FilePath) -> None:
        """Write readable JSON. The file is replaced whole, or not at all."""
        write_text(baseline_file.checked_path(path), self.to_json())

    def to_json(self) -> str:
        """The text that `save` writes."""
        return baseline_file.to_text(
            self.profiles, self.notes, self.performance, self.sample_weight
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Baseline.from_json, (self.to_json(),)

    @property
    def columns(self) -> list[str]:
        return list(self.profiles)

    @property
    def rows(self) -> int:
        return next(iter(self.profiles.values())).rows

    @property
    def effective_rows(self) -> float:
        """Kish's effective size. Without weights it is the number of rows."""
        return next(iter(self.profiles.values())).effective_rows

    def counts(self, column: str) -> dict[str, int]:
        """The baseline's rows in each of a column's bins, whatever their weights."""
        if column not in self.profiles:
            raise KeyError(f"The baseline has no column {column!r}. It has {self.columns}.")
        profile = self.profiles[column]
        return dict(zip(profile.bins.labels(), profile.counts, strict=True))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Baseline):
            return NotImplemented
        own, others = (baseline_file.as_json(b.profiles, b.performance) for b in (self, other))
        return own == others

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<Baseline of {self.rows:,} rows: {', '.join(map(repr, self.profiles))}>"


def check_special(special: Any) -> dict[str, list[Any]]:
    if special is not None and not isinstance(special, Mapping):
        raise_bad_parameter(
            "special", special, 'the codes of each column, as in {"income": [-999]}'
        )
    return {name: check_codes(codes) for name, codes in (special or {}).items()}


def fit_baseline(
    data: Source,
    named: Sequence[str],
    takes_others: bool,
    bins: int = 10,
    categorical: Sequence[str] = (),
    special: Mapping[str, list[Any]] | None = None,
    unwanted: Collection[str] = (),
    sample_weight: str | None = None,
    on_fitted: Callable[[str, Profile, Values], None] | None = None,
) -> Baseline:
    """Fits the ``named`` columns. ``takes_others`` adds all but ``unwanted``, dates and ids."""
    bins = check_bins(bins)
    codes = [resolve_column(data, name, "A name in categorical") for name in categorical]
    chosen = [resolve_column(data, name, "A column of the baseline") for name in named]
    if not takes_others and (stray := [name for name in codes if name not in chosen]):
        raise ValueError(f"categorical has {stray[0]!r}, which columns lacks. Add it there.")
    marked = {
        resolve_column(data, n, "A name in special"): own for n, own in (special or {}).items()
    }
    skipped = [resolve_column(data, name, "") for name in unwanted if name in data]
    if sample_weight in (*chosen, *codes, *skipped):
        raise ValueError(
            f"{sample_weight!r} is in {keyword('sample_weight')} and has another role. "
            "Pass it once."
        )
    others = [n for n in data.names if n not in (*skipped, sample_weight)] if takes_others else []
    names = [resolve_column(data, name, "A column of the baseline") for name in (*others, *chosen)]
    if stray := [name for name in marked if name not in names]:
        raise ValueError(f"special has {stray[0]!r}, which is not a watched column. Leave it out.")
    if data.is_read_once:  # Its labels are wanted afterwards, for the performance.
        data.load(dict.fromkeys([*names, *skipped, *filter(None, [sample_weight])]))
    profiles: dict[str, Profile] = {}
    notes: list[str] = []
    weights: RowWeights | None = None

    def fit(name: str, batch: ColumnBatch) -> None:
        nonlocal weights
        is_wanted = name in (*chosen, *codes, *marked, sample_weight)
        if not is_wanted and isinstance(batch.columns[name], Vectors):
            notes.append(f"The baseline leaves out {name!r}, which holds lists.")
            return
        values = batch.values(name)
        if len(values.data) == 0:
            raise ValueError("The baseline's data has no rows. Pass at least one.")
        if name == sample_weight:
            weights = _read_baseline_weights(name, values, notes)
            return
        if weights:
            if len(values.data) != len(weights.values):
                raise ValueError(_CHANGED)
            values = values.only(weights.nonzero)
        if not is_wanted and (content := dates_or_ids(name, values)):
            notes.append(f"The baseline leaves out {name!r}, which holds {content}.")
            return
        profile = Profile.fit(
            values, bins, marked.get(name, ()), weights, is_categorical=name in codes
        )
        profiles[name] = profile
        if on_fitted:
            on_fitted(name, profile, values)
        if profile.pooled_share:
            notes.append(
                f"{name!r} has over {MOST_CATEGORIES} categories. The rare ones, with "
                f"{profile.pooled_share:.0%} of the baseline's values, share bins in groups."
            )

    # The weights come first, and in the same call: two runs of a Dask shuffle differ in order.
    first: dict[str, Kind] = {} if sample_weight is None else {sample_weight: "number"}
    for_each_column(data, first | _kinds(data, names, codes, chosen), fit)
    notes[:0] = data.notes
    if len({profile.rows for profile in profiles.values()}) > 1:
        raise ValueError(_CHANGED)
    if not profiles:
        raise ValueError(
            " ".join([*notes, f"The baseline has no column. Name some in {keyword('columns')}."])
        )
    baseline = Baseline(profiles, notes)
    baseline.sample_weight = sample_weight
    return baseline


def _read_baseline_weights(name: str, values: Values, notes: list[str]) -> RowWeights:
    subject, rows = f"The baseline's weight column {name!r}", len(values.data)
    weights = read_weights(values._replace(name=subject))
    if weights.zeros == rows:
        raise ZeroWeightsError(subject)
    if weights.zeros:
        notes.append(f"The baseline leaves out rows of weight 0: {weights.zeros:,} of {rows:,}.")
    return weights


def _kinds(
    data: Source, names: list[str], categorical: list[str], chosen: list[str]
) -> dict[str, Kind]:
    """Yes/no columns and named date columns are read as text, as `monitor` reads categories."""
    words = [
        field.name
        for field in (cast(Any, data).schema(names) if data.parses_text and names else ())
        if field.type == "bool"
        or (field.name in chosen and str(field.type).startswith(("date", "timestamp")))
    ]
    return {name: "text" if name in (*categorical, *words) else "any" for name in names}
