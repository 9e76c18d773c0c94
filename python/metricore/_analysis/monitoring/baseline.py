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
    """A summary of reference data, which `monitor` compares later periods with.

    It holds each column's bins and counts, and the performance of the scores. It holds no rows, but
    its edges, extremes and category names are values from the data. Make one with `Baseline.fit`
    or `Baseline.load`.

    Attributes
    ----------
    notes : list of str
        What `Baseline.fit` left out or assumed.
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
        """Fit a baseline: quantile bins for numeric columns, and categories for the others.

        Parameters
        ----------
        data : table, path, stream, or Dask or Spark DataFrame
            Anything that `evaluate` takes. Use rows that the model was not trained on, or every
            later period will seem to perform worse.
        columns : list of str, optional
            The columns to keep. By default all but dates, ids and lists, which ``notes`` then
            names. A column that you name is always kept.
        bins : int
            The number of quantile bins, up to 1,000.
        categorical : list of str
            Columns of numbers that are codes, such as a branch number.
        special : dict, optional
            Each column's codes that are not amounts, as in ``{"income": [-999]}``. Each code has a
            bin. The quantiles, the mean, the extremes and a score's performance leave them out.
        y_true : str, optional
            The label, for the performance that `monitor` compares each period with. By default
            each column with two values is measured with each that looks like a score, if that
            makes at most 50 pairs. A regression's columns must be named.
        y_pred : str or list of str, optional
            The scores that go with ``y_true``. By default a column looks like a score if it lies
            in [0, 1], or if its name has a word such as "score" or "pred".
        task : {"classification", "regression"}, optional
            As in `monitor`, for ``y_true``.
        sample_weight : str, optional
            The column of weights, as in `monitor`. It weights the quantiles, the bins' shares, the
            means and the performance, and is not a variable itself. In the quantiles, a row counts
            as often as the smallest weight goes into its own. Whether a category is rare depends
            on its rows, and not on their weights.

        Returns
        -------
        Baseline

        Notes
        -----
        **Numbers and booleans** are cut at their quantiles, interpolated as by ``pandas.qcut``. A
        bin includes its upper edge, and the outer bins are open. 64-bit integers are compared
        without rounding, and an edge such as 0.1 is the same in float32 and float64.

        A value that spans two or more quantiles, counting the minimum and the maximum, gets its own
        bin. So a change in a flag, a constant or a large share of zeros shows in either direction.

        Infinity falls into an outer bin. The mean is then infinite too, and a note says so. An
        infinite score in a labelled row is an error.

        **Categories** get a bin each, and "(unseen)" takes values that the baseline lacks. They are
        matched as text, so 7, 7.0 and "7" are one category. Letter case matters. Outer spaces, the
        kind of space and the Unicode form of an accent do not. If the two categories are a yes and
        a no, then Y/N, true/false and 1/0 match them.

        Of more than 100 categories, the 100 most common that have at least 40 rows keep a bin. A
        hash puts the rest into up to 900 groups, with at least five categories and 40 rows on
        average, so that drift among them still shows.

        A long tail always brings some unseen values. Their expected share is that of the baseline's
        rows that are alone in their category. If that is over 0.5%, unseen values join the groups
        up to that share, plus a margin for chance, and "(unseen)" takes the excess. With over
        250,000 rare categories, or ones that hardly ever repeat, all unseen values join the groups.
        If those groups hold half of the values, `monitor` warns that drift may go unnoticed.

        **Missing values** (null, NaN, NaT and masked entries) go into "(missing)". A column with
        nothing else is categorical, so any later value is unseen.

        **Ids** are recognised by any of these signs:

        - Any value is an e-mail address, a UUID, a card number or an IBAN.
        - Most values are phone numbers, runs of seven digits, hashes, tokens, masked card numbers
          or network addresses.
        - The values are whole numbers of eight digits or more that have a card's check digit, or
          that are not round and either have one length or repeat.
        - In 50 rows or more no value repeats, and the values are text, or integers that only rise
          or that fill a range.
        - The name is like ``customer_id``, ``account_no``, ``phone`` or ``last_name`` and there are
          over 10 values, or it is any other ``..._id`` and there are over 100.

        If the name has a word such as "amount", "size" or "income", only a card's check digit makes
        numbers ids, unless the name ends as ``payment_account`` or ``sales_id`` does. Under other
        names, large amounts of one length are mistaken for ids, so name them in ``columns``. Values
        such as 120.0.1.71 are versions if there are at most ten or the name says so, provided that
        the name does not end in a word such as "ip". Short codes, and people's names under any
        other column name, look like categories. Choose ``columns`` yourself if a baseline must hold
        nothing personal.

        **Memory.** Quantiles are exact, so one column and a sorted copy must fit in memory. Files
        are read once for each 128 MB of columns, or once for each larger column, and a Dask frame
        once for each column. Performance takes one more pass. From a stream or from Spark, all
        columns are loaded at once. The needed columns of a shuffled Dask frame are persisted first.

        Examples
        --------
        >>> import metricore as mc
        >>> january = {"income": [-999, 20, 30, 40, 50]}
        >>> mc.Baseline.fit(january, bins=2, special={"income": [-999]}).counts("income")
        {'(-inf, 35]': 2, '(35, inf)': 2, '-999 (special)': 1, '(missing)': 0}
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
        """Open a baseline that `Baseline.save` wrote, in this release or any earlier one.

        Parameters
        ----------
        path : path or URL
            The JSON file.

        Returns
        -------
        Baseline

        Raises
        ------
        ValueError
            If the file is damaged, or has a newer format. The message gives the reason.
        """
        name = baseline_file.checked_path(path)
        saved = read_whole(Files(name)) if Url.parse(name) else Path(name).expanduser().read_bytes()
        return cls._of(*baseline_file.from_text(saved, public_name(name)))

    @classmethod
    def from_json(cls, text: str) -> Baseline:
        """Make a baseline from the ``text`` that `Baseline.to_json` gave, in any release so far."""
        return cls._of(*baseline_file.from_text(text, "The text"))

    @classmethod
    def _of(cls, profiles: Any, notes: Any, performance: Any, sample_weight: Any) -> Baseline:
        baseline = cls(profiles, notes)
        baseline.performance, baseline.sample_weight = performance, sample_weight
        return baseline

    def save(self, path: FilePath) -> None:
        """Write the baseline to ``path`` as UTF-8 JSON. A file is replaced whole or not at all."""
        write_text(baseline_file.checked_path(path), self.to_json())

    def to_json(self) -> str:
        """Return the JSON text that `Baseline.save` writes."""
        return baseline_file.to_text(
            self.profiles, self.notes, self.performance, self.sample_weight
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Baseline.from_json, (self.to_json(),)

    @property
    def columns(self) -> list[str]:
        """The names of the columns that have bins."""
        return list(self.profiles)

    @property
    def rows(self) -> int:
        """The number of rows that the baseline was fitted on."""
        return next(iter(self.profiles.values())).rows

    @property
    def effective_rows(self) -> float:
        """Kish's effective size. Without weights it is the number of rows."""
        return next(iter(self.profiles.values())).effective_rows

    def counts(self, column: str) -> dict[str, int]:
        """Return the unweighted number of rows in each bin of ``column``, by the bin's label."""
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
