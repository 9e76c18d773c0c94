"""Sequences, masks and score maps give the value of their positions that are not ignored."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics as sklearn_metrics

import metricore as mc

_rng = np.random.default_rng(0)
TOKENS, TOKEN_LOGITS = _rng.integers(0, 4, (12, 9)), _rng.normal(0, 2, (12, 9, 4))
IS_REAL = np.arange(9) < _rng.integers(1, 10, (12, 1))
MASKS, MAPS = _rng.integers(0, 2, (6, 5, 7), np.uint8), _rng.normal(size=(6, 5, 7))


def result_of(metrics, *columns, size=2, **settings):
    accumulator = mc.Accumulator(metrics, **settings)
    for start in range(0, len(columns[0]), size):
        accumulator.update(*(c if c is None else c[start : start + size] for c in columns))
    return [*accumulator.result().values()]


def of_classes(y_true, logits, weights=None):
    p, options = softmax(logits, axis=1), {"sample_weight": weights, "labels": range(4)}
    return pytest.approx(
        [
            sklearn_metrics.log_loss(y_true, p, **options),
            sklearn_metrics.accuracy_score(y_true, p.argmax(axis=1), sample_weight=weights),
            sklearn_metrics.top_k_accuracy_score(y_true, p, **options),
        ],
        rel=1e-12,
    )


BY_CLASS = ["log_loss", "accuracy", "top_k_accuracy"]


@pytest.mark.parametrize("padding", [-100, -1, 4, 255])
@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist])
def test_padded_sequences(padding, convert):
    y_true = np.where(IS_REAL, TOKENS, padding)
    logits = np.where(IS_REAL[..., None], TOKEN_LOGITS, np.nan)
    found = result_of(
        BY_CLASS, convert(y_true), convert(logits), from_logits=True, ignore_index=padding
    )
    assert found == of_classes(TOKENS[IS_REAL], TOKEN_LOGITS[IS_REAL])


@pytest.mark.parametrize("ignored", [0, 2, 3])
def test_an_ignored_class_keeps_its_column_in_small_batches_too(ignored):
    y_true, logits = np.tile(TOKENS.ravel(), 4), np.tile(TOKEN_LOGITS.reshape(-1, 4), (4, 1))
    found = result_of(BY_CLASS, y_true, logits, size=4, from_logits=True, ignore_index=ignored)
    assert found == of_classes(y_true[y_true != ignored], logits[y_true != ignored])


@pytest.mark.parametrize("ignored", [-1, 0, 3])
def test_a_small_batch_of_values_is_not_buffered_with_an_ignored_row(ignored):
    y_true, y_pred = np.where(np.arange(200) % 23 == 22, ignored, 1.5), np.linspace(0, 1, 200)
    expected = np.abs(y_true - y_pred)[y_true != ignored].mean()
    assert result_of("mae", y_true, y_pred, ignore_index=ignored) == pytest.approx([expected])


def test_an_attention_mask_and_a_weight_for_each_example():
    y_true, weights = np.where(IS_REAL, TOKENS, -100), np.linspace(1, 3, 12)
    found = result_of(BY_CLASS, y_true, TOKEN_LOGITS, IS_REAL, from_logits=True)
    assert found == of_classes(TOKENS[IS_REAL], TOKEN_LOGITS[IS_REAL])
    found = result_of(BY_CLASS, y_true, TOKEN_LOGITS, weights, from_logits=True, ignore_index=-100)
    each = np.repeat(weights, 9)[IS_REAL.ravel()]
    assert found == of_classes(TOKENS[IS_REAL], TOKEN_LOGITS[IS_REAL], each)


def test_the_classes_of_a_sequence_come_last_even_if_it_is_as_long_as_they_are_many():
    y_true, logits = TOKENS[:, :4], TOKEN_LOGITS[:, :4]
    found = result_of(BY_CLASS, y_true, logits, from_logits=True)
    assert found == of_classes(y_true.ravel(), logits.reshape(-1, 4))


@pytest.mark.parametrize(
    ("true_shape", "axis"), [((12, 3, 3), 1), ((12, 3, 3), 3), ((12, 1, 3, 3), 1), ((12, 1, 9), 1)]
)
def test_images_with_their_classes_first_or_last(true_shape, axis):
    image = true_shape[-2:] if true_shape[-1] == 3 else (9,)
    logits = np.moveaxis(TOKEN_LOGITS.reshape(12, *image, 4), -1, axis)
    found = result_of(BY_CLASS, TOKENS.reshape(true_shape), logits, from_logits=True)
    assert found == of_classes(TOKENS.ravel(), TOKEN_LOGITS.reshape(-1, 4))


@pytest.mark.parametrize("true_shape", [(6, 5, 7), (6, 1, 5, 7)])
@pytest.mark.parametrize("shape", [(6, 5, 7), (6, 1, 5, 7), (6, 5, 7, 1)])
@pytest.mark.parametrize("ignore_index", [None, 255])
def test_masks_and_score_maps(true_shape, shape, ignore_index):
    masks = np.where(MAPS > 1, ignore_index, MASKS) if ignore_index else MASKS
    y_true, scores = MASKS[masks != 255], MAPS[masks != 255]
    found = result_of(
        ["roc_auc", "jaccard", "brier"],
        masks.reshape(true_shape),
        MAPS.reshape(shape),
        from_logits=True,
        ignore_index=ignore_index,
    )
    assert found == pytest.approx(
        [
            sklearn_metrics.roc_auc_score(y_true, scores),
            sklearn_metrics.jaccard_score(y_true, scores >= 0),
            sklearn_metrics.brier_score_loss(y_true, expit(scores)),
        ]
    )


def test_with_ignore_index_two_matrices_are_positions():
    y_true, predicted = np.where(IS_REAL, TOKENS, -100), TOKEN_LOGITS.argmax(axis=2)
    expected = sklearn_metrics.f1_score(TOKENS[IS_REAL], predicted[IS_REAL], average="macro")
    assert result_of("f1_macro", y_true, predicted, ignore_index=-100) == pytest.approx([expected])
    y_true, scores = np.where(IS_REAL, TOKENS % 2, -1), TOKEN_LOGITS[..., 0]
    expected = sklearn_metrics.roc_auc_score(y_true[IS_REAL], scores[IS_REAL])
    assert result_of("gini", TOKENS % 2, scores, IS_REAL) == pytest.approx([2 * expected - 1])
    metrics = [mc.metric("roc_auc", average="micro"), "gini"]
    found = result_of(metrics, y_true, scores, ignore_index=-1)
    assert found == pytest.approx([expected, 2 * expected - 1])


def test_padded_queries_stay_apart():
    y_true, scores = np.where(IS_REAL, TOKENS + 1, -1), TOKEN_LOGITS[..., 0]
    ids = np.array([f"query {number}" for number in range(12)])
    expected = mc.metric("ndcg")(y_true[IS_REAL], scores[IS_REAL], group=IS_REAL.nonzero()[0])
    assert result_of("ndcg", y_true, scores, None, ids, ignore_index=-1) == pytest.approx(
        [expected]
    )
    with pytest.raises(ValueError, match="Pass group= with the id of each query"):
        result_of("ndcg", y_true, scores, ignore_index=-1)


def test_a_batch_may_be_ignored_whole():
    accumulator = mc.Accumulator(BY_CLASS, from_logits=True, ignore_index=-100)
    for y_true in (np.full_like(TOKENS, -100), TOKENS, np.full_like(TOKENS, -100), TOKENS[:0]):
        accumulator.update(y_true, TOKEN_LOGITS[: len(y_true)])
    assert accumulator.rows == TOKENS.size
    assert [*accumulator.result().values()] == of_classes(TOKENS.ravel(), np.vstack(TOKEN_LOGITS))


def test_an_error_names_the_position_in_the_users_arrays():
    y_true, logits = np.where(IS_REAL, TOKENS, -100), TOKEN_LOGITS.copy()
    logits[7, 0, 2] = np.nan
    accumulator = mc.Accumulator("log_loss", from_logits=True, ignore_index=-100)
    with pytest.raises(mc.InputError, match=r"1 NaN value, at position \(7, 0\), class 2\."):
        accumulator.update(y_true, logits)
    with pytest.raises(mc.InputError, match=r"1 NaN value, at row 63, column 2\."):
        accumulator.update(y_true.ravel(), logits.reshape(-1, 4))
    assert accumulator.rows == 0


@pytest.mark.parametrize(
    ("metric", "true_shape", "shape", "message"),
    [
        ("accuracy", (2, 5), (2, 3, 5), "with the classes on a last axis"),
        ("accuracy", (2, 5, 4), (2, 4, 5), "Give y_pred the same shape"),
        ("accuracy", (2, 3, 3), (2, 3, 3, 3), "on the second axis or on the last"),
        ("roc_auc", (4, 3), (4, 3), "labels, over which roc_auc would average"),
        (mc.metric("f1_micro", threshold=0.5), (4, 3), (4, 3), "may be that of labels"),
        ("f1_macro", (4, 3), (4, 3), "may be that of labels"),
        ("f1_macro", (2, 3, 8, 8), (2, 3, 8, 8), "may be that of labels"),
    ],
)
def test_shapes_that_do_not_say_what_they_hold_are_refused(metric, true_shape, shape, message):
    with pytest.raises(ValueError, match=message):
        result_of(
            metric,
            np.zeros(true_shape),
            np.zeros(shape),
            size=9,
            ignore_index=-100,
            from_logits=True,
        )


@pytest.mark.parametrize("axis", [1, -1])
def test_one_hot_classes_do_not_pass_for_a_mask(axis):
    y_true, logits = (np.moveaxis(own, -1, axis) for own in (np.eye(4)[TOKENS], TOKEN_LOGITS))
    with pytest.raises(ValueError, match="looks one-hot"):
        result_of("log_loss", y_true, logits, from_logits=True)


@pytest.mark.parametrize("value", [True, 0.5, "pad", [0]])
def test_ignore_index_is_an_integer(value):
    with pytest.raises(ValueError, match="ignore_index is"):
        mc.Accumulator("accuracy", ignore_index=value)


def test_padding_among_times_and_events_is_named_as_the_fault():
    y_true, risks = np.array([[1, 1], [2, 0], [-100, -100]]), np.array([0.3, 0.2, 0.1])
    with pytest.raises(ValueError, match="y_true has times and events, and ignore_index"):
        result_of("concordance_index", y_true, risks, size=3, ignore_index=-100)
