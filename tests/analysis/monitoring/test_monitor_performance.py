import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from monitor_cases import assert_same, figures_of, loans
from scipy import stats
from sklearn import metrics

import metricore as mc


def monitor(data, **options):
    options = {"by": "month", "y_pred": "score", "y_true": "bad", "variables": []} | options
    return mc.monitor(data, data, **options)


def one_month(labels, scores=None, **options):
    scores = np.linspace(0, 1, len(labels)) if scores is None else scores
    return monitor({"month": [1] * len(labels), "bad": labels, "score": scores}, **options)


def test_each_period_matches_the_peers():
    frame = pd.DataFrame(loans()).assign(other=lambda rows: rows["income"].rank(pct=True))
    result = monitor(frame, y_pred=["score", "other"], flags="approved", threshold=0.4, lift_bins=4)
    for month, rows in frame.groupby("month"):
        assert figures_of(result, "")[month, "calls"] == len(rows)
        assert figures_of(result, "bad")[month, "labelled"] == rows["bad"].count()
        assert figures_of(result, "bad")[month, "response_rate"] == rows["bad"].mean()
        assert figures_of(result, "approved")[month, "rate"] == rows["approved"].dropna().mean()
        for model in result.models:
            bad, score = rows[["bad", model]].dropna().to_numpy().T
            auc = metrics.roc_auc_score(bad, score)
            ks = stats.ks_2samp(score[bad == 1], score[bad == 0], method="asymp").statistic
            found = [figures_of(result, model)[month, name] for name in ("roc_auc", "gini", "ks")]
            assert found == pytest.approx([auc, 2 * auc - 1, ks], rel=1e-12)

            own = f"month == {month} and variable == '{model}'"
            cells = result.confusion.to_pandas().query(own)[["tn", "fp", "fn", "tp"]]
            assert (
                cells.to_numpy().ravel().tolist()
                == metrics.confusion_matrix(bad, score >= 0.4).ravel().tolist()
            )
            lift = result.lift.to_pandas().query(own).iloc[:, 3:]
            assert lift.to_dict("records") == mc.Sweep(bad, score).lift_table(4).to_dicts()

    unlabelled, unscored = (
        frame["bad"].isna().sum(),
        (frame["bad"].notna() & frame["score"].isna()).sum(),
    )
    assert any(note.endswith(f"not for performance: {unlabelled} of 600.") for note in result.notes)
    assert (
        f"Labelled rows with no 'score', left out of its performance: {unscored}." in result.notes
    )


def test_german_credit(shared_data):
    folder = shared_data / "german_credit"
    frame = pd.read_csv(folder / "scores.csv").assign(month=1)
    expected = json.loads((folder / "expected.json").read_text())
    result = monitor(frame, y_pred=list(expected))
    for model, published in expected.items():
        found = [result.series(model, name)[0] for name in ("roc_auc", "gini", "ks", "psi")]
        assert found == pytest.approx([published["auc"], published["gini"], published["ks"], 0])


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint8, np.int64, np.uint64])
@pytest.mark.parametrize("threshold", [40, 40.5, -1000, 1000])
def test_a_higher_score_may_mean_safer(dtype, threshold):
    rng = np.random.default_rng(0)
    points = rng.integers(0, 100, 300)
    bad = rng.random(300) > points / 100
    safe = one_month(bad, points.astype(dtype), higher_is_safer=True, threshold=threshold)
    risky = one_month(bad, -points, threshold=-threshold)
    assert safe.series("score", "roc_auc") == [pytest.approx(metrics.roc_auc_score(bad, -points))]
    assert safe.lift.to_dicts() == risky.lift.to_dicts()
    assert safe.confusion["tp"] == np.sum(bad & (points <= threshold))
    assert safe.series("score", "max") == [points.max()]
    assert not any("wrong way" in finding.text for finding in safe.findings)
    assert "wrong way" in one_month(bad, points).findings[0].text


def test_the_threshold_is_a_half_for_probabilities_only():
    assert one_month([0, 1], [0.2, 0.5]).confusion["tp"] == 1
    points = one_month([0, 1], [200, 500])
    assert len(points.confusion) == 0
    assert "need a threshold" in points.notes[0]


@pytest.mark.parametrize(
    ("labels", "pos_label"),
    [
        ([False, None, False, True], None),
        ([-1, np.nan, -1, 1], None),
        (["No", None, "No", "Yes"], None),
        (["good", None, "good", "bad"], "bad"),
        ([2, None, 2, 1], 1),
        ([1, None, 1, 2], "2"),
        ([True, None, True, False], "no"),
    ],
)
def test_labels_of_every_kind(labels, pos_label):
    result = one_month(labels, pos_label=pos_label)
    assert result.series("bad", "response_rate") == [1 / 3]
    assert result.series("score", "roc_auc") == [1]


