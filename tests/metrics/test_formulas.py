"""Each formula that the manual shows, evaluated as it is written, gives the metric's value."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from named_cases import ENTRIES, SHARE, each_entry, sample_for

import metricore as mc
from metricore._metrics.registry import FAMILIES
from reference import formulas as reference

MANUAL = (Path(__file__).parents[2] / "docs/reference/named-metrics.md").read_text(encoding="utf-8")

# Unlike the defaults, these show a parameter that is in the wrong place.
OPTIONS = {"beta": 2.0, "gamma": 1.5, "cut": -0.5, "power": 1.3, "delta": 0.7, "k": 3}

SYMBOLS = {
    "Thresholds": reference.thresholds,
    "Labels": reference.labels,
    "Probabilities": reference.probabilities,
    "Training losses": reference.losses,
    "Regression": reference.regression,
    "Clustering": reference.clusterings,
}


def formulas_by_name(family):
    return {name: e.formula for e in ENTRIES if e.family == family for name in (e.name, *e.aliases)}


@each_entry
def test_the_formula_gives_the_metrics_value(entry):
    family, sample = entry.family, sample_for(entry)
    y, p, group = sample.y_true, sample.candidates[..., 0], sample.roles.get("group")
    options = {name: value for name, value in OPTIONS.items() if name in entry.parameters}
    if entry.cutoff_is_share:
        options["k"] = SHARE
    if "pinball" in entry.name:
        options["alpha"] = 0.3
    if entry.input == "raw_scores":
        p = 6 * p - 3
    if family == "Clustering" and entry.target == "classes":  # Few enough to try every order.
        y, p = np.array([0, 0, 0, 1, 1, 1, 1]), np.array([0, 0, 1, 1, 2, 2, 2])

    new = partial(reference.Symbols, formulas_by_name(family), **options)
    if entry.name == "group_auc":
        scopes = [reference.groups(new, y, p, group)]
    elif family == "Amounts and times":
        scopes = [reference.amounts(new, y, p, group)]
    elif family == "Ranking":
        # No ties, and queries with more and with fewer than k relevant documents.
        p, y = p + np.arange(len(p)) * 1e-6, y * (np.arange(len(y)) % (1 + group) == 0)
        y[np.unique(group, return_index=True)[1]] = 1
        scopes = [reference.query(new, y[group == g], p[group == g]) for g in np.unique(group)]
    else:
        scopes = [(reference.points if entry.target == "points" else SYMBOLS[family])(new, y, p)]

    expected = np.mean([symbols.value_of(entry.formula) for symbols in scopes])
    metric = mc.metric(
        f"{entry.name}@{options.pop('k')}" if entry.cutoff else entry.name, **options
    )
    assert metric(y, p, group=group) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_key_explains_every_symbol(family):
    introduction, *sections = MANUAL.split("\n## ")
    section = next(section for section in sections if section.startswith(family))
    key = re.findall(r"`.*?`", introduction + section[: section.index("| name |")])
    formulas = formulas_by_name(family)
    used, explained = ({*re.findall(r"[A-Za-z]\w*", " ".join(t))} for t in (formulas.values(), key))
    assert used - explained - formulas.keys() == set()
