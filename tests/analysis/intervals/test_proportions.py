import numpy as np
import pytest
from scipy import stats

import metricore as mc

ONE = {"y_true": "y", "y_pred": "a", "confidence": 0.95}
TWO = {"y_true": "y", "y_pred": ["a", "b"]}
TP, FN, FP, TN = 19, 1, 7, 33
TRUE, FLAGGED = (np.repeat(kinds, [TP, FN, FP, TN]) for kinds in ([1, 1, 0, 0], [1, 0, 1, 0]))


def ends(table):
    return [table["low"][0], table["high"][0]]


def exact(hits, trials):
    return pytest.approx([*stats.binomtest(int(hits), int(trials)).proportion_ci()], abs=1e-9)


@pytest.mark.parametrize(
    ("metric", "hits", "misses"),
    [
        ("accuracy", TP + TN, FP + FN),
        ("zero_one_loss", FP + FN, TP + TN),
        ("hamming_loss", FP + FN, TP + TN),
        ("recall", TP, FN),
        ("precision", TP, FP),
        ("specificity", TN, FP),
        ("npv", TN, FN),
        ("fpr", FP, TN),
        ("jaccard", TP, FP + FN),
    ],
)
@pytest.mark.parametrize(
    ("data", "keywords"),
    [
        ({"y": TRUE, "a": FLAGGED}, {}),
        ({"y": TRUE, "a": FLAGGED * 0.6}, {"threshold": 0.5}),
        ({"y": 1 - TRUE, "a": 1 - FLAGGED}, {"pos_label": 0}),
        (
            {"y": np.where(TRUE, "ill", "well"), "a": np.where(FLAGGED, "ill", "well")},
            {"pos_label": "ill"},
        ),
        ({"y": TRUE, "a": FLAGGED, "w": np.full(60, 1e200)}, {"sample_weight": "w"}),
        ({"y": TRUE, "a": FLAGGED, "id": np.arange(60)}, {"cluster": "id"}),
    ],
)
def test_a_proportion_gets_the_exact_interval(metric, hits, misses, data, keywords):
    table = mc.evaluate(data, metric, **ONE, **keywords)
    assert table["method"][0] == "binomial"
    assert ends(table) == exact(hits, hits + misses)


@pytest.mark.parametrize(("hits", "trials"), [(20, 20), (0, 20), (1, 1), (1, 2), (99_999, 100_000)])
def test_a_proportion_at_its_limits_has_a_width(hits, trials):
    rows = np.arange(trials + 5)
    table = mc.evaluate({"y": rows < trials, "a": rows < hits}, "recall", **ONE)
    assert ends(table) == exact(hits, trials)


def test_f1_rises_with_the_share_of_hits_among_all_but_true_negatives():
    low, high = ends(mc.evaluate({"y": TRUE, "a": FLAGGED}, "f1", **ONE))
    assert [low / (2 - low), high / (2 - high)] == exact(TP, TP + FP + FN)


def test_proportions_over_several_classes():
    rng = np.random.default_rng(0)
    y, scores = rng.integers(4, size=50), rng.integers(3, size=(50, 4))
    predicted = scores.argmax(axis=1)
    labels = {"y": y, "a": predicted}
    for name in ("accuracy", "f1_micro", "precision_micro", "recall_micro", "recall_weighted"):
        assert ends(mc.evaluate(labels, name, **ONE)) == exact(sum(y == predicted), 50)
    table = mc.evaluate(labels, mc.metric("recall_macro", labels=[2]), **ONE)
    assert ends(table) == exact(sum(predicted[y == 2] == 2), sum(y == 2))
    for k in (1, 2, 3):
        table = mc.evaluate({"y": y, "a": scores}, f"top_k_accuracy@{k}", **ONE)
        assert ends(table) == exact(mc.top_k_accuracy_score(y, scores, k=k, normalize=False), 50)


@pytest.mark.parametrize("scores", [FLAGGED * 0.4 + 0.2, FLAGGED * 0.4 - 0.2])
def test_top_1_accuracy_of_one_column_is_a_proportion(scores):
    assert ends(mc.evaluate({"y": TRUE, "a": scores}, "top_k_accuracy@1", **ONE)) == exact(
        TP + TN, 60
    )


def test_a_hit_rate_is_a_proportion_of_the_queries():
    query = np.arange(60) // 3
    data = {
        "y": np.arange(60) % 3 == 0,
        "a": np.where(query < 2, 1, -1) * np.arange(60),
        "q": query,
    }
    assert ends(mc.evaluate(data, "hit_rate@1", group="q", **ONE)) == exact(18, 20)


def test_a_slice_without_trials_has_no_interval():
    data = {"y": [0, 0, 0, 1], "a": [0, 0, 1, 1], "day": [1, 1, 2, 2]}
    table = mc.evaluate(data, mc.metric("recall", zero_division=0), by="day", **ONE)
    assert np.isnan(table["low"]).tolist() == [True, False]


@pytest.mark.parametrize("hits", [17, 20])
def test_copies_within_a_cluster_add_nothing(hits):
    user = np.arange(1000) // 50
    data = {"y": np.ones(1000, bool), "a": user < hits, "user": user}
    low, _ = ends(mc.evaluate(data, "accuracy", cluster="user", **ONE))
    assert low == pytest.approx(stats.binomtest(hits, 20).proportion_ci().low, abs=0.04)


def discordant_tables(rows):
    """A slice for each number of rows that only "b" has right, and that only "a" has."""
    gains, losses = np.array([(g, n) for g in range(rows + 1) for n in range(rows + 1 - g)]).T
    row = np.arange(rows)
    only_b, only_a = row < gains[:, None], row >= rows - losses[:, None]
    data = {"a": ~only_b.ravel(), "b": ~only_a.ravel(), "y": np.ones(only_a.size, bool)}
    return gains, losses, data | {"table": np.arange(len(gains)).repeat(rows)}


@pytest.mark.parametrize("metric", ["accuracy", "recall"])
def test_two_proportions_get_mcnemars_test_and_an_interval_that_agrees(metric):
    gains, losses, data = discordant_tables(20)
    table = mc.compare(data, metric, by="table", **TWO)
    expected = 2 * stats.binom.cdf(np.minimum(gains, losses), gains + losses, 0.5)
    assert table["p_value"] == pytest.approx(np.minimum(expected, 1))
    assert ((table["low"] > 0) | (table["high"] < 0)).tolist() == (expected < 0.05).tolist()

    counts = np.column_stack([gains, losses, 20 - gains - losses])
    for gain in np.linspace(0.01, 0.95, 20):
        for loss in np.linspace(0.001, 0.99 - gain, 8):
            holds = (table["low"] <= gain - loss) & (gain - loss <= table["high"])
            assert stats.multinomial.pmf(counts, 20, [gain, loss, 1 - gain - loss]) @ holds >= 0.94