def test_periods_with_one_class_or_no_label_have_drift_all_the_same():
    data = {"month": [1, 1, 2, 2, 3], "score": [0.1, 0.9] * 2 + [0.5], "bad": [0, 1, 0, 0, None]}
    result = monitor(data)
    assert result.series("score", "roc_auc") == pytest.approx([1, math.nan, math.nan], nan_ok=True)
    assert result.series("bad", "labelled") == [2, 2, 0]
    assert all(map(math.isfinite, result.series("score", "psi")))
    assert "With one class only, 'score' has no AUC, Gini or KS in 2." in result.notes
    assert result.confusion["month"].tolist() == [1, 2]
    assert len(one_month([None, None]).lift) == 0


def test_a_regression_gets_its_mean_squared_error():
    frame = pd.DataFrame(loans()).assign(bad=lambda rows: rows["income"] / 1e5)
    result = monitor(frame)
    errors = ((frame["bad"] - frame["score"]) ** 2).groupby(frame["month"]).mean()
    assert result.task == "regression"
    assert result.series("score", "mse") == pytest.approx(errors.tolist(), rel=1e-13)
    assert result.series("bad", "mean") == pytest.approx(
        frame.groupby("month")["bad"].mean().tolist()
    )
    assert one_month([0, 1, 2], [0, 1, 5], task="regression").series("score", "mse") == [3]


def test_a_result_pickles():
    result = monitor(loans())
    assert_same(pickle.loads(pickle.dumps(result)), result)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"bad": [0, 1, 2]}, {}, r"the values \[0, 1, 2\]. Pass two classes"),
        ({"bad": [0.5, 1, 2]}, {"threshold": 1}, "Pass two classes"),
        ({"bad": [1, 2, 2]}, {}, "pos_label does not say"),
        ({"bad": ["b", "c", "a"]}, {}, r"'a', which is a third class after \['b', 'c'\], at row 2"),
        ({"bad": ["a", "b", "a"]}, {"task": "regression"}, "A regression needs numbers"),
        ({"bad": [0, np.inf, 1]}, {}, "'bad' has an infinite value at row 1"),
        ({"score": [0, 1, -np.inf]}, {}, "'score' has an infinite value at row 2"),
        ({"score": ["a", "b", "c"]}, {}, "no numbers in the baseline"),
        ({"ok": [0, 0.5, 1]}, {"flags": "ok"}, "0.5, which is neither 0 nor 1, at row 1"),
        ({"ok": ["no", "yes", "maybe"]}, {"flags": "ok"}, "'maybe'.* at row 2. A flag holds"),
        ({"month": [1, 1]}, {}, "of one length"),
        ({"rows": [1, 1, 1]}, {"by": "rows"}, "a column of the result too"),
        ({}, {"pos_label": 7}, "not among them"),
        ({}, {"y_pred": "scor"}, "y_pred is 'scor', and data has no such column"),
        ({}, {"y_pred": []}, "y_pred is empty"),
        ({}, {"y_pred": np.zeros(3)}, "Pass column names"),
        ({}, {"by": ["month"]}, "by is of type list"),
        ({}, {"y_true": "score"}, "in y_true and in y_pred"),
        ({}, {"period": "year"}, "period is 'year'"),
        ({}, {"psi_limits": (0.3, 0.1)}, "The second of psi_limits"),
        ({}, {"psi_limits": 0.1}, "two numbers"),
        ({}, {"threshold": np.nan}, "threshold is nan"),
        ({}, {"task": "regression", "higher_is_safer": True}, "no effect on a regression"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    with pytest.raises(ValueError, match=message):
        monitor(
            {"month": [1, 1, 1], "score": [0.1, 0.2, 0.3], "bad": [0, 1, 0]} | change, **options
        )


def test_the_baseline_and_the_data_must_match():
    baseline = mc.Baseline.fit({"score": [1, 2], "age": [3, 4]})
    data = {"month": [1], "score": [1], "other": [1]}
    with pytest.raises(ValueError, match="The baseline has 'age', which data lacks"):
        mc.monitor(data, baseline, by="month", y_pred="score")
    with pytest.raises(ValueError, match="The baseline has no column 'other'"):
        mc.monitor(data, baseline, by="month", y_pred="score", variables="other")
    with pytest.raises(ValueError, match="a Baseline, the path of one, or a table"):
        mc.monitor(data, None, by="month", y_pred="score")
