"""Input that suits each entry of the catalogue, from what the catalogue says of it."""

from typing import Any, NamedTuple

import numpy as np
import pytest

import metricore as mc
from metricore._named.catalogue import ENTRIES

CANDIDATES = 3
NEEDED_OPTIONS = {"beta": 2.0}


class Sample(NamedTuple):
    name: str
    options: dict[str, Any]
    entry: Any
    y_true: np.ndarray
    candidates: np.ndarray  # Along the last axis.
    roles: dict[str, np.ndarray]  # sample_weight and group, where they apply.

    @property
    def metric(self):
        return mc.metric(self.name, **self.options)

    def by_function(self, y_true, y_pred, **roles):
        return self.entry.function(y_true, y_pred, **self.entry.options, **self.options, **roles)


def _truth_and_candidates(entry, rng, rows):
    shape = (rows, CANDIDATES)
    if entry.target == "points":
        return rng.normal(size=(rows, 2)), rng.integers(0, 3, shape)
    if entry.input == "values":
        return rng.uniform(0.1, 3, rows), rng.uniform(0.1, 3, shape)
    if entry.options.get("average") == "samples":
        y_true, candidates = (
            rng.integers(0, 2, (rows, 4)),
            rng.integers(0, 2, (rows, 4, CANDIDATES)),
        )
        y_true[:, 0] = candidates[:, 0] = 1
        return y_true, candidates
    if "multi_class" in entry.options or entry.name in ("top_k_accuracy", "softmax_loss"):
        return rng.integers(0, 4, rows), rng.dirichlet([1] * 4, shape).transpose(0, 2, 1)
    if entry.input in ("labels", "clusters"):
        classes = 3 if "average" in entry.options or entry.input == "clusters" else 2
        return rng.integers(0, classes, rows), rng.integers(0, classes, shape)
    grades = 4 if entry.target == "numbers" else 2
    return rng.integers(0, grades, rows), rng.uniform(0.02, 0.98, shape).round(2)


def sample_for(entry, rows=300, weighted=False):
    rng = np.random.default_rng(7)
    name = entry.name
    if entry.cutoff and entry.state == "grouped":
        name, entry = f"{name}@3", entry.with_options(**{entry.cutoff: 3})
    needed = [p.name for p in entry.parameters.values() if p.default is p.empty]
    options = {option: NEEDED_OPTIONS[option] for option in needed if option in NEEDED_OPTIONS}
    roles = {}
    group = rng.integers(0, rows // 30, rows)
    if entry.state == "grouped":
        roles["group"] = group
    if weighted:
        roles["sample_weight"] = rng.uniform(0.5, 2, rows)[group if roles else slice(None)]
    return Sample(name, options, entry, *_truth_and_candidates(entry, rng, rows), roles)


def takes_weights(entry):
    return "sample_weight" in entry.parameters and entry.options.get("multi_class") != "ovo"


each_entry = pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)


def values_of(table):
    return table["value"].tolist()
