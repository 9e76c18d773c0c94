"""Whether a last row holds the sums of its columns.

All columns are looked at, whichever are wanted, so that every reading of a file has the same rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from metricore._files.readings import DECIMALS

Tables = Callable[[list[int]], Iterable[pa.Table]]  # The text of the columns at these places.

# In 1, 2, 3 the last is a sum by chance. So a cell counts only where it is some times the largest
# above it, and these ratios must add up over the columns. A word such as "Total" lowers both bars.
_BARS = {False: (3, 10), True: (1.1, 1.1)}

# A sheet adds up the numbers that it holds, and saves the digits that it shows.
_ROUNDING = 1e-3


def adds_up(row: list[str], is_named: bool, mark: str, nearby: Tables, above: Tables) -> bool:
    """The few ``nearby`` rows rule out nearly every file, so that those ``above`` are not read."""

    def numbers(cells: pa.Array) -> pa.Array:
        return DECIMALS[mark].read(cells, None)[0]

    least_ratio, least_evidence = _BARS[is_named]
    claims = enumerate(numbers(pa.array(row, pa.string())).to_pylist())
    sums = {at: claim for at, claim in claims if claim and math.isfinite(claim)}
    for tables in (nearby, above):
        totals, largest = dict.fromkeys(sums, 0.0), dict.fromkeys(sums, 0.0)
        for table in tables(list(sums)) if sums else ():
            for at in sums:
                values = numbers(table[str(at)].combine_chunks())
                totals[at] += pc.sum(values).as_py() or 0
                largest[at] = max(largest[at], pc.max(pc.abs(values)).as_py() or 0)
        sums = {at: s for at, s in sums.items() if abs(s) >= least_ratio * largest[at]}
    matched = (at for at in sums if math.isclose(sums[at], totals[at], rel_tol=_ROUNDING))
    return sum(abs(sums[at]) / largest[at] for at in matched) >= least_evidence
