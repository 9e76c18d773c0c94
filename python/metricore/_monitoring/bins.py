"""A variable's bins, and how they are chosen."""

from __future__ import annotations

import functools
import math
import sys
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np

from metricore._inputs.arrays import Array
from metricore._monitoring.columns import TRUTH_WORDS, Distinct, NumberValues
from metricore._study.frames import is_missing

MOST_BINS = 1_000
MOST_CATEGORIES = 100
MISSING = "(missing)"

# Where there are too many categories, one with fewer rows than this is too rare to be watched.
_FEWEST_ROWS = 10

# Not T and F, which name other things just as often.
_ANSWERS = ({"no", "n", "false", "0"}, {"yes", "y", "true", "1"})


@dataclass(frozen=True)
class NumericBins:
    """Closed on the right, and open at both ends. Then comes the bin for missing values."""

    kind: ClassVar[str] = "numeric"

    #: Finite and increasing.
    edges: tuple[float, ...]
    #: The edges that are a bin of their own.
    ties: tuple[float, ...] = ()

    @classmethod
    def fit(cls, values: NumberValues, bins: int) -> NumericBins:
        filled, numbers = values.filled(), np.asarray(values.data)
        ordered = numbers.copy() if filled is None else numbers[filled]
        ordered.sort()
        if len(ordered) == 0:
            return cls(())
        quantiles = [_quantile(ordered, Fraction(step, bins)) for step in range(bins + 1)]
        ties = {value for value, count in Counter(quantiles).items() if count > 1}
        edges = filter(math.isfinite, {*quantiles[1:-1]})
        return cls(tuple(sorted(edges)), tuple(sorted(filter(math.isfinite, ties))))

    def __len__(self) -> int:
        return len(self.edges) + len(self.ties) + 2

    def labels(self) -> list[str]:
        labels, start = [], "(-inf"
        for edge, text in zip(self.edges, _short_texts(self.edges), strict=True):
            labels += [f"{start}, {text})", text] if edge in self.ties else [f"{start}, {text}]"]
            start = f"({text}"
        return [*labels, f"{start}, inf)", MISSING]

    def in_words(self, place: int) -> str:
        """The values of a bin, for readers who do not know (a, b]."""
        label = self.labels()[place]
        low, comma, high = label[1:-1].partition(", ")
        if not comma:
            return f"of exactly {label}"
        upper = f"up to {high}" if label.endswith("]") else f"below {high}"
        bounds = [f"above {low}"] * (low != "-inf") + [upper] * (high != "inf")
        return " and ".join(bounds) or "of any size"

    def describe(self) -> str:
        return ", ".join(f"{edge!r}{' (own bin)' * (edge in self.ties)}" for edge in self.edges)

    def limits(self, dtype: np.dtype[Any]) -> list[Any]:
        """The highest value of this type that each bin but the last takes. Nothing is rounded."""
        limits = []
        for edge in self.edges:
            if dtype.kind == "f":
                at = float(edge) if float(edge) <= edge else math.nextafter(edge, -math.inf)
                below = at if at < edge else math.nextafter(at, -math.inf)
            else:
                at, below = math.floor(edge), math.ceil(edge) - 1
            limits += [below, at] if edge in self.ties else [at]
        return limits


def is_edge(value: Any) -> bool:
    return type(value) in (int, float) and bool(abs(value) <= sys.float_info.max)


def _quantile(ordered: Array, share: Fraction) -> float:
    """As NumPy's default, in exact arithmetic. Whole numbers are ints."""
    place, part = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered[place].item(), ordered[place + (part > 0)].item()
    if math.isinf(low) or math.isinf(high):
        return float(high if math.isinf(low) and part else low) + 0.0
    exact = Fraction(low) + part * (Fraction(high) - Fraction(low))
    if isinstance(low, int) and abs(exact) >= 2**52:
        return math.floor(exact)
    rounded = float(exact)
    return int(rounded) if rounded.is_integer() and abs(rounded) < 2**53 else rounded


def _short_texts(edges: Sequence[float]) -> list[str]:
    """With the fewest digits that tell them apart. Whole numbers keep all of theirs."""
    for digits in range(4, 18):
        texts = [_short_text(edge, digits) for edge in edges]
        if len(set(texts)) == len(texts):
            break
    return texts


def _short_text(edge: float, digits: int) -> str:
    if isinstance(edge, int):
        return str(edge)
    return f"{edge:.0f}" if 10**digits <= abs(edge) < 1e15 else f"{edge:.{digits}g}"


@dataclass(frozen=True)
class CategoryBins:
    """A bin per category, one for all other values, and one for missing values."""

    kind: ClassVar[str] = "categorical"

    categories: tuple[str, ...]
    #: Whether the bin for other values takes the baseline's rare categories as well.
    is_pooled: bool = False

    @classmethod
    def fit(cls, distinct: Distinct) -> CategoryBins:
        codes = distinct.codes if distinct.present is None else distinct.codes[distinct.present]
        counts: Counter[str] = Counter()
        for value, count in zip(distinct.values, np.bincount(codes).tolist(), strict=True):
            counts[as_category(value)] += count
        if len(counts) <= MOST_CATEGORIES:
            return cls(tuple(sorted(counts)))
        common = sorted((-count, text) for text, count in counts.items() if count >= _FEWEST_ROWS)
        return cls(tuple(sorted(text for _, text in common[:MOST_CATEGORIES])), is_pooled=True)

    def __len__(self) -> int:
        return len(self.categories) + 2

    def labels(self) -> list[str]:
        ours = ["(other)" if self.is_pooled else "(unseen)", MISSING]
        quoted = [
            repr(text) if text in ours or not text.strip() else text for text in self.categories
        ]
        return quoted + ours

    def describe(self) -> str:
        return ", ".join(self.labels()[:-2])

    def bins_of(self, values: Sequence[Any]) -> list[int]:
        """Known text, of which there may be millions of values, takes one look-up."""
        bins = self._bins
        return [bins[v] if type(v) is str and v in bins else self._bin_of(v) for v in values]

    def _bin_of(self, value: Any) -> int:
        other = len(self.categories)
        if is_missing(value):
            return other + 1
        text = as_category(value)
        found = self._bins.get(text, other)
        if found == other and isinstance(value, bool):
            words = [TRUTH_WORDS.get(category.lower()) for category in self.categories]
            return words.index(value) if value in words else other
        return self._answers.get(text.lower(), other) if found == other else found

    @functools.cached_property
    def _bins(self) -> dict[str, int]:
        """An editor may have saved the baseline's file with other spaces or accents."""
        places = {text: place for place, text in enumerate(self.categories)}
        return {as_category(text): place for text, place in places.items()} | places

    @functools.cached_property
    def _answers(self) -> dict[str, int]:
        """Where the two categories are a yes and a no, every spelling of those."""
        places = {
            word: place
            for place, text in enumerate(self.categories)
            for words in _ANSWERS
            if text.lower() in words
            for word in words
        }
        return places if len(self.categories) == 2 and {"yes", "no"} <= places.keys() else {}


def as_category(value: Any) -> str:
    """Categories are matched as the text that a reader sees, so 7, 7.0 and "7 " are one."""
    if isinstance(value, bytes):
        value = value.decode("utf-8", "backslashreplace")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = " ".join(unicodedata.normalize("NFC", str(value)).split())
    if text in ("True", "TRUE", "False", "FALSE"):
        return text.lower()
    is_whole = text.endswith(".0") and text[:-2].removeprefix("-").isdecimal()
    return text[:-2] if is_whole else text


Bins = NumericBins | CategoryBins
