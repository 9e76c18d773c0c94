"""Each row's loss, against its definition in mpmath, and against torch."""

from decimal import Decimal

import numpy as np
import pytest

import metricore as mc
from reference import losses as reference

pytestmark = pytest.mark.usefixtures("simd_level")

SIZES = [0, 1e-300, 1e-9, 0.3, 1, 1.5, 7, 36, 40, 120, 700]
SCORES = np.repeat([sign * size for size in SIZES for sign in (1, -1)], 2)
SIGNS = np.resize([1, -1], len(SCORES))


def assert_rows(found, expected):
    np.testing.assert_allclose(found, [float(x) for x in expected], rtol=1e-12, atol=1e-305)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ("perceptron", "hinge", "ramp", "exponential", "logistic")),
        ("ramp", {"cut": 0.25}),
        ("focal", {}),
        ("focal", {"gamma": 0, "alpha": 0.25}),
        ("focal", {"gamma": 0.3}),
        ("focal", {"gamma": 5, "alpha": 1}),
    ],
)
def test_losses_of_a_margin(name, options):
    expected = [
        reference.margin_loss(name, *row, **options) for row in zip(SIGNS, SCORES, strict=True)
    ]
    for y_true in (SIGNS, SIGNS > 0, (SIGNS > 0).astype(np.float32)):
        assert_rows(getattr(mc.losses, name)(y_true, SCORES, reduction="none", **options), expected)


def test_the_hinge_is_the_one_of_the_drop_in():
    assert mc.losses.hinge(SIGNS, SCORES) == mc.hinge_loss(SIGNS, SCORES)


@pytest.mark.parametrize("name", ["perceptron", "hinge", "logistic", "focal"])
def test_a_mean_survives_a_sum_that_overflows(name):
    loss, y_true, scores = getattr(mc.losses, name), np.ones(3000), np.full(3000, -1.5e308)
    assert loss(y_true, scores) == pytest.approx(1.5e308, rel=1e-12)
    assert loss(y_true, scores, reduction="sum") == np.inf
    assert loss(y_true, -scores) == 0


def test_soft_targets_may_be_decimals():
    found = mc.losses.cross_entropy([Decimal("0.1"), Decimal("0.7")], [0.2, 0.6])
    assert found == mc.losses.cross_entropy([0.1, 0.7], [0.2, 0.6])


def test_an_infinite_loss_counts_unless_its_weight_is_zero():
    y_true, scores = [1, 1], [-800, 700]
    assert mc.losses.exponential(y_true, scores) == np.inf
    found = mc.losses.exponential(y_true, scores, sample_weight=[0, 1])
    assert found == pytest.approx(np.exp(-700), rel=1e-12, abs=0)
    assert mc.losses.exponential(y_true, scores, sample_weight=[0, 1], reduction="none")[0] == 0


@pytest.mark.parametrize("classes", [2, 3, 10])
@pytest.mark.parametrize("spread", [1e-3, 3, 100])
def test_softmax_and_multiclass_focal(classes, spread):
    rng = np.random.default_rng(classes)
    y_true, alpha = rng.integers(classes, size=11), rng.random(classes)
    logits = 1e6 + spread * rng.normal(size=(11, classes))
    rows = list(zip(y_true, logits, strict=True))
    found = mc.losses.softmax(y_true, logits, reduction="none")
    assert_rows(found, [reference.multiclass_focal(*row) for row in rows])
    found = mc.losses.focal(y_true, logits, gamma=1.5, alpha=alpha, reduction="none")
    assert_rows(found, [reference.multiclass_focal(*row, 1.5, alpha) for row in rows])


def test_logits_at_the_ends_of_float64():
    logits = [[1e308, -1e308, 0], [1e308, 1e308, -1e308], [0, 1e308, 5]]
    assert_rows(mc.losses.softmax([0, 0, 0], logits, reduction="none"), [0, np.log(2), 1e308])
    assert mc.losses.focal([0], [[1e308, -1e308]], gamma=0.5) == 0


def test_many_classes():
    assert mc.losses.softmax([7], np.zeros((1, 50_000))) == pytest.approx(np.log(50_000), rel=1e-14)


def test_columns_follow_numbers_sorted_strings_or_labels():
    logits = np.array([[1.0, 2, 4], [0, 3, 1], [2, 2, 5]])
    expected = mc.losses.softmax([2, 0, 1], logits)
    assert mc.losses.softmax(["c", "a", "b"], logits) == expected
    assert mc.losses.softmax([5, 9, 7], logits, labels=[9, 7, 5]) == expected
    assert mc.losses.focal(["x", "a"], [1, 2], labels=["x", "a"]) == mc.losses.focal([0, 1], [1, 2])


