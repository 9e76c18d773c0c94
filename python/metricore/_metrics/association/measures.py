"""The measures of rules, from counts of baskets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.table import Table

# Below this, a product of two counts fits int64.
_MANY_BASKETS = 2**31


def rule_table(
    antecedents: Sequence[tuple[Any, ...]],
    consequents: Sequence[tuple[Any, ...]],
    counts: Array,
    baskets: int,
    notes: Sequence[str] = (),
) -> Table:
    """``counts`` has three rows: of each rule's antecedent, of its consequent, and of both."""
    before, after, both = counts.astype(np.int64 if baskets < _MANY_BASKETS else object)
    # Differences are taken in integers, so that nothing cancels.
    fractions = {
        "support": (both, baskets),
        "confidence": (both, before),
        "lift": (both * baskets, before * after),
        "leverage": (both * baskets - before * after, baskets * baskets),
        "conviction": (before * (baskets - after), baskets * (before - both)),
    }
    with np.errstate(divide="ignore", invalid="ignore"):
        measures = {
            name: np.asarray(top, float) / np.asarray(bottom, float)
            for name, (top, bottom) in fractions.items()
        }
    undefined = [
        f"{name} is 0/0, so nan, for {count:,} of {len(values):,} rules."
        for name, values in measures.items()
        if (count := np.count_nonzero(np.isnan(values)))
    ]
    columns = {name: values.tolist() for name, values in measures.items()}
    sides = {"antecedent": antecedents, "consequent": consequents}
    return Table({**sides, **columns}, [*notes, *undefined])
