"""Finding all rules from one item to another."""

from __future__ import annotations

import numbers
from fractions import Fraction
from typing import Any

import numpy as np

from metricore._core.errors import check_real
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table
from metricore._metricore import association as _core
from metricore._metrics.association.baskets import Baskets, ItemLists, read_baskets
from metricore._metrics.association.measures import rule_table

# Trying every pair takes memory for every pair.
_MOST_ITEMS_TO_PAIR = 2048

# Intersecting two bitsets over this many baskets takes about as long as scanning one item pair.
_BASKETS_PER_STEP = 512


def pair_rules(
    baskets: Any,
    *,
    min_support: float = 0.01,
    min_confidence: float = 0.0,
    basket: Any = None,
    item: Any = None,
) -> Table:
    """All rules from one item to another that reach a support and a confidence.

    Parameters
    ----------
    baskets, basket, item
        As for `rule_metrics`.
    min_support, min_confidence : float or Fraction from 0 to 1
        Both are inclusive, and compared in integers: 7 of 100 baskets reach 0.07. Items that are
        never together make no rule, even at 0. The defaults are 0.01 and 0.

    Returns
    -------
    Table
        As from `rule_metrics`, by falling support and then falling confidence.

    Notes
    -----
    A float stands for the simple fraction that rounds to it, so 5 of 6 baskets reach ``5 / 6``. A
    ``Fraction`` is taken as it is. If no rule qualifies, the table is empty. Where there are many
    frequent items, only the pairs that occur are visited.

    Examples
    --------
    >>> import metricore as mc
    >>> baskets = [["a", "b"], ["a", "b"], ["a", "b", "c"], ["b"], ["c"]]
    >>> mc.association.pair_rules(baskets, min_support=0.5, min_confidence=0.8)
    antecedent  consequent  support  confidence  lift  leverage  conviction
        ('a',)      ('b',)      0.6           1  1.25      0.12         inf
    """
    support = _as_fraction("min_support", min_support)
    confidence = _as_fraction("min_confidence", min_confidence)
    data = read_baskets(baskets, basket, item)
    counts = _count_items(data)

    # For each antecedent, the fewest baskets that make a rule; 0 if it is too rare itself.
    fewest = max(1, _part_of(data.size, support))
    frequent = np.flatnonzero(counts >= fewest)
    least = np.zeros(len(counts), np.int64)
    least[frequent] = [max(fewest, _part_of(n, confidence)) for n in counts[frequent].tolist()]

    pairs = _count_pairs(data, counts, least)
    rules = np.concatenate([pairs, pairs[:, [1, 0, 2]]])
    before, after, both = rules[rules[:, 2] >= least[rules[:, 0]]].T
    order = np.lexsort((after, before, counts[before], -both))
    before, after, both = before[order], after[order], both[order]
    side_of = {code: (data.names[code],) for code in frequent.tolist()}
    antecedents, consequents = ([side_of[code] for code in x.tolist()] for x in (before, after))
    all_counts = np.stack([counts[before], counts[after], both])
    return rule_table(antecedents, consequents, all_counts, data.size)


def _as_fraction(name: str, share: Any) -> Fraction:
    """The fraction that a float means: 0.07 is 7/100, though the float is slightly larger."""
    value = check_real(name, share, 0, 1)
    if isinstance(share, numbers.Rational):
        return Fraction(int(share.numerator), int(share.denominator))
    rounded = type(share) if isinstance(share, np.floating) else float
    for digits in range(1, 17):
        simple = Fraction(value).limit_denominator(10**digits)
        if rounded(float(simple)) == share:
            return simple
    return Fraction(value)


def _part_of(count: int, share: Fraction) -> int:
    """``count * share``, rounded up."""
    return -(-count * share.numerator // share.denominator)


def _count_items(baskets: Baskets) -> Array:
    if isinstance(baskets.data, ItemLists):
        return _core.count_items(baskets.data)
    return _count_rows(baskets, np.arange(len(baskets.names))[:, np.newaxis])


def _count_rows(baskets: Baskets, itemsets: Array) -> Array:
    if len(itemsets) == 0:
        return np.zeros(0, np.int64)
    starts = np.arange(len(itemsets) + 1) * itemsets.shape[1]
    lists = ItemLists(starts, itemsets.ravel(), len(baskets.names))
    return _core.count_itemsets(baskets.data, lists)


def _count_pairs(baskets: Baskets, counts: Array, least: Array) -> Array:
    """Rows of (item, item, count) for frequent items, including every pair that makes a rule."""
    frequent, data = np.flatnonzero(least), baskets.data
    mean_length = counts[frequent].sum() / baskets.size
    is_dense = len(frequent) ** 2 < _BASKETS_PER_STEP * (mean_length + 8) ** 2
    if len(frequent) <= _MOST_ITEMS_TO_PAIR and (is_dense or not isinstance(data, ItemLists)):
        pairs = frequent[np.stack(np.triu_indices(len(frequent), 1), axis=1)]
        both = _count_rows(baskets, pairs)
        found: Array = np.column_stack([pairs, both])[both >= least[pairs].min(axis=1)]
        return found
    if not isinstance(data, ItemLists):
        rows, items = np.nonzero(data)
        data = ItemLists(np.searchsorted(rows, np.arange(len(data) + 1)), items, len(least))
    return _core.count_pairs(data, least)