def test_binary_cross_entropy():
    values = [0, 5e-324, 1e-200, 1e-17, 0.3, 0.5, 1 - 1e-12, 1]
    y_true, y_proba = (grid.ravel() for grid in np.meshgrid([0, 1e-20, 0.2, 0.9, 1], values))
    expected = list(map(reference.binary_cross_entropy, y_true, y_proba))
    assert_rows(mc.losses.cross_entropy(y_true, y_proba, reduction="none"), expected)
    assert mc.losses.cross_entropy([-1, 1], [0.2, 0.7]) == pytest.approx(
        mc.log_loss([0, 1], [0.2, 0.7])
    )


def test_cross_entropy_and_divergence_of_rows():
    rng = np.random.default_rng(0)
    p, q = rng.dirichlet(np.full(5, 0.3), (2, 13))
    p[:3], q[1:4] = [0.5, 0, 0.5, 0, 0], [1, 0, 1e-320, 0, 0]
    assert_rows(mc.losses.cross_entropy(p, q, reduction="none"), map(reference.cross_entropy, p, q))
    assert_rows(mc.losses.kl_divergence(p, q, reduction="none"), map(reference.kl_divergence, p, q))
    y_true = p.argmax(axis=1)
    expected = map(reference.cross_entropy, np.eye(5)[y_true], q)
    assert_rows(mc.losses.cross_entropy(y_true, q, reduction="none"), expected)
    assert mc.losses.kl_divergence(p, p) == 0


@pytest.mark.parametrize("distance", [1e-2, 1e-5, 1e-7])
def test_the_divergence_of_near_distributions_keeps_its_digits(distance):
    p = np.array([0.1, 0.2, 0.3, 0.4])
    q = p + distance * np.array([1, -3, 4, -2])
    assert_rows([mc.losses.kl_divergence(p, q)], [reference.kl_divergence(p, q)])


@pytest.mark.parametrize("margin", [1, 2, 3, 4])
def test_large_margin_softmax(margin):
    rng = np.random.default_rng(margin)
    y_true, features, weights = rng.integers(7, size=19), *np.split(rng.normal(size=(26, 3)), [19])
    features[:3] = weights[y_true[:3]] * [[2], [-2], [0]]
    rows = zip(y_true, features.tolist(), strict=True)
    expected = [reference.large_margin_softmax(*row, weights.tolist(), margin) for row in rows]
    found = mc.losses.large_margin_softmax(
        y_true, features, weights, margin=margin, reduction="none"
    )
    assert_rows(found, expected)


@pytest.mark.parametrize("offset", [0, 1e12])
def test_center_loss_about_class_means(offset):
    rng = np.random.default_rng(0)
    y_true, features = np.arange(21) % 3 * 10, offset + rng.normal(size=(21, 9))
    for weights in (None, rng.random(21)):
        factors = np.ones(21) if weights is None else weights
        found = mc.losses.center(y_true, features, sample_weight=weights, reduction="none")
        assert_rows(found / factors, reference.center(y_true, features, factors))


def test_center_loss_about_given_centers():
    centers = [[0, 0], [9, 9], [1, 1]]
    assert mc.losses.center([2, 0], [[4, 5], [0, 1]], centers, reduction="none").tolist() == [
        12.5,
        0.5,
    ]


def test_zero_one_loss():
    assert mc.losses.zero_one([1, 2, 3, 4], [1.0, 5.0, 3.0, 3.0]) == 0.5
    assert mc.losses.zero_one(["a", "b"], ["c", "b"], reduction="none").tolist() == [1, 0]
    assert (
        mc.losses.zero_one([0, 0, 1e308], [0.5, -0.51, -1e308], tolerance=0.5, reduction="sum") == 2
    )
    huge = np.array([2**62, 2**62])
    assert mc.losses.zero_one(huge, huge + np.array([1, 2]), tolerance=1) == 0.5


@pytest.mark.loops
def test_against_torch():
    torch = pytest.importorskip("torch")
    functional, rng = torch.nn.functional, np.random.default_rng(0)
    y_true, logits = torch.tensor(rng.integers(2, size=99)), torch.tensor(rng.normal(size=(99, 4)))
    logits.requires_grad_()
    p, q = logits.softmax(1), (-logits).softmax(1)
    pairs = [
        (mc.losses.softmax(y_true, logits), functional.cross_entropy(logits, y_true)),
        (mc.losses.kl_divergence(p, q), functional.kl_div(q.log(), p, reduction="batchmean")),
        (
            mc.losses.logistic(y_true, logits[:, 0]),
            functional.binary_cross_entropy_with_logits(logits[:, 0], y_true.double()),
        ),
    ]
    for ours, theirs in pairs:
        assert ours == pytest.approx(theirs.item(), rel=1e-12)
