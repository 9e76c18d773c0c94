"""Ranks every metric, entry point and container by its time over that of reading the input.

    python benchmarks/slow_paths.py
    python benchmarks/slow_paths.py --metric 'deviance|r2' --entry function --container numpy

Each metric goes through every entry point with NumPy arrays, and through its function with every
container. The other pairs share their code between metrics, so at 1e5 rows and more they are timed
for one metric of each kind of input, unless --every-pair is given.

Every route must give what the plain function gives for NumPy arrays, and so must scikit-learn.
"""

from __future__ import annotations

import argparse
import functools
import re
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse
import sklearn.metrics
import torch

import metricore as mc
from harness import scratch_folder
from reading import read_once
from slow_path_inputs import Problem, problems

SLICES = 10
BATCHES = 4
#: A function is quick enough if it meets either.
SPEED_UP_AIM, READING_AIM = 10, 2
_SECONDS_PER_CASE = 0.003
_SLOW_CALL = 0.01
_MANY_ROWS = 100_000
_PEER = "scikit-learn"


def named_columns(name: str, array: Any) -> dict[str, Any]:
    if array.ndim == 1:
        return {name: array}
    return {f"{name}{j}": np.ascontiguousarray(column) for j, column in enumerate(array.T)}


class Container(NamedTuple):
    column: Callable[[Any], Any]
    #: From a dict of arrays. Without it, a table is a dict of columns and a matrix is a column.
    frame: Callable[[Any], Any] | None = None

    def of(self, array: Any) -> Any:
        is_frame = array.ndim == 2 and self.frame
        return self.table(named_columns("", array)) if is_frame else self.column(array)

    def table(self, arrays: dict[str, Any]) -> Any:
        return self.frame(arrays) if self.frame else {k: self.of(v) for k, v in arrays.items()}


CONTAINERS = {
    "numpy": Container(lambda array: array),
    "list": Container(np.ndarray.tolist),
    "pandas": Container(pd.Series, pd.DataFrame),
    "polars": Container(pl.Series, pl.DataFrame),
    "pyarrow": Container(pa.array, pa.table),
    "torch": Container(torch.from_numpy),
}


class Route(NamedTuple):
    call: Callable[[], Any]
    #: What it has to read.
    arrays: list[Any]
    expected: Any
    #: From the result to what is compared.
    answer: Callable[[Any], Any] = lambda result: result


