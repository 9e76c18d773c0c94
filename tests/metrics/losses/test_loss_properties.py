"""What holds for every loss: reductions, weights, containers, runtimes, bad input and names."""

import numpy as np
import pytest

import containers
import metricore as mc


def inputs(rows):
    """For each way to call a loss: its name, its two arrays, and its options."""
    rng = np.random.default_rng(rows)
    signs, classes = rng.choice([-1, 1], rows), rng.integers(3, size=rows)
    scores, logits = 3 * rng.normal(size=rows), 3 * rng.normal(size=(rows, 3))
    p, q = rng.dirichlet(np.ones(3), (2, rows))
    margins = ("perceptron", "hinge", "ramp", "exponential", "logistic")
    return {
        **{name: (name, signs, scores, {}) for name in margins},
        "binary focal": ("focal", signs, scores, {"gamma": 1.5, "alpha": 0.25}),
        "focal": ("focal", classes, logits, {"alpha": [1, 2, 3]}),
        "softmax": ("softmax", classes, logits, {}),
        "labels": ("zero_one", classes, signs, {}),
        "tolerance": ("zero_one", classes, scores, {"tolerance": 2}),
        "binary entropy": ("cross_entropy", p[:, 0], q[:, 0], {}),
        "class entropy": ("cross_entropy", classes, q, {}),
        "soft entropy": ("cross_entropy", p, q, {}),
        "divergence": ("kl_divergence", p, q, {}),
        "angles": ("large_margin_softmax", classes, logits, {"class_weights": np.tri(3)}),
        "class means": ("center", classes, logits, {}),
        "centers": ("center", classes, logits, {"centers": np.tri(3)}),
    }


SMALL, LARGE = inputs(101), inputs(70_001)
each_loss = pytest.mark.parametrize("case", SMALL)


def unpack(case):
    name, y_true, y_pred, options = case

    def loss(*arrays, **more):
        return getattr(mc.losses, name)(*arrays, **options, **more)

    return loss, y_true, y_pred


@each_loss
def test_reductions_agree_and_have_the_same_bits_in_every_runtime(case, every_runtime):
    loss, y_true, y_pred = unpack(LARGE[case])
    weights = np.linspace(0, 2, len(y_true))
    each = loss(y_true, y_pred, sample_weight=weights, reduction="none")
    total = loss(y_true, y_pred, sample_weight=weights, reduction="sum")
    assert total == pytest.approx(each.sum(), rel=1e-12)
    (mean,) = set(every_runtime(lambda: loss(y_true, y_pred, sample_weight=weights)))
    assert type(mean) is float
    assert mean == pytest.approx(total / weights.sum(), rel=1e-12)
    if case != "class means":
        last = loss(y_true[-5:], y_pred[-5:], sample_weight=weights[-5:], reduction="none")
        np.testing.assert_array_equal(each[-5:], last)


@each_loss
def test_integer_weights_are_repeated_rows_in_any_order(case, simd_level):
    loss, y_true, y_pred = unpack(SMALL[case])
    weights = np.arange(len(y_true)) % 4
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(len(y_true)), weights))
    expected = loss(y_true[rows], y_pred[rows])
    assert loss(y_true, y_pred, sample_weight=weights) == pytest.approx(expected, rel=1e-12)


@containers.each(containers.COLUMNS)
def test_columns_in_any_container(convert):
    loss, y_true, y_pred = unpack(SMALL["binary focal"])
    narrow = y_pred.astype(np.float32)
    assert loss(convert(y_true), convert(narrow)) == loss(y_true, narrow.astype(float))


@containers.each(containers.MATRICES)
@pytest.mark.parametrize("case", ["softmax", "divergence", "angles", "class means"])
def test_matrices_in_any_container(case, convert):
    loss, y_true, y_pred = unpack(SMALL[case])
    assert loss(y_true, convert(y_pred)) == loss(y_true, y_pred)


@each_loss
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_what_is_not_finite_is_refused_by_row(case, bad, simd_level):
    loss, *arrays = unpack(SMALL[case])
    for spoiled in range(3):
        y_true, y_pred, weights = copies = [x.astype(float) for x in (*arrays, np.ones(101))]
        copies[spoiled][99] = bad
        with pytest.raises(ValueError, match=r"(NaN|infinite|fully masked).* row 99"):
            loss(y_true, y_pred, sample_weight=weights, reduction="none")


@each_loss
def test_lengths_must_match_and_reductions_exist(case):
    loss, y_true, y_pred = unpack(SMALL[case])
    with pytest.raises(ValueError, match=r"100"):
        loss(y_true[1:], y_pred)
    with pytest.raises(ValueError, match=r"sample_weight"):
        loss(y_true, y_pred, sample_weight=[1, 2])
    with pytest.raises(ValueError, match=r"empty"):
        loss(y_true[:0], y_pred[:0])
    with pytest.raises(ValueError, match=r"reduction"):
        loss(y_true, y_pred, reduction="max")


