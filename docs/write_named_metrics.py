"""Brings the tables of metrics in reference/named-metrics.md up to date with the registry."""

import re
from pathlib import Path
from typing import Any

import metricore as mc

PAGE = Path(__file__).parent / "reference" / "named-metrics.md"
HEADER = "| name | formula | better | range | input | state |\n|---|---|---|---|---|---|\n"


def line_of(row: dict[str, Any]) -> str:
    names = f"{row['name']} {row['aliases']}".replace(",", " ").split()
    cells = (
        ", ".join(f"`{name}`" for name in names),
        f"`{row['formula']}`",
        row["better"],
        f"{row['low']:g} to {row['high']:g}",
        f"{row['target']}, {row['input']}",
        row["state"],
    )
    return f"| {' | '.join(cells)} |\n"


def updated(page: str) -> str:
    """Each family has a section with its name as the heading, which ends with its table."""
    introduction, *sections = re.split(r"\n(?=## )", page)
    by_family = {
        section.splitlines()[0].removeprefix("## "): section.partition(HEADER)[0] + HEADER
        for section in sections
    }
    for row in mc.list_metrics().to_dicts():
        by_family[row["family"]] += line_of(row)
    return "\n".join([introduction, *by_family.values()])


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8", newline="\n")