class Routes:
    """The entry points for one problem in one container. Each is None where it does not apply."""

    def __init__(self, problem: Problem, container: Container, expected: Any) -> None:
        self.problem, self.container, self.expected = problem, container, expected
        self.metric: Any = problem.metric
        self.arrays = [*problem.columns, *problem.roles.values()]
        self.columns = [*map(container.of, problem.columns)]
        self.roles = {role: container.of(column) for role, column in problem.roles.items()}

    def function(self) -> Route | None:
        call = partial(self.problem.function, *self.columns, **self.problem.options, **self.roles)
        return None if self.problem.is_stand_in else Route(call, self.arrays, self.expected)

    def named(self) -> Route:
        return Route(partial(self.metric, *self.columns, **self.roles), self.arrays, self.expected)

    def bind(self) -> Route:
        """Only the binding. `bound` is the call that follows."""
        call = partial(self.metric.bind, self.columns[0], **self.roles)
        fixed = [self.arrays[0], *self.arrays[2:]]
        return Route(call, fixed, self.expected, lambda bound: bound(self.arrays[1]))

    def bound(self) -> Route:
        return Route(partial(self._bound, self.columns[1]), self.arrays, self.expected)

    def many(self) -> Route | None:
        candidates = self.problem.candidates
        if candidates.ndim > 2 and self.container.frame:
            return None
        call = partial(self._bound.many, self.container.of(candidates))
        arrays = [self.arrays[0], candidates, *self.arrays[2:]]
        return Route(call, arrays, self.expected, lambda values: values[0])

    def evaluate(self) -> Route:
        return self._evaluate(self.container.table, self.expected)

    def slices(self) -> Route:
        numbers = self.problem.roles.get("group", np.arange(len(self.arrays[0]))) % SLICES
        expected = value_of(self.problem, numbers == 0)
        return self._evaluate(self.container.table, expected, by=numbers)

    def accumulator(self) -> Route | None:
        if self.metric.state == "whole-data":
            return None
        parts = [map(self.container.of, np.array_split(array, BATCHES)) for array in self.arrays]
        names = ["y_true", "y_pred", *self.roles]
        batches = [dict(zip(names, batch, strict=True)) for batch in zip(*parts, strict=True)]

        def accumulate() -> Any:
            with mc.Accumulator(self.metric) as accumulator:
                for batch in batches:
                    accumulator.update(**batch)
                return accumulator.result()[self.metric.name]

        return Route(accumulate, self.arrays, self.expected)

    def parquet(self) -> Route | None:
        def write(arrays: dict[str, Any]) -> Path:
            pq.write_table(pa.table(arrays), _parquet_path())
            return _parquet_path()

        is_first = self.container is CONTAINERS["numpy"]
        return self._evaluate(write, self.expected) if is_first else None

    @functools.cached_property
    def _bound(self) -> Any:
        return self.bind().call()

    def _evaluate(self, make_table: Callable[..., Any], expected: Any, **further: Any) -> Route:
        y_true, y_pred = map(named_columns, ("y", "p"), self.problem.columns)
        roles = {**self.problem.roles, **further}
        call = partial(
            mc.evaluate,
            make_table(y_true | y_pred | roles),
            self.metric,
            y_true=[*y_true] if len(y_true) > 1 else "y",
            y_pred=[[*y_pred]] if len(y_pred) > 1 else "p",
            **{role: role for role in roles},
        )
        arrays = [*self.arrays, *further.values()]
        return Route(call, arrays, expected, lambda table: table["value"][0])


ENTRY_POINTS = [name for name in vars(Routes) if not name.startswith("_")]


class Timing(NamedTuple):
    metric: str
    entry: str
    container: str
    seconds: float
    over_reading: float
    speed_up: float | None

    def __str__(self) -> str:
        peer = "" if self.speed_up is None else f"{self.speed_up:8.1f}x {_PEER}"
        return (
            f"{self.metric:52}{self.entry:12}{self.container:8}{self.seconds * 1e6:11,.1f} us"
            f"{self.over_reading:9,.1f}x reading{peer}"
        )


@functools.cache
def _parquet_path() -> Path:
    return scratch_folder() / "rows.parquet"


def value_of(problem: Problem, rows: Any = None) -> Any:
    def taken(column: Any) -> Any:
        return column if rows is None else column[rows]

    roles = {role: taken(column) for role, column in problem.roles.items()}
    return problem.function(*map(taken, problem.columns), **problem.options, **roles)