TWO = [[1.0, 2.0], [3.0, 4.0]]


@pytest.mark.parametrize(
    ("name", "arrays", "options", "message"),
    [
        ("hinge", ([1, 2], [0, 0]), {}, "-1 and 1"),
        ("hinge", ([-1, 0], [0, 0]), {}, "-1 and 1"),
        ("hinge", (["a", "b"], [0, 0]), {}, "-1 and 1"),
        ("logistic", ([0, -1, 1], [0, 0, 0]), {}, "third class at row 2"),
        ("logistic", ([0, 1], TWO), {}, "shape"),
        ("ramp", ([0, 1], [0, 0]), {"cut": 1}, "cut"),
        ("focal", ([0, 1], [0, 0]), {"gamma": -1}, "gamma"),
        ("focal", ([0, 1], [0, 0]), {"alpha": 2}, "alpha"),
        ("focal", ([0, 1], TWO), {"alpha": 0.25}, "each of the 2 classes"),
        ("softmax", ([1, 2], TWO), {}, "out-of-range value, at row 1"),
        ("softmax", (["a", "a"], TWO), {}, "labels"),
        ("softmax", ([0, 0], TWO), {"labels": [0, 0]}, "more than once"),
        ("softmax", ([0, 1], [1, 2]), {}, "logistic"),
        ("cross_entropy", ([0, 1], [0.5, 1.5]), {}, "y_proba has 1 out-of-range"),
        ("cross_entropy", ([0, 2], [0.5, 0.5]), {}, "y_true has 1 out-of-range"),
        ("kl_divergence", ([-0.5, 1], [0.5, 0.5]), {}, "y_true has 1 out-of-range"),
        ("zero_one", ([0, 1], [0.2, 0.9]), {}, "tolerance"),
        ("zero_one", (["0", "1"], [0, 1]), {}, "text"),
        ("large_margin_softmax", ([0, 1], TWO, np.eye(3)), {}, r"Pass \(3, 2\)"),
        ("large_margin_softmax", ([0, 1], TWO, TWO), {"margin": 1.5}, "margin"),
        ("large_margin_softmax", ([0], [[1e200, 0]], TWO), {}, "Scale it down"),
        ("center", ([0, 1], TWO, [[0, 0], [np.nan, 0]]), {}, "centers has 1 NaN"),
        ("center", ([0, 0], TWO), {"sample_weight": [2, -1]}, "negative"),
    ],
)
def test_bad_arguments_are_named(name, arrays, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(mc.losses, name)(*arrays, **options)


def test_rows_that_are_no_distribution_give_a_warning():
    good, bad = [[0.5, 0.5]] * 2, [[0.5, 0.5], [0.5, 0.25]]
    with pytest.warns(UserWarning, match="y_true .* row 1"):
        mc.losses.kl_divergence(bad, good)
    with pytest.warns(UserWarning, match="y_proba .* row 1"):
        mc.losses.cross_entropy([0, 1], bad)


@pytest.mark.parametrize(
    "name", ["perceptron", "ramp", "exponential", "logistic", "focal", "cross_entropy"]
)
def test_a_loss_by_name(name):
    _, y_true, scores, _ = SMALL["hinge"]
    loss, takes_logits = getattr(mc.losses, name), name != "cross_entropy"
    y_pred = scores if takes_logits else 1 / (1 + np.exp(-scores))
    metric = mc.metric(f"{name}_loss" if takes_logits else name)
    assert metric.higher_is_better is False
    assert metric.input == ("raw_scores" if takes_logits else "probabilities")
    expected = [loss(y_true, y_pred), loss(y_true, y_pred / 2)]
    assert metric(y_true, y_pred) == metric.bind(y_true)(y_pred) == expected[0]
    assert metric.bind(y_true).many(np.column_stack([y_pred, y_pred / 2])).tolist() == expected

    data = {"y": np.where(y_true > 0, "bad", "good"), "s": y_pred, "late": np.arange(101) >= 50}
    table = mc.evaluate(data, [metric.name], y_true="y", y_pred="s", by="late", pos_label="bad")
    assert table["value"].tolist() == [
        loss(y_true[:50], y_pred[:50]),
        loss(y_true[50:], y_pred[50:]),
    ]


def test_multiclass_losses_by_name():
    _, y_true, logits, _ = SMALL["softmax"]
    assert mc.metric("softmax_loss").bind(y_true)(logits) == mc.losses.softmax(y_true, logits)
    assert mc.metric("focal_loss", gamma=1)(y_true, logits) == mc.losses.focal(
        y_true, logits, gamma=1
    )
