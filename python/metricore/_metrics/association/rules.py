"""The measures of given rules."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from metricore._core.errors import raise_bad_parameter, warn
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table
from metricore._metricore import association as _core
from metricore._metrics.association.baskets import (
    Baskets,
    ItemLists,
    encode_lists,
    is_collection,
    read_baskets,
)
from metricore._metrics.association.measures import rule_table

_Side = tuple[Any, ...]


def rule_metrics(baskets: Any, rules: Any, *, basket: Any = None, item: Any = None) -> Table:
    """Support, confidence, lift, leverage and conviction of each rule.

    With P for the share of baskets that hold some items, these are, for the rule A -> C:
    ``P(A, C)``, ``P(A, C) / P(A)``, ``P(A, C) / (P(A) P(C))``, ``P(A, C) - P(A) P(C)`` and
    ``(1 - P(C)) / (1 - confidence)``.

    Parameters
    ----------
    baskets : lists of items, a table, or a dense or sparse 0/1 matrix
        A matrix has a row for each basket. Its items are the columns' names, or else their numbers.
        Lists, tuples or sets of any hashable items may come in any iterable, or in a pandas, polars
        or Arrow column. Nested lists are always lists of items, and are an error if they look like
        a matrix of 0 and 1.
    rules : iterable of (antecedent, consequent)
        Each side is a collection of items, or a single item. Each side needs at least one item, and
        no item may be on both.
    basket, item : optional
        The two columns of a table that has a row for each item in each basket.

    Returns
    -------
    Table
        A row for each rule, in the order given.

    Notes
    -----
    An item that is repeated in a basket counts once, and an empty basket counts as a basket. Two
    items that differ only in type or in the spaces around them, such as "milk" and " milk", are an
    error.

    Conviction is infinite where the confidence is 1. A measure that is 0/0 is nan, and the table's
    notes count those: confidence, lift and conviction where no basket holds A, lift where none
    holds C, and conviction where all hold C.

    An item of a rule that the baskets lack has support 0, and gives an ``UndefinedMetricWarning``.
    It is an error if they have it in another type or letter case, such as 7 for "7".

    Baskets are counted 16,384 at a time, with a bitset for each common item and a sorted list for
    each rare one. So memory follows the size of the input and of the result, never baskets times
    items.

    Examples
    --------
    >>> import metricore as mc
    >>> baskets = [["a", "b"], ["a", "b"], ["a", "b", "c"], ["b"], ["c"]]
    >>> mc.association.rule_metrics(baskets, [(["a"], ["b"]), (["b"], ["a"])])
    antecedent  consequent  support  confidence  lift  leverage  conviction
        ('a',)      ('b',)      0.6           1  1.25      0.12         inf
        ('b',)      ('a',)      0.6        0.75  1.25      0.12         1.6
    """
    antecedents, consequents = _read_rules(rules)
    data = read_baskets(baskets, basket, item)
    # Rules share many of their sides, which are counted once.
    number_of: dict[frozenset[Any], int] = {}
    numbers = [
        number_of.setdefault(itemset, len(number_of))
        for itemset in _itemsets(antecedents, consequents)
    ]
    counts, unknown = _count(data, list(number_of))
    notes = []
    if unknown:
        _raise_if_misspelled(unknown, data.names)
        notes = [f"No basket has these items of the rules: {reprlib.repr(unknown)}."]
        warn(f"{notes[0]} Their support is 0. Check their spelling and their type.")
    by_rule = counts[np.array(numbers, np.intp).reshape(-1, 3).T]
    return rule_table(antecedents, consequents, by_rule, data.size, notes)


def _raise_if_misspelled(unknown: list[Any], known: Sequence[Any]) -> None:
    """Raises if an unknown item differs from a known one only in type, case or outer spaces."""
    wanted = {str(item).strip().casefold(): item for item in unknown}
    for name in known:
        if (text := str(name).strip().casefold()) in wanted:
            raise ValueError(
                f"rules has the item {wanted[text]!r} where baskets has {name!r}. Spell them "
                "alike, in one type."
            )


def _read_rules(rules: Any) -> tuple[list[_Side], list[_Side]]:
    if isinstance(rules, str | bytes | Mapping) or not isinstance(rules, Iterable):
        raise_bad_parameter("rules", rules, "a list of (antecedent, consequent) pairs")
    sides: list[Any] = []
    for position, rule in enumerate(rules):
        if not isinstance(rule, (tuple, list, np.ndarray)) or len(rule) != 2:
            raise ValueError(
                f"rules has {reprlib.repr(rule)} at position {position}. Pass a list of "
                "(antecedent, consequent) pairs."
            )
        sides.extend(rule.tolist() if isinstance(rule, np.ndarray) else rule)
    readers = {kind: _reader_for(kind) for kind in set(map(type, sides))}
    sides = [readers[type(side)](side) for side in sides]
    return sides[::2], sides[1::2]


def _reader_for(kind: type) -> Any:
    """What turns a side of this type into a tuple of items."""
    if issubclass(kind, set | frozenset):
        return lambda side: tuple(sorted(side, key=repr))
    if issubclass(kind, np.ndarray | np.generic):
        return lambda side: tuple(side.ravel().tolist())
    return tuple if is_collection(kind) else lambda side: (side,)


def _itemsets(antecedents: list[_Side], consequents: list[_Side]) -> Iterable[frozenset[Any]]:
    """For each rule its two sides, and their union."""
    for position, (antecedent, consequent) in enumerate(zip(antecedents, consequents, strict=True)):
        try:
            before, after = frozenset(antecedent), frozenset(consequent)
        except TypeError as error:
            raise ValueError(
                f"The rule at position {position} has an unusable item ({error}). Pass each side "
                "as a flat list of items."
            ) from error
        if not (before and after and before.isdisjoint(after)):
            raise ValueError(
                f"The rule at position {position} is {reprlib.repr(antecedent)} -> "
                f"{reprlib.repr(consequent)}. Pass some items on each side, and none on both."
            )
        yield from (before, after, before | after)


def _count(baskets: Baskets, itemsets: Sequence[frozenset[Any]]) -> tuple[Array, list[Any]]:
    """How many baskets hold each itemset, and which of its items the baskets do not know."""
    wanted, names = encode_lists(itemsets)
    code_of = dict(zip(baskets.names, range(len(baskets.names)), strict=True))
    codes = np.array([code_of.get(name, -1) for name in names], np.int32)[wanted.items]
    unknown = [name for name in names if name not in code_of]
    if not code_of:
        return np.zeros(len(itemsets), np.int64), unknown
    lists = ItemLists(wanted.starts, np.maximum(codes, 0), len(code_of))
    counts = _core.count_itemsets(baskets.data, lists)
    if unknown:
        counts[np.minimum.reduceat(codes, wanted.starts[:-1]) < 0] = 0
    return counts, unknown
