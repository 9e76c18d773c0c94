"""Writes named-metrics.md from the catalogue. With --print, it prints the page instead."""

import itertools
import sys
from pathlib import Path

import metricore as mc

INTRODUCTION = """\
# Every named metric

<!-- Written by write_named_metrics.py. -->

These names work in [`mc.metric`](search-loops.md) and [`mc.evaluate`](tables.md).
`mc.list_metrics()` returns the same as a table.

| column | meaning |
|---|---|
| name | `@k` stands for a number, as in `ndcg@10`. In brackets it is optional. |
| better | `neither` where the best value is mid-range. Such a metric cannot steer a search. |
| range | With default options, and no negative weights. |
| `y_true` | Classes, numbers, or the points that were clustered. |
| `y_pred` | Of `scores` only the order matters. `raw_scores` are logits or margins. |
| state | What must be kept of the rows: sums (`bounded`), their order, whole groups, or all. |
"""


def line(row):
    aliases = "".join(f", `{alias}`" for alias in row["aliases"].split(", ") if alias)
    cells = [f"`{row['name']}`{aliases}", row["better"], f"{row['low']:g} to {row['high']:g}"]
    return f"| {' | '.join([*cells, row['target'], row['input'], row['state']])} |\n"


def page():
    text = INTRODUCTION
    for family, rows in itertools.groupby(mc.list_metrics().to_dicts(), lambda row: row["family"]):
        text += f"\n## {family}\n\n| name | better | range | `y_true` | `y_pred` | state |\n"
        text += "|---" * 6 + "|\n" + "".join(map(line, rows))
    return text


if __name__ == "__main__":
    if sys.argv[1:] == ["--print"]:
        sys.stdout.write(page())
    else:
        Path(__file__).with_name("named-metrics.md").write_text(page(), encoding="utf-8")
