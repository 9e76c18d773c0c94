"""Reads the JSON that pytest-benchmark wrote for a run."""

from __future__ import annotations

import argparse
import json
from dataclasses import dataclass, field, fields
from pathlib import Path

from harness import FASTEST_PEER, HELD_BACK, OURS, Floor


@dataclass
class Timing:
    """The median seconds of each contender and yardstick of one case."""

    name: str
    floors: list[Floor]
    seconds: dict[str, float] = field(default_factory=dict)
    yardsticks: set[str] = field(default_factory=set)

    def peers(self) -> list[str]:
        """From the fastest."""
        peers = self.seconds.keys() - {OURS, *HELD_BACK, *self.yardsticks}
        return sorted(peers, key=self.seconds.__getitem__)

    def measured_against(self, floor: Floor) -> str:
        if floor.against != FASTEST_PEER:
            return floor.against
        named = {other.against for other in self.floors}
        return next(peer for peer in self.peers() if peer not in named)


@dataclass(frozen=True)
class Figure:
    """What `harness.record_figure` noted."""

    name: str
    figure: float
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""


def read_families(description: str | None) -> dict[str, list[Timing | Figure]]:
    """The results in the files on the command line, by the benchmark file that they came from."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("results", type=Path, nargs="+", help="written by --benchmark-json")
    families: dict[str, dict[str, Timing | Figure]] = {}
    for path in parser.parse_args().results:
        for run in json.loads(path.read_text())["benchmarks"]:
            module = Path(run["fullname"].partition("::")[0]).stem
            family, info = families.setdefault(module.removeprefix("test_"), {}), run["extra_info"]
            if "figure" in info:
                noted = {own.name: info[own.name] for own in fields(Figure) if own.name in info}
                family[info["name"]] = Figure(**noted)
            elif "contender" in info:
                floors = [Floor(**floor) for floor in info["floors"]]
                timing = family.setdefault(run["group"], Timing(run["group"], floors))
                timing.seconds[info["contender"]] = run["stats"]["median"]
                if info["is_yardstick"]:
                    timing.yardsticks.add(info["contender"])
    return {name: [*family.values()] for name, family in families.items()}


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{rounded(seconds / size)} {unit}"
