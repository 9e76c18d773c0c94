"""Writes the table and the chart of docs/benchmarks.md from a run."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import matplotlib.figure

from harness import OURS, READ_ONCE, SORT
from results import Figure, Timing, duration, read_families, rounded

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARKER = "<!-- benchmarks/report.py writes everything below this line. -->"
HEADER = ["case", OURS, "beside", "speed-up", "reads"]
FIRST = {"auc": "AUC and curves"}
# These guard the design, and tell a user nothing.
LEFT_OUT = ("cliffs", "serial_share")
CHARTED = ("AUC, 1e7 float32", "AUC, 1e7 float32, 0.5% positive", "average precision, 1e7 float32")


def rows_of(result: Timing | Figure) -> Iterator[list[str]]:
    """One for the fastest peer, and one for whatever else the case is judged by."""
    if isinstance(result, Figure):
        yield [result.name, rounded(result.figure), "", "", ""]
        return
    ours, reading = result.seconds[OURS], result.seconds.get(READ_ONCE)
    judges = [result.measured_against(floor) for floor in result.floors if floor.ours == OURS]
    others = [
        o for o in dict.fromkeys([*result.peers()[:1], *judges]) if o not in (SORT, READ_ONCE)
    ]
    first = [result.name, duration(ours), rounded(ours / reading) if reading else ""]
    for number, other in enumerate(others):
        name, time, reads = first if number == 0 else ["", "", ""]
        theirs = result.seconds[other]
        yield [name, time, f"{other}, {duration(theirs)}", f"{rounded(theirs / ours)}x", reads]


def table(families: dict[str, list[Timing | Figure]]) -> str:
    rows = [HEADER, ["---"] * len(HEADER)]
    for family, results in (dict.fromkeys(FIRST) | families).items():
        if family not in LEFT_OUT:
            title = FIRST.get(family, family.replace("_", " ").capitalize())
            rows.append([f"**{title}**", "", "", "", ""])
            rows += [row for result in results for row in rows_of(result)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def draw_chart(timings: list[Timing], path: Path) -> None:
    bars = [[*timing.peers(), OURS] for timing in timings]
    heights = [len(names) + 1 for names in bars]
    figure = matplotlib.figure.Figure(figsize=(7.5, sum(heights) / 4), layout="constrained")
    panels = figure.subplots(len(timings), sharex=True, height_ratios=heights)
    for axes, timing, names in zip(panels, timings, bars, strict=True):
        names.sort(key=timing.seconds.__getitem__, reverse=True)
        seconds = [timing.seconds[name] for name in names]
        colors = ["#d9480f" if name == OURS else "#adb5bd" for name in names]
        labels = [*map(duration, seconds)]
        axes.bar_label(axes.barh(names, seconds, color=colors), labels, padding=4)
        axes.set_title(timing.name, loc="left", fontweight="bold", fontsize=11)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        axes.tick_params(bottom=False, labelbottom=False, left=False)
        axes.margins(x=0.12)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    families = read_families(__doc__)
    page = DOCS / "benchmarks.md"
    introduction = page.read_text(encoding="utf-8").partition(MARKER)[0]
    page.write_text(f"{introduction}{MARKER}\n\n{table(families)}\n", encoding="utf-8")
    draw_chart([case for case in families["auc"] if case.name in CHARTED], DOCS / "benchmarks.svg")


if __name__ == "__main__":
    main()
