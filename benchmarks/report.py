"""Turns pytest-benchmark's JSON into the tables and the chart of docs/benchmarks.md."""

from __future__ import annotations

import argparse
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from harness import FASTEST_PEER, HELD_BACK, OURS, READ_ONCE, YARDSTICKS, Floor

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARKER = "<!-- benchmarks/report.py writes everything below this line. -->"
MISSED = " (**missed**)"
# These come first.
TITLES = {
    "auc": "AUC and curves",
    "cliffs": "Cliffs",
    "serial_share": "Serial shares",
    "footprint": "Footprint",
}
CHARTED = ("AUC, 1e7 float32", "AUC, 1e7 float32, 0.5% positive", "average precision, 1e7 float32")


@dataclass
class Result:
    name: str
    floors: list[Floor]
    seconds: dict[str, float] = field(default_factory=dict)

    def fastest_peer(self) -> str | None:
        peers = [name for name in self.seconds if name not in (OURS, *HELD_BACK, *YARDSTICKS)]
        return min(peers, key=self.seconds.__getitem__, default=None)

    def comparisons(self) -> list[tuple[str, Floor]]:
        """Whatever has a floor, or else the fastest peer."""
        floors = [f for f in self.floors or [Floor(FASTEST_PEER, None)] if f.ours in self.seconds]
        peer = self.fastest_peer()
        named = [(peer if f.against == FASTEST_PEER else f.against, f) for f in floors]
        return [(name, floor) for name, floor in named if name]


def read_results(runs: list[dict[str, Any]]) -> dict[str, Result]:
    results: dict[str, Result] = {}
    for run in runs:
        name, info = run["group"], run["extra_info"]
        if "contender" in info:
            floors = [Floor(**floor) for floor in info["floors"]]
            result = results.setdefault(name, Result(name, floors))
            result.seconds[info["contender"]] = run["stats"]["median"]
    return results


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{rounded(seconds / size)} {unit}"


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def speed_table(results: list[Result]) -> str:
    has_reading = any(READ_ONCE in result.seconds for result in results)
    rows = []
    for result in results:
        reading = result.seconds.get(READ_ONCE)
        for number, (name, floor) in enumerate(result.comparisons()):
            ours = result.seconds[floor.ours]
            ratio = result.seconds[name] / ours
            label = floor.ours if floor.ours != OURS else result.name if number == 0 else ""
            row = [label, duration(ours) if label else ""]
            row += [f"{name}, {duration(result.seconds[name])}", f"{rounded(ratio)}x"]
            least = floor.at_least
            row += [f"{least:.3g}x{MISSED * (ratio < least)}" if least else ""]
            row += [f"{floor.aim:.3g}x" if floor.aim else ""]
            rows.append(row + [rounded(ours / reading) if reading else ""] * has_reading)
    header = ["case", OURS, "beside", "speed-up", "floor", "aim"] + ["reads"] * has_reading
    return markdown_table(header, rows)


def figure_table(runs: list[dict[str, Any]]) -> str:
    rows = []
    for run in runs:
        info = run["extra_info"]
        figure, limit = info["figure"], ""
        if (most := info.get("at_most")) is not None:
            limit = f"at most {most:g}{MISSED * (figure > most)}"
        if (least := info.get("at_least")) is not None:
            limit = f"at least {least:g}{MISSED * (figure < least)}"
        rows.append([info["name"], rounded(figure), limit, info.get("detail", "")])
    columns = 4 if any(row[-1] for row in rows) else 3
    header = ["figure", "measured", "limit", "detail"]
    return markdown_table(header[:columns], [row[:columns] for row in rows])


def section(family: str, runs: list[dict[str, Any]]) -> list[str]:
    parts = [f"## {TITLES.get(family, family.replace('_', ' ').capitalize())}"]
    if results := read_results(runs):
        parts.append(speed_table([*results.values()]))
    if figures := [run for run in runs if "figure" in run["extra_info"]]:
        parts.append(figure_table(figures))
    return parts


def draw_chart(results: list[Result], path: Path) -> None:
    figure = Figure(figsize=(7.5, 1.75 * len(results)), layout="constrained")
    for axes, result in zip(figure.subplots(len(results), sharex=True), results, strict=True):
        names = sorted(
            result.seconds.keys() - HELD_BACK, key=result.seconds.__getitem__, reverse=True
        )
        seconds = [result.seconds[name] for name in names]
        colors = ["#d9480f" if name == OURS else "#adb5bd" for name in names]
        axes.bar_label(
            axes.barh(names, seconds, color=colors), [*map(duration, seconds)], padding=4
        )
        axes.set_title(result.name, loc="left", fontweight="bold", fontsize=11)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        axes.tick_params(bottom=False, labelbottom=False, left=False)
        axes.margins(x=0.12)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="written by --benchmark-json")
    files = [json.loads(path.read_text()) for path in parser.parse_args().results]
    families: dict[str, list[dict[str, Any]]] = {family: [] for family in TITLES}
    for run in (run for file in files for run in file["benchmarks"]):
        family = Path(run["fullname"].partition("::")[0]).stem.removeprefix("test_")
        families.setdefault(family, []).append(run)

    sections = [part for family, runs in families.items() for part in section(family, runs)]
    page = DOCS / "benchmarks.md"
    introduction = page.read_text(encoding="utf-8").partition(MARKER)[0]
    page.write_text("\n\n".join([introduction + MARKER, *sections]) + "\n", encoding="utf-8")
    draw_chart([read_results(families["auc"])[name] for name in CHARTED], DOCS / "benchmarks.svg")


if __name__ == "__main__":
    main()
