"""Prints each result of a run beside its floor and its aim.

A floor is the least that we accept, and an aim is what we work towards. The ceilings on 16 cores
follow from each phase's share of the time, and are not measured on 16 cores.
"""

from __future__ import annotations

from collections.abc import Iterator

from harness import OURS, Floor
from results import Figure, Timing, duration, read_families, rounded


def _ratio(speed_up: float, floor: Floor) -> str:
    """A floor below 1 is a limit on our time, and reads better that way."""
    is_time = (floor.at_least or floor.aim or 1) < 1

    def shown(value: float) -> str:
        return rounded(1 / value if is_time else value)

    limits = {"at most" if is_time else "at least": floor.at_least, "aim": floor.aim}
    stated = "".join(f", {name} {shown(limit)}" for name, limit in limits.items() if limit)
    return f"{shown(speed_up)} times {'its time' if is_time else 'as fast'}{stated}"


def verdicts(result: Timing | Figure) -> Iterator[tuple[bool, str]]:
    """Whether each floor holds, and its line."""
    if isinstance(result, Figure):
        most, least, figure = result.at_most, result.at_least, result.figure
        parts = [rounded(figure), most and f"at most {most:g}", least and f"at least {least:g}"]
        holds = (most is None or figure <= most) and (least is None or figure >= least)
        yield holds, f"{result.name}: {', '.join(filter(None, [*parts, result.detail]))}"
        return
    for floor in result.floors:
        if ours := result.seconds.get(floor.ours):
            other = result.measured_against(floor)
            speed_up = result.seconds[other] / ours
            name = result.name if floor.ours == OURS else f"{result.name}, {floor.ours}"
            line = f"{name}: {duration(ours)}. Beside {other}: {_ratio(speed_up, floor)}"
            yield speed_up >= (floor.at_least or 0), line


def main() -> None:
    for results in read_families(__doc__).values():
        for result in results:
            for holds, line in verdicts(result):
                print("      " if holds else "MISSED", line)


if __name__ == "__main__":
    main()
