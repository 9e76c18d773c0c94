"""The frozen bins and counts that later data is compared with."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._inputs import Coded
from metricore._monitoring import baseline_file
from metricore._monitoring.bins import MOST_CATEGORIES
from metricore._monitoring.columns import Values
from metricore._monitoring.data import Data, as_names
from metricore._monitoring.profile import Profile
from metricore._monitoring.psi import check_bins
from metricore._output.atomic import FilePath

if TYPE_CHECKING:
    from metricore._files.source import Kind

# Fewer rows than this may all differ, or rise, by chance.
_FEWEST_IDS = 50
_ISO_DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])(-\d\d([T ]\d.*)?)?")


class Baseline:
    """Each variable's bins, and how a reference population fills them. It holds no rows.

    Make one with `fit` or `load`.

    Attributes
    ----------
    notes : list of str
        What `fit` left out or assumed.

    Examples
    --------
    >>> january = {"score": [0.1, 0.2, 0.4, 0.9], "region": ["north", "south", "north", None]}
    >>> mc.Baseline.fit(january, bins=2).save("january.json")
    >>> baseline = mc.Baseline.load("january.json")
    >>> baseline
    <Baseline of 4 rows: 'score', 'region'>
    >>> baseline.counts("region")
    {'north': 2, 'south': 1, '(unseen)': 0, '(missing)': 1}
    """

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
    ) -> Baseline:
        """Freeze quantile bins for the numeric columns, and categories for the others.

        A value that spans two or more of the quantiles, such as the 0 of a flag, is a bin of its
        own. Beyond 100 categories, the rarer ones share the bin for unseen values. Missing values
        always have a bin.

        Parameters
        ----------
        data : table, path, glob or Files
            Quantiles are exact, so one column at a time must fit in memory.
        columns : list of str, optional
            By default all but those of dates and of ids, which the notes then name.
        bins : int
            The number of quantile bins, up to 1,000.
        categorical : list of str
            Columns of numbers that are codes, such as a branch number.
        """
        table = Data(data)
        named = [] if columns is None else as_names(columns, "columns")
        return fit_baseline(
            table, named, columns is None, bins, as_names(categorical, "categorical")
        )

    @classmethod
    def load(cls, path: FilePath) -> Baseline:
        """Open what `save` wrote, in this release or in any earlier one."""
        return cls(*baseline_file.read(path))

    def save(self, path: FilePath) -> None:
        """Write readable JSON. The file is replaced whole, or not at all."""
        baseline_file.write(path, self.profiles, self.notes)

    @property
    def columns(self) -> list[str]:
        return list(self.profiles)

    @property
    def rows(self) -> int:
        return next(iter(self.profiles.values())).rows

    def counts(self, column: str) -> dict[str, int]:
        """The baseline's rows in each of a column's bins."""
        if column not in self.profiles:
            raise KeyError(f"The baseline has no column {column!r}. It has {self.columns}.")
        profile = self.profiles[column]
        return dict(zip(profile.bins.labels(), profile.counts, strict=True))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Baseline):
            return NotImplemented
        return baseline_file.as_json(self.profiles) == baseline_file.as_json(other.profiles)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<Baseline of {self.rows:,} rows: {', '.join(map(repr, self.profiles))}>"


def fit_baseline(
    data: Data,
    named: Sequence[str],
    takes_others: bool,
    bins: int = 10,
    categorical: Sequence[str] = (),
    unwanted: Collection[str] = (),
) -> Baseline:
    """The ``named`` columns, and perhaps all others that are not ``unwanted``, dates or ids."""
    bins = check_bins(bins)
    codes = [data.resolve(name, "A name in categorical") for name in categorical]
    chosen = [data.resolve(name, "A column of the baseline") for name in named]
    if not takes_others and (stray := [name for name in codes if name not in chosen]):
        raise ValueError(f"categorical has {stray[0]!r}, which columns lacks. Add it there.")
    skipped = [data.resolve(name, "") for name in unwanted if name in data]
    others = [name for name in data.names if name not in skipped] if takes_others else []
    names = [data.resolve(name, "A column of the baseline") for name in (*others, *chosen)]
    profiles: dict[str, Profile] = {}
    notes = []

    def fit(name: str, values: Values) -> None:
        if len(values.data) == 0:
            raise ValueError("The baseline's data has no rows. Pass at least one.")
        if name not in (*chosen, *codes) and (content := _never_repeating(values)):
            notes.append(f"The baseline leaves out {name!r}, which holds {content}.")
            return
        profiles[name] = profile = Profile.fit(values, bins, is_categorical=name in codes)
        if profile.pooled_share:
            notes.append(
                f"{name!r} has over {MOST_CATEGORIES} categories. The rare ones, with "
                f"{profile.shares[-2]:.0%} of the baseline's rows, share a bin that hides drift."
            )

    data.for_each_column(_kinds(data, names, codes, chosen), fit)
    notes[:0] = data.notes
    if len({profile.rows for profile in profiles.values()}) > 1:
        raise ValueError("The baseline's data changed while it was read. Fit it on a fixed copy.")
    if not profiles:
        raise ValueError(" ".join([*notes, "The baseline has no column. Name some in columns."]))
    return Baseline(profiles, notes)


def _kinds(
    data: Data, names: list[str], categorical: list[str], chosen: list[str]
) -> dict[str, Kind]:
    """Categories are read as text, as `monitor` reads them: yes and no, and dates if wanted."""
    words = [
        field.name
        for field in (data.source.schema(names) if data.source and names else ())
        if field.type == "bool"
        or (field.name in chosen and str(field.type).startswith(("date", "timestamp")))
    ]
    return {name: "text" if name in (*categorical, *words) else "any" for name in names}


def _never_repeating(values: Values) -> str | None:
    """Dates and ids differ from a baseline by their nature, so their drift tells nothing."""
    data = values.data
    if values.are_times:
        return "dates"
    if isinstance(data, Coded):
        texts = [value for value in data.values if isinstance(value, str)]
        if texts and all(map(_ISO_DATE.fullmatch, texts)):
            return "dates"
        return "ids" if _FEWEST_IDS <= len(data) == len(texts) else None
    if data.dtype.kind in "iu" and len(data) >= _FEWEST_IDS and values.filled() is None:
        numbers = np.asarray(data)
        is_range = int(numbers.max()) - int(numbers.min()) + 1 == len(numbers)
        numbers = np.sort(numbers) if is_range else numbers
        return "ids" if (numbers[1:] > numbers[:-1]).all() else None
    return None
