"""Seeded simulations: skewed weights raise few false alarms, and their scale decides nothing."""

import numpy as np
import pytest
from monitor_simulations import ROLES, alarms, claims, inputs, is_called_good, loans, prices, year
from scipy import special

import metricore as mc


def lognormal(rng, rows):
    return rng.lognormal(0, 1.5, len(rows["p"]))


def by_score(rng, rows):
    """As where the large loans are the safe ones, so that a few heavy defaults decide the AUC."""
    return rng.lognormal(0, 0.5, len(rows["p"])) * np.exp(-5 * special.ndtr(rows["p"]))


def by_top_score(rng, rows):
    return np.where(rows["p"] > 0.25, 30, 1)


def by_size(rng, rows):
    return rows["p"]


def weighted(make, weigh):
    def draw(rng, rows, **settings):
        columns = make(rng, rows, **settings)
        return columns | {"w": weigh(rng, columns)}

    return draw


def downsampled(rng, rows, **settings):
    """One negative in ten is kept, with a weight of 10."""
    columns = loans(rng, 10 * rows, **settings)
    kept = np.flatnonzero(columns["y"] | (rng.random(10 * rows) < 0.1))[:rows]
    return {name: columns[name][kept] for name in "py"} | {"w": np.where(columns["y"][kept], 1, 10)}


def run(data, before, **options):
    roles = ROLES | {"y_true": "y" if "y" in data else None}
    return mc.monitor(data, before, sample_weight="w", **roles, **options)


def share_with_alarms(runs, make, rows, baseline_rows, *change, **always):
    rng = np.random.default_rng(0)
    results = (
        run(year(rng, make, rows, *change, periods=6, **always), make(rng, baseline_rows, **always))
        for _ in range(runs)
    )
    return np.mean([bool(alarms(result)) for result in results])


@pytest.mark.sampled(traits=lambda make, settings: [tuple(settings)])
@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (weighted(loans, lognormal), {}),
        (weighted(loans, by_score), {"scale": "logit"}),
        (weighted(loans, by_top_score), {}),
        (downsampled, {}),
        (weighted(prices, by_size), {}),
        (weighted(claims, lognormal), {}),
        (weighted(inputs, lognormal), {"variables": 3, "categories": 60}),
        (weighted(inputs, lambda rng, rows: np.exp(1.5 * rows["x0"])), {"variables": 1}),
    ],
)
def test_skewed_weights_seldom_raise_a_flag(make, settings):
    assert share_with_alarms(40, make, 400, 3000, **settings) <= 0.075


@pytest.mark.parametrize(
    ("make", "change", "settings"),
    [
        (weighted(loans, lognormal), lambda month: {"signal": 0.3}, {"scale": "logit"}),
        (downsampled, lambda month: {"odds": 0.8}, {}),
        (downsampled, lambda month: {"odds": 1.0}, {"scale": "logit"}),
        (weighted(prices, lognormal), lambda month: {"noise": 1 + (month > 3)}, {}),
        (
            weighted(inputs, lognormal),
            lambda month: {"shift": 0.7 * (month == 4)},
            {"variables": 3},
        ),
    ],
)
def test_real_trouble_shows_through_weights(make, change, settings):
    assert share_with_alarms(10, make, 2000, 10_000, change, **settings) >= 0.8


@pytest.mark.parametrize(
    ("make", "change"),
    [(loans, {"signal": 0.5, "odds": 0.7}), (loans, {}), (prices, {"noise": 1.5, "factor": 1.3})],
)
@pytest.mark.parametrize("rows", [100, 1000])
def test_the_scale_of_the_weights_changes_no_finding(make, change, rows):
    rng, draw = np.random.default_rng(0), weighted(make, lognormal)
    data, before = year(rng, draw, rows, lambda month: change if month > 8 else {}), draw(rng, 3000)
    expected = run(data, before)
    for scale, baseline_scale in ((1e6, 1e6), (1e-90, 0.3), (7, 1e90)):
        result = run(data | {"w": scale * data["w"]}, before | {"w": baseline_scale * before["w"]})
        assert result.findings == expected.findings
        assert result["flag"].tolist() == expected["flag"].tolist()

    equal = run(data | {"w": np.full(12 * rows, 0.125)}, before | {"w": np.full(3000, 0.1)})
    plain = mc.monitor(data, before, variables=[], **ROLES)
    assert equal.findings == plain.findings
    assert equal["flag"].tolist() == plain["flag"].tolist()


@pytest.mark.parametrize("make", [loans, prices])
def test_many_rows_whose_weight_lies_in_a_few_vouch_for_nothing(make):
    rng = np.random.default_rng(0)
    data, before = year(rng, make, 2000), make(rng, 20_000)
    assert is_called_good(run(data | {"w": np.ones(24_000)}, before))
    result = run(data | {"w": np.where(np.arange(24_000) % 1000, 1, 1e6)}, before)
    assert not is_called_good(result)
    assert not alarms(result)


@pytest.mark.parametrize("make", [loans, prices])
def test_periods_whose_weights_differ_vastly_raise_no_flag(make):
    rng = np.random.default_rng(0)
    data, before = year(rng, make, 500), make(rng, 5000)
    for factor in (1e-5, 1e5):
        assert not alarms(run(data | {"w": factor ** data["month"]}, before))
