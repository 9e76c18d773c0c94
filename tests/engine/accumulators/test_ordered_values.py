"""However the rows reach an ordered state, it gives the value of one call."""

import itertools
from decimal import Decimal

import numpy as np
import pytest
from ordered_cases import (
    BINARY,
    ROWS,
    SCORES,
    WAYS,
    batches_of,
    in_one_call,
    scored_rows,
    some_weights,
    split_over_ranges,
    states_of,
    values_of,
)

import metricore as mc
from metricore._core.errors import UndefinedMetricWarning
from metricore._statistics.ordered import buffer, ranges, shards
from metricore._statistics.store import spill_file

every_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
weighted_or_not = pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])

WITH_OPTIONS = [
    *BINARY,
    mc.metric("roc_auc", max_fpr=0.1),
    mc.metric("roc_auc", max_fpr=0.7),
    mc.metric("average_precision", pos_label=0),
]
QUANTILES = [
    "median_absolute_error",
    "d2_absolute_error_score",
    *(mc.metric("d2_pinball_score", alpha=alpha) for alpha in (0, 0.001, 0.9, 1)),
]


def assert_as_one_call(way, metrics, *columns):
    expected = in_one_call(metrics, *columns)
    found = way(metrics, batches_of(*columns))
    assert found == pytest.approx(expected, rel=1e-12, abs=1e-15)
    return found, expected


@pytest.mark.sampled
@every_way
@weighted_or_not
@pytest.mark.parametrize("pattern", SCORES)
def test_threshold_metrics(way, weighted, pattern):
    weights = some_weights(ROWS) if weighted else None
    found, expected = assert_as_one_call(way, WITH_OPTIONS, *scored_rows(pattern), weights)
    assert weighted or found[:2] == expected[:2]


@every_way
@pytest.mark.parametrize("pattern", ["float32", "90% ties", "one tie"])
def test_auc_alone_has_the_bits_of_one_call(way, pattern):
    rows = scored_rows(pattern)
    assert way(["roc_auc"], batches_of(*rows)) == [mc.roc_auc_score(*rows)]


@pytest.mark.parametrize("pattern", ["float32", "90% ties", "beyond 2^53", "beyond 2^63"])
def test_no_cpu_level_or_thread_count_changes_a_bit(pattern, every_runtime):
    rows = *scored_rows(pattern, 150_000), some_weights(150_000)
    found = every_runtime(lambda: values_of(states_of(BINARY, batches_of(*rows, count=1), "3MB")))
    assert found == [found[0]] * len(found)
    assert found[0] == pytest.approx(in_one_call(BINARY, *rows), rel=1e-12)


@every_way
@pytest.mark.parametrize("by", ["score", "class"])
def test_sorted_rows(way, by):
    y, score = scored_rows("smooth")
    order = np.argsort(score if by == "score" else -y, kind="stable")
    assert_as_one_call(way, BINARY, y[order], score[order])


@every_way
def test_signed_weights(way):
    assert_as_one_call(way, BINARY, *scored_rows("90% ties"), some_weights(ROWS) - 0.1)


@every_way
def test_a_batch_without_weights_has_weights_of_one(way):
    y, score = scored_rows("smooth")
    weights = np.where(np.arange(ROWS) < 20_000, 1, some_weights(ROWS))
    batches = [(y[:20_000], score[:20_000]), (y[20_000:], score[20_000:], weights[20_000:])]
    expected = in_one_call(BINARY, y, score, weights)
    assert way(BINARY, batches) == pytest.approx(expected, rel=1e-12)


@every_way
@pytest.mark.parametrize(
    ("low", "high"),
    [
        (np.float32([0.1]), np.float64([np.nextafter(float(np.float32(0.1)), 1)])),
        (np.float32([2**24]), np.int32([2**24 + 1])),
        (np.int8([-1]), np.int64([2**62])),
        (np.int64([2**63 - 1]), np.uint64([2**63])),
        (np.float16([0.5]), np.array([True])),
        ([Decimal("0.1")], [Decimal("0.100000000000001")]),
    ],
)
def test_batches_of_different_types_round_no_score(way, low, high):
    for batches in itertools.permutations([([0], low), ([1], high)]):
        assert way(["roc_auc"], list(batches)) == [1]


