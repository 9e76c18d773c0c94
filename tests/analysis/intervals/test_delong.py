import json
import math

import numpy as np
import pandas as pd
import pytest

import metricore as mc
from reference.intervals import delong_covariance

Y, A, B = [1, 1, 1, 1, 0, 0, 0], [9, 7, 5, 3, 5, 4, 1], [6, 8, 2, 4, 7, 3, 4]


def test_seven_rows_worked_by_hand():
    result = mc.stats.delong(Y, A, B)
    assert result.aucs == (19 / 24, 13 / 24)
    assert result.variances == pytest.approx((1 / 27, 19 / 288), rel=1e-14)
    assert result.pvalue == pytest.approx(0.32393984559853415, rel=1e-13)
    assert mc.stats.delong(Y, A, B, alternative="greater").pvalue == result.pvalue / 2


def test_huge_ties_overflow_nothing():
    y = np.repeat([1, 1, 0, 0], [60_000, 20_000, 60_000, 20_000])
    score = np.repeat([1, 0, 0, 1], [60_000, 20_000, 60_000, 20_000])
    result = mc.stats.delong(y, score)
    assert result.aucs == (0.75,)
    assert result.variances[0] == pytest.approx(3 / 2559968, rel=1e-12)


def test_one_positive_has_an_auc_but_no_variance():
    with pytest.warns(mc.UndefinedMetricWarning, match="fewer than two rows"):
        result = mc.stats.delong([1, 0, 0], [3, 1, 2])
    assert result.aucs == (1,)
    assert np.isnan([*result.variances, result.pvalue, *result.confidence_interval()]).all()


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ((Y, A, A), {}),
        ((Y, Y), {}),
        ((Y, Y, [0] * 7), {"sample_weight": np.arange(1, 8) / 10}),
        ((Y, A, B), {"cluster": ["u"] * 7}),
        ((Y, A, B), {"sample_weight": [1000, 1, 1, 1, 1, 1, 1]}),
        (([1] * 7, A, B), {}),
    ],
)
def test_no_variance_gives_no_p_value(arguments, keywords):
    with pytest.warns(mc.UndefinedMetricWarning):
        assert math.isnan(mc.stats.delong(*arguments, **keywords).pvalue)


def test_asah_gives_the_figures_of_proc(shared_data):
    data = pd.read_csv(shared_data / "asah" / "asah.csv")
    expected = json.loads((shared_data / "asah" / "expected.json").read_text())
    roles = {"y_true": "outcome", "pos_label": "Poor", "method": "delong"}
    for marker, known in expected["markers"].items():
        result = mc.stats.delong(data["outcome"], data[marker], pos_label="Poor")
        assert result.variances[0] == pytest.approx(known["delong_variance"], rel=1e-12)
        for level in (90, 95):
            ends = pytest.approx(known[f"delong_ci{level}"], abs=1e-12)
            table = mc.evaluate(data, "auc", y_pred=marker, confidence=level / 100, **roles)
            assert [table["low"][0], table["high"][0]] == ends
            assert list(result.confidence_interval(level / 100)) == ends
    for known in expected["paired_delong"]:
        result = mc.stats.delong(data["outcome"], data[known["a"]], data[known["b"]])
        assert [*result, result.covariance] == pytest.approx(
            [known["z"], known["p_two_sided"], known["covariance"]], rel=1e-12
        )
        (row,) = mc.compare(data, "auc", y_pred=[known["b"], known["a"]], **roles).to_dicts()
        assert [row["low"], row["high"], row["p_value"]] == pytest.approx(
            [*known["difference_ci95"], known["p_two_sided"]], abs=1e-12
        )


def two_scores(rows, kind, rng):
    y = rng.random(rows) < 0.3
    y[:4] = [0, 1, 0, 1]
    first, second = y + rng.normal(size=(2, rows))
    if kind == "mixed types":
        return y, [first.astype(np.float32), (second * 2**60 / 8).astype(np.int64)]
    if kind == "few values":
        return y, [np.round(first).astype(np.int8), np.where(second < 1, 0, second)]
    return y, [np.sort(first), second]


@pytest.mark.parametrize("rows", [50, 1500, 140_000])
@pytest.mark.parametrize("kind", ["mixed types", "few values", "sorted"])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("is_clustered", [False, True])
def test_the_covariance_is_that_of_the_definition(rows, kind, is_weighted, is_clustered):
    rng = np.random.default_rng(rows)
    y, scores = two_scores(rows, kind, rng)
    weight = rng.random(rows) * (np.arange(rows) % 7 != 6) if is_weighted else None
    cluster = np.arange(rows) % (2 + rows // 9) * 3 if is_clustered else None
    result = mc.stats.delong(y, *scores, sample_weight=weight, cluster=cluster)
    (first, both), (_, second) = delong_covariance(y, scores, weight, cluster)
    assert result.aucs == tuple(mc.roc_auc_score(y, s, sample_weight=weight) for s in scores)
    assert result.variances == pytest.approx((first, second), rel=1e-10, abs=1e-30)
    assert result.standard_error**2 == pytest.approx(first + second - 2 * both, rel=1e-10, abs=0)


def test_no_runtime_changes_a_bit(every_runtime):
    rng = np.random.default_rng(0)
    y, scores = two_scores(140_000, "mixed types", rng)
    weighted = {"sample_weight": rng.random(len(y))}
    for keywords in ({}, weighted, {**weighted, "cluster": rng.integers(999, size=len(y))}):
        assert len(set(every_runtime(lambda k=keywords: mc.stats.delong(y, *scores, **k)))) == 1


@pytest.mark.parametrize("weight", [1e-200, 3, 1e200])
def test_the_scale_of_the_weights_does_not_matter(weight):
    weighted = mc.stats.delong(Y, A, B, sample_weight=[weight] * 7)
    assert weighted.pvalue == pytest.approx(mc.stats.delong(Y, A, B).pvalue, rel=1e-12)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"sample_weight": [1, 1, -1, 1, 1, 1, 1]}, "negative.*row 2"),
        ({"sample_weight": [0] * 7}, "zero"),
        ({"cluster": [1, 2]}, "cluster"),
        ({"cluster": [1, 2, 3, 4, 5, 6, math.nan]}, "cluster.*NaN"),
        ({"other_score": [1, 2]}, "length"),
        ({"other_score": [*B[:6], math.nan]}, "NaN"),
    ],
)
def test_bad_input_is_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        mc.stats.delong(Y, A, **keywords)
