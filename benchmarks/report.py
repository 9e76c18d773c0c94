"""Turns pytest-benchmark's JSON into the tables and the chart of docs/benchmarks.md."""

from __future__ import annotations

import argparse
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from harness import FASTEST_PEER, OURS, READ_ONCE, YARDSTICKS, Floor

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARKER = "<!-- benchmarks/report.py writes everything below this line. -->"
CHARTED = ("AUC, 1e7 float32", "AUC, 1e7 float32, 0.5% positive", "average precision, 1e7 float32")


@dataclass
class Result:
    name: str
    floors: list[Floor]
    seconds: dict[str, float] = field(default_factory=dict)

    def fastest_peer(self) -> str | None:
        peers = [name for name in self.seconds if name != OURS and name not in YARDSTICKS]
        return min(peers, key=self.seconds.__getitem__, default=None)

    def comparisons(self) -> list[tuple[str, Floor | None]]:
        """Whatever has a floor, or else the fastest peer."""
        peer = self.fastest_peer()
        floors = [(peer if f.against == FASTEST_PEER else f.against, f) for f in self.floors]
        return [(name, floor) for name, floor in floors or [(peer, None)] if name]


def read_results(runs: list[dict[str, Any]]) -> dict[str, dict[str, Result]]:
    """By family, then by case."""
    families: dict[str, dict[str, Result]] = {}
    for run in runs:
        family = Path(run["fullname"].partition("::")[0]).stem.removeprefix("test_")
        name, info = run["group"], run["extra_info"]
        floors = [Floor(**floor) for floor in info["floors"]]
        result = families.setdefault(family, {}).setdefault(name, Result(name, floors))
        result.seconds[info["contender"]] = run["stats"]["median"]
    return families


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
        ours, reading = result.seconds[OURS], result.seconds.get(READ_ONCE)
        for number, (name, floor) in enumerate(result.comparisons()):
            ratio = result.seconds[name] / ours
            missed = " (**missed**)" if floor and ratio < floor.at_least else ""
            row = [result.name, duration(ours)] if number == 0 else ["", ""]
            row += [f"{name}, {duration(result.seconds[name])}", f"{rounded(ratio)}x"]
            row += [f"{floor.at_least:.3g}x{missed}" if floor else ""]
            row += [f"{floor.aim:.3g}x" if floor and floor.aim else ""]
            rows.append(row + [rounded(ours / reading) if reading else ""] * has_reading)
    header = ["case", OURS, "beside", "speed-up", "floor", "aim"] + ["reads"] * has_reading
    return markdown_table(header, rows)


def footprint_table(runs: list[dict[str, Any]]) -> str:
    figures = [(run["group"], run["extra_info"]) for run in runs]
    rows = [[name, rounded(info["figure"]), f"{info['at_most']:g}"] for name, info in figures]
    return markdown_table(["figure", "measured", "at most"], rows)


def draw_chart(results: list[Result], path: Path) -> None:
    figure = Figure(figsize=(7.5, 1.75 * len(results)), layout="constrained")
    for axes, result in zip(figure.subplots(len(results), sharex=True), results, strict=True):
        names = sorted(result.seconds, key=result.seconds.__getitem__, reverse=True)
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
    runs = [run for file in files for run in file["benchmarks"]]
    families = read_results([run for run in runs if "contender" in run["extra_info"]])

    sections = []
    for family, results in sorted(families.items(), key=lambda item: item[0] != "auc"):
        title = "AUC and curves" if family == "auc" else family.replace("_", " ").capitalize()
        sections += [f"## {title}", speed_table([*results.values()])]
    sections += ["## Footprint", footprint_table([r for r in runs if "figure" in r["extra_info"]])]
    page = DOCS / "benchmarks.md"
    introduction = page.read_text(encoding="utf-8").partition(MARKER)[0]
    page.write_text("\n\n".join([introduction + MARKER, *sections]) + "\n", encoding="utf-8")
    draw_chart([families["auc"][name] for name in CHARTED], DOCS / "benchmarks.svg")


if __name__ == "__main__":
    main()