@every_way
def test_the_published_shards(way):
    assert way(["roc_auc"], [([0, 0], [0.9, 0.95]), ([1, 1], [1.5, 2])]) == [1]
    parts = [([0, 1], [1, 2]), ([0, 1], [3, 4]), ([1, 1], [3, 3]), ([], [])]
    assert {way(["roc_auc"], list(order))[0] for order in itertools.permutations(parts)} == {0.75}


@every_way
@pytest.mark.parametrize("classes", [(1, 2), (-1, 1), ("ham", "spam"), (False, True)])
def test_only_all_rows_tell_which_class_is_positive(way, classes):
    metrics = ["roc_auc", mc.metric("gini", pos_label=classes[0])]
    parts = [([classes[0]] * 2, [1, 3]), ([classes[1]] * 2, [2, 4])]
    assert way(metrics, parts) == way(metrics, parts[::-1]) == [0.75, -0.5]


@every_way
def test_one_class_warns_as_one_call_does(way):
    y, score = np.zeros(ROWS), scored_rows("smooth")[1]
    metrics = ["roc_auc", "ks", mc.metric("roc_auc", max_fpr=0.5)]
    with pytest.warns(UndefinedMetricWarning, match="needs both classes"):
        assert np.isnan(way(metrics, batches_of(y, score))).all()
    with pytest.warns(UserWarning, match="no positive row"):
        assert way(["average_precision"], batches_of(y, score)) == [0]
    assert way(["average_precision"], batches_of(y + 1, score)) == [1]


