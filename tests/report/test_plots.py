import io
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.calibration
import sklearn.metrics
from matplotlib import pyplot, rc_context
from matplotlib.figure import Figure

import metricore as mc

RNG = np.random.default_rng(0)
Y = RNG.random(400) < 0.3
GOOD, POOR = (np.round(1 / (1 + np.exp(1 - k * Y - RNG.normal(size=400))), 2) for k in (2, 0.5))
WEIGHTS = RNG.random(400)
CHARTS = {name: getattr(mc.plot, name) for name in mc.plot.__all__}
CHARTS["confusion"] = lambda *data, **options: mc.plot.confusion(*data, threshold=0.5, **options)
each_chart = pytest.mark.parametrize("chart", CHARTS.values(), ids=CHARTS)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def drawn(ax):
    lines = [line.get_xydata() for line in ax.lines]
    steps = [patch.get_data().values for patch in ax.patches]
    return np.concatenate([*lines, *steps, *(image.get_array() for image in ax.images)], None)


def test_roc_is_sklearns_curve(ax):
    mc.plot.roc(Y, GOOD, sample_weight=WEIGHTS, ax=ax)
    fpr, tpr, _ = sklearn.metrics.roc_curve(Y, GOOD, sample_weight=WEIGHTS)
    np.testing.assert_allclose(ax.lines[0].get_data(), [fpr, tpr])
    assert ax.lines[0].get_label() == f"AUC {sklearn.metrics.auc(fpr, tpr):.3f}"


def test_the_area_under_the_precision_steps_is_average_precision(ax):
    recall, precision = mc.plot.precision_recall(Y, GOOD, ax=ax).lines[0].get_path().vertices.T
    expected = sklearn.metrics.average_precision_score(Y, GOOD)
    assert -np.trapezoid(precision, recall) == pytest.approx(expected)
    assert ax.lines[1].get_ydata()[0] == pytest.approx(Y.mean())


def test_gain_lift_and_ks_split_a_tie_pro_rata():
    data = [1, 1, 0, 1, 0, 0, 0, 0], [9, 7, 7, 7, 4, 3, 2, 1]
    gain, lift, ks = Figure().subplots(3)
    assert np.interp(0.25, *mc.plot.gain(*data, ax=gain).lines[0].get_data()) == pytest.approx(
        5 / 9
    )
    assert mc.plot.lift(*data, ax=lift).lines[0].get_xydata()[24] == pytest.approx([0.25, 20 / 9])
    assert mc.plot.ks(*data, ax=ks).lines[2].get_xydata().ravel() == pytest.approx(
        [0.5, 0.2, 0.5, 1]
    )


def test_ks_marks_the_gap_of_a_reversed_score(ax):
    negatives, positives = mc.plot.ks([0, 0, 1, 0], [4, 3, 2, 1], ax=ax).lines[2].get_ydata()
    assert (negatives, positives) == pytest.approx((2 / 3, 0))


def test_calibration_is_sklearns_curve(ax):
    mc.plot.calibration(Y, GOOD + 1e-3, strategy="uniform", bins=5, ax=ax)
    observed, predicted = sklearn.calibration.calibration_curve(Y, GOOD + 1e-3, n_bins=5)
    np.testing.assert_allclose(ax.lines[0].get_data(), [predicted, observed])


def test_score_distributions_are_numpys_histograms(ax):
    mc.plot.score_distribution(Y, GOOD, sample_weight=WEIGHTS, bins=7, ax=ax)
    for steps, rows in zip(ax.patches, (Y, ~Y), strict=True):
        shares, edges, _ = steps.get_data()
        expected, _ = np.histogram(GOOD[rows], edges, weights=WEIGHTS[rows])
        np.testing.assert_allclose(shares, expected / WEIGHTS[rows].sum(), atol=1e-14)
        np.testing.assert_allclose(edges, np.linspace(GOOD.min(), GOOD.max(), 8))


@pytest.mark.parametrize("normalize", [None, "true", "pred", "all"])
def test_confusion_at_a_threshold_is_sklearns_matrix(ax, normalize):
    mc.plot.confusion(Y, GOOD, threshold=0.5, normalize=normalize, ax=ax)
    expected = sklearn.metrics.confusion_matrix(Y, GOOD >= 0.5, normalize=normalize)
    np.testing.assert_allclose(ax.images[0].get_array(), expected)