def best_time(call: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the shortest of some runs. A slow call runs only once."""
    times: list[float] = []
    total = 0.0
    while total < _SECONDS_PER_CASE or (len(times) < 5 and total < _SLOW_CALL):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        total += times[-1]
    return result, min(times)


def reading_time(arrays: list[Any]) -> float:
    parts = ([a.data, a.indices, a.indptr] if scipy.sparse.issparse(a) else [a] for a in arrays)
    return _time_to_read(tuple(part.nbytes for own in parts for part in own))


@functools.cache
def _time_to_read(sizes: tuple[int, ...]) -> float:
    read = read_once(*(np.ones(size, np.uint8) for size in sizes))
    return min(best_time(read)[1] for _ in range(3))


def agrees(answer: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, dict):
        return all(agrees(answer[key], expected[key], tolerance) for key in expected)
    if isinstance(expected, tuple):
        return all(agrees(*pair, tolerance) for pair in zip(answer, expected, strict=True))
    is_same_shape = np.shape(answer) == np.shape(expected)
    return is_same_shape and np.allclose(answer, expected, tolerance, tolerance)


def peer_of(problem: Problem) -> Callable[..., Any] | None:
    name = problem.function.__name__
    if problem.is_stand_in or getattr(mc, name, None) is not problem.function:
        return None
    return getattr(sklearn.metrics, name, None) or getattr(sklearn.metrics.cluster, name, None)


def kind_of_input(problem: Problem) -> tuple[Any, ...]:
    return (*((column.dtype, column.ndim) for column in problem.columns), *problem.roles)


def timings(
    name: str, problem: Problem, wanted: Any, every_pair: bool, faults: list[str]
) -> Iterator[Timing]:
    expected, peer = value_of(problem), peer_of(problem)
    entries = [entry for entry in wanted.entry if problem.metric or entry == "function"]
    plain = [
        entry for entry in entries if entry == ("named" if problem.is_stand_in else "function")
    ]
    is_sparse = scipy.sparse.issparse(problem.columns[0])
    for container in wanted.container if entries else ():
        if is_sparse and container != "numpy":
            continue
        routes = Routes(problem, CONTAINERS[container], expected)
        for entry in entries if every_pair or container == "numpy" else plain:
            if (route := getattr(routes, entry)()) is None:
                continue
            result, seconds = best_time(route.call)
            if not agrees(route.answer(result), route.expected, 1e-11):
                faults.append(f"{name} differs by {entry} from {container}")
            speed_up = None
            if peer and wanted.peer and (entry, container) == ("function", "numpy"):
                answer, its_seconds = best_time(partial(value_of, problem._replace(function=peer)))
                speed_up = its_seconds / seconds
                if not agrees(answer, expected, 1e-5):
                    faults.append(f"{name} differs from {_PEER}")
            over_reading = seconds / reading_time(route.arrays)
            yield Timing(name, entry, container, seconds, over_reading, speed_up)


def report(rows: int, found: list[Timing], top: int) -> None:
    found = sorted(found, key=lambda timing: -timing.over_reading)
    print(f"\n{rows:,} rows: the slowest of {len(found):,} cases", *found[:top], sep="\n")

    print("\nThe median time over that of reading")
    print(pd.DataFrame(found).pivot_table("over_reading", "entry", "container", "median").round(1))

    compared = [timing for timing in found if timing.speed_up is not None]
    short = [t for t in compared if t.speed_up < SPEED_UP_AIM and t.over_reading > READING_AIM]
    print(
        f"\n{len(short)} of {len(compared)} functions are neither {SPEED_UP_AIM}x {_PEER} nor "
        f"within {READING_AIM}x of reading",
        *sorted(short, key=lambda timing: timing.speed_up),
        sep="\n",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--metric", default="", help="a regular expression")
    parser.add_argument("--entry", nargs="+", choices=ENTRY_POINTS, default=ENTRY_POINTS)
    parser.add_argument("--container", nargs="+", choices=CONTAINERS, default=[*CONTAINERS])
    parser.add_argument("--rows", nargs="+", type=float, default=[1e3, 1e6])
    parser.add_argument("--top", type=int, default=40, help="how many cases to list")
    parser.add_argument("--no-peer", dest="peer", action="store_false", help=f"skip {_PEER}")
    parser.add_argument("--every-pair", action="store_true", help="of entry point and container")
    wanted = parser.parse_args()

    faults: list[str] = []
    name, make = next(problems(100))
    list(timings(name, make(), wanted, True, faults))  # Pays for the imports of each route.
    for rows in map(int, wanted.rows):
        found: list[Timing] = []
        kinds_seen = set()
        for name, make in problems(rows):
            if not re.search(wanted.metric, name):
                continue
            problem = make()
            is_new = kind_of_input(problem) not in kinds_seen
            kinds_seen.add(kind_of_input(problem))
            every_pair = wanted.every_pair or rows < _MANY_ROWS or is_new
            found += timings(name, problem, wanted, every_pair, faults)
        if found:
            report(rows, found, wanted.top)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