def class_rows(rows=12_000, classes=4):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=rows)
    y[: rows // 2] = y[: rows // 2] % (classes - 1) + 1  # The first column's class comes late.
    odds = np.round(np.exp(rng.normal(size=(rows, classes)) + np.eye(classes)[y]), 1) + 0.1
    return np.array(list("abcd"))[y], odds / odds.sum(axis=1, keepdims=True)


@every_way
@weighted_or_not
def test_a_column_per_class(way, weighted):
    y, probabilities = class_rows()
    metrics = [
        "roc_auc_ovr",
        "roc_auc_ovr_weighted",
        mc.metric("roc_auc", multi_class="ovr", average="micro"),
        *([] if weighted else ["roc_auc_ovo", "roc_auc_ovo_weighted"]),
        *(mc.metric("ap", average=a) for a in ("macro", "weighted", "micro", "samples")),
    ]
    weights = some_weights(len(y)) if weighted else None
    found, expected = assert_as_one_call(way, metrics, y, probabilities, weights)
    assert weighted or found[:4] == expected[:4]


@pytest.mark.parametrize("limit", [None, "2MB", "1MB"])
@pytest.mark.parametrize("form", ["classes", "weighted classes", "labels", "weighted labels"])
def test_many_columns_that_fit_in_memory_a_few_at_a_time(limit, form, tmp_path):
    rng = np.random.default_rng(0)
    y, shares = rng.integers(40, size=1500), rng.dirichlet([1] * 40, 1500)
    weights = some_weights(1500) if "weighted" in form else None
    metrics = ["roc_auc_ovr", "ap", mc.metric("ap", average=None), mc.metric("ap", average="micro")]
    y = rng.random(shares.shape) < 0.3 if "labels" in form else 3 * y
    metrics += ["roc_auc_ovo", "roc_auc_ovo_weighted"] * (form == "classes")
    named = dict(enumerate(metrics))
    first, second = (mc.Accumulator(named, memory_limit=limit) for _ in range(2))
    # Each of the two meets the classes in its own order.
    for number, rows in enumerate(np.split(np.arange(1500), [3, 8, 20, 700])):
        (first, second)[number % 2].update(
            y[rows], shares[rows], None if weights is None else weights[rows]
        )
    first.merge(second).save(tmp_path / "state")
    for accumulator in (first, mc.Accumulator.load(tmp_path / "state")):
        pairs = zip(
            accumulator.result().values(), in_one_call(metrics, y, shares, weights), strict=True
        )
        for found, expected in pairs:
            assert found == pytest.approx(expected, rel=1e-12)


@every_way
def test_labels_may_list_a_class_that_never_comes(way):
    y, probabilities = class_rows()
    metrics = [
        mc.metric(name, labels=list("abcd")) for name in ("roc_auc_ovo", "roc_auc_ovr_weighted")
    ]
    with pytest.warns(UndefinedMetricWarning):
        assert_as_one_call(way, metrics, y[y != "b"], probabilities[y != "b"])


@every_way
@weighted_or_not
def test_a_column_per_label(way, weighted):
    rng = np.random.default_rng(0)
    marks = rng.random((12_000, 4)) < 0.4
    marks[:, 1] = ~marks[:, 0]
    scores = np.round(rng.normal(size=marks.shape) + marks, 2)
    metrics = [
        mc.metric(name, average=average, **options)
        for name, options in [("auc", {}), ("auc", {"max_fpr": 0.3}), ("ap", {})]
        for average in ("macro", "weighted", "micro", "samples")
    ]
    assert_as_one_call(way, metrics, marks, scores, some_weights(12_000) if weighted else None)


@every_way
def test_rows_without_a_label_count_as_in_one_call(way):
    marks, scores = np.array([[0, 0], [1, 0], [0, 1]]), np.array([[1, 2], [2, 1], [2, 1]])
    with pytest.warns(UserWarning, match="no positive row"):
        found = way([mc.metric("ap", average="samples")], batches_of(marks, scores))
    assert found == [0.5]


@pytest.mark.sampled
@every_way
@weighted_or_not
@pytest.mark.parametrize("pattern", ["smooth", "few values", "90% ties", "drifting", "beyond 2^53"])
def test_quantile_metrics(way, weighted, pattern):
    noise, truth = scored_rows(pattern, 30_000)
    prediction = truth + noise if truth.dtype.kind == "i" else truth * 0.75
    assert_as_one_call(
        way, QUANTILES, truth, prediction, some_weights(30_000) if weighted else None
    )


@every_way
def test_several_outputs(way):
    truth, prediction = np.random.default_rng(0).normal(size=(2, 20_000, 3))
    metrics = [mc.metric(name, multioutput=[1, 2, 5]) for name in QUANTILES[:2]]
    assert_as_one_call(way, [*metrics, *QUANTILES[:2]], truth, prediction)


@every_way
@pytest.mark.parametrize("weight", [None, 0.1])
def test_a_median_between_two_ranges_is_their_midpoint(way, weight):
    errors = np.random.default_rng(0).permutation(np.repeat([1.0, 2.0, 8.0, 9.0], 10_000))
    weights = None if weight is None else np.full(len(errors), weight)
    assert way(QUANTILES[:1], batches_of(errors, 0 * errors, weights)) == [5]


@pytest.mark.parametrize("pattern", ["drifting", "90% ties", "one tie"])
def test_no_range_gets_much_more_than_its_share(pattern):
    states = [states_of(BINARY, [batch]).states[0] for batch in batches_of(*scored_rows(pattern))]
    _, shares = split_over_ranges(states, 8)
    for in_range in zip(*shares, strict=True):
        parts = [part for share in in_range for each in share.problems.values() for part in each]
        assert sum(part.rows for part in parts) < 1.5 * ROWS / 8
    assert shards.join_headers([None, None]) is None


def test_a_misleading_sample_changes_no_value(monkeypatch):
    draw = ranges.draw_sample
    monkeypatch.setattr(ranges, "draw_sample", lambda pile, dtype, size: draw(pile, dtype, 1))
    assert_as_one_call(WAYS["spilled"], BINARY, *scored_rows("drifting"))


@pytest.mark.parametrize("page", [4096, 100], ids=["taken", "refused by the system"])
def test_transfers_past_the_cache(monkeypatch, page):
    monkeypatch.setattr(spill_file, "_CACHED_BYTES", 5000)
    monkeypatch.setattr(spill_file, "_LEAST_DIRECT_BYTES", 4096)
    monkeypatch.setattr(spill_file, "_MOST_DIRECT_BYTES", 32_768)
    monkeypatch.setattr(spill_file, "_PAGE", page)
    assert_as_one_call(WAYS["spilled"], BINARY, *scored_rows("smooth"))


@pytest.mark.sampled
@weighted_or_not
@pytest.mark.parametrize("pattern", SCORES)
def test_rows_that_were_dealt_on_their_way_to_disk(monkeypatch, weighted, pattern):
    monkeypatch.setattr(buffer, "_LEAST_SCATTERED_BYTES", 1000)
    monkeypatch.setattr(buffer, "_RANGES_ON_DISK", 5)
    y, score = scored_rows(pattern)
    weights = some_weights(ROWS) if weighted else None
    for way in (WAYS["spilled"], WAYS["merged"]):
        found, expected = assert_as_one_call(way, BINARY, y, score, weights)
        assert weighted or found[0] == expected[0]
    if pattern != "beyond 2^63":
        assert_as_one_call(WAYS["spilled"], QUANTILES[:2], score, score + y, weights)


@pytest.mark.parametrize("threads", [1, 2])
def test_piles_large_enough_to_be_read_and_written_on_another_thread(threads):
    mc.set_num_threads(threads)
    rows = scored_rows("smooth", 200_000)
    found = values_of(states_of(BINARY, [rows] * 20, "26MB"))
    assert found == pytest.approx(in_one_call(BINARY, *rows), rel=1e-12)


def test_borders_on_disk_serve_a_wider_type_that_comes_later(monkeypatch):
    monkeypatch.setattr(buffer, "_LEAST_SCATTERED_BYTES", 1000)
    (y, narrow), (_, wide) = scored_rows("float32"), scored_rows("smooth")
    expected = mc.roc_auc_score(np.tile(y, 2), np.append(narrow, wide))
    assert WAYS["spilled"](["roc_auc"], [(y, narrow), (y, wide)]) == [expected]


def test_many_tiny_batches_are_joined():
    y, score = scored_rows("float32", 3000)
    own = states_of(BINARY, [(y[at : at + 3], score[at : at + 3]) for at in range(0, 3000, 3)])
    assert all(len(pile.runs) <= 16 for pile in own.states[0].buffer.partitions.values())
    assert values_of(own) == pytest.approx(in_one_call(BINARY, y, score), rel=1e-12)


@pytest.mark.sampled
@every_way
@pytest.mark.parametrize(
    "weights", [None, some_weights(ROWS), np.full(ROWS, 0.1)], ids=["plain", "uneven", "equal"]
)
@pytest.mark.parametrize("pattern", ["smooth", "few values", "90% ties"])
def test_calibration_in_bins_of_equal_weight(way, weights, pattern):
    y, score = scored_rows(pattern)
    options = [{}, {"norm": "max", "pos_label": 0}, {"bins": 300, "norm": "l2"}]
    metrics = [mc.metric("ece", strategy="quantile", **each) for each in options]
    assert_as_one_call(way, metrics, y, np.clip(score / 6 + 0.4, 0, 1), weights)


@every_way
@pytest.mark.parametrize("ties", [1, 500])
@pytest.mark.parametrize("unit", [0.1, 1 / 3, 1e-7])
def test_weights_that_just_reach_a_border_do_so_in_any_unit(way, ties, unit):
    """Every 500 rows weigh the same, in parts of their own, so each border is met exactly."""
    rng = np.random.default_rng(3)
    whole = 1 + rng.multinomial(1500, np.full(500, 1 / 500), 40).ravel()
    p = np.sort(rng.random(len(whole) // ties)).repeat(ties)
    y, ece = rng.random(len(p)) < p, mc.metric("ece", strategy="quantile", bins=20)
    expected = np.abs((whole * (y - p)).reshape(20, -1).sum(axis=1)).sum() / whole.sum()
    found = [ece(y, p, whole * unit), *way([ece], batches_of(y, p, whole * unit))]
    assert found == pytest.approx([expected] * 2, rel=1e-11)