def test_confusion_matrices_share_their_classes(ax):
    mc.plot.confusion(["b", "c"], {"one": ["b", "b"], "two": ["a", "c"]}, ax=ax)
    assert [image.get_array().tolist() for image in ax.images] == [
        [[0, 0, 0], [0, 1, 0], [0, 1, 0]],
        [[0, 0, 0], [1, 0, 0], [0, 0, 1]],
    ]
    assert [tick.get_text() for tick in ax.get_xticklabels()] == [*"abcabc"]


@pytest.mark.parametrize("rate", [0.5, 0.002])
def test_thinning_keeps_the_shape(ax, rate):
    rng = np.random.default_rng(1)
    y_true = rng.random(100_000) < rate
    y_score = rng.normal(size=len(y_true)) + 2 * y_true
    x, y = mc.plot.roc(y_true, y_score, ax=ax).lines[0].get_data()
    fpr, tpr, _ = sklearn.metrics.roc_curve(y_true, y_score)
    assert len(x) <= 2000
    assert np.abs(np.interp(fpr + tpr, x + y, y) - tpr).max() < 1e-3


@each_chart
def test_every_form_of_several_models_draws_the_same(chart):
    named = {"good": GOOD, "poor": POOR}
    tables = [form(named) for form in (pd.DataFrame, pl.DataFrame, pa.table)]
    forms = [(Y, models) for models in (np.column_stack([GOOD, POOR]), *tables)]
    if chart is not mc.plot.calibration:
        sweeps = {name: mc.Sweep(Y, scores) for name, scores in named.items()}
        forms += [(sweeps,), (list(sweeps.values()),)]
    expected = drawn(chart(Y, named, ax=Figure().add_subplot()))
    for data in forms:
        np.testing.assert_array_equal(drawn(chart(*data, ax=Figure().add_subplot())), expected)


@each_chart
def test_weights_repeat_rows_and_pos_label_picks_the_class(chart):
    y_true, y_score, counts = np.array([0, 1, 0, 1]), np.array([0.1, 0.3, 0.6, 1.0]), [2, 5, 1, 3]
    left, right = Figure().subplots(2)
    names = np.where(y_true, "bad", "good")
    assert chart(names, y_score, sample_weight=counts, pos_label="bad", ax=left) is left
    chart(y_true.repeat(counts), y_score.repeat(counts), ax=right)
    np.testing.assert_allclose(drawn(left), drawn(right))


@each_chart
def test_names_are_drawn_as_they_are_spelled(chart, ax):
    names = ["_hidden", r"$\oops$", r"a\$b$"]
    chart(Y, dict.fromkeys(names, GOOD), ax=ax)
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    assert all(name in svg.getvalue() for name in names)


@each_chart
def test_bad_input_names_its_model_and_opens_no_figure(chart):
    before = pyplot.get_fignums()
    with pytest.raises(ValueError, match=r"NaN.*row 1.*the model 'b'"):
        chart([0, 1], {"a": [0.1, 0.2], "b": [0.1, np.nan]})
    assert pyplot.get_fignums() == before


@pytest.mark.parametrize("name", ["roc", "gain", "lift", "ks"])
def test_one_class_warns_and_says_nan(name, ax):
    with pytest.warns(mc.UndefinedMetricWarning):
        CHARTS[name]([0, 0], [0.1, 0.2], ax=ax)
    assert "nan" in ax.lines[0].get_label()


def test_misuse_is_refused(ax):
    with pytest.raises(ValueError, match="its own pos_label"):
        mc.plot.roc(mc.Sweep(Y, GOOD), pos_label=0)
    with pytest.raises(ValueError, match="at least one model"):
        mc.plot.roc(Y, {})
    with pytest.raises(ValueError, match="one matplotlib Axes"):
        mc.plot.roc(Y, GOOD, ax=ax.figure)
    with pytest.raises(ValueError, match="1,001 classes"):
        mc.plot.confusion(range(1001), range(1001))


def test_without_matplotlib_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"pip install '\.\[plot\]'"):
        mc.plot.roc(Y, GOOD)
