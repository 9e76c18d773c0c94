"""Which class each column stands for, in tables, named metrics and accumulators alike."""

import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import special
from sklearn import metrics as peer
from table_cases import (
    assert_everywhere,
    assert_refused_everywhere,
    csv,
    evaluate,
    in_scratch_folder,
    value,
)

import metricore as mc
from metricore._cli import main

pytestmark = in_scratch_folder

RNG = np.random.default_rng(0)
CODES = np.sort(RNG.integers(0, 3, 40))  # So that the first parts lack classes.
LOGITS = RNG.normal(size=(40, 3)) + 1.5 * np.eye(3)[CODES]
P = special.softmax(LOGITS, axis=1)
MARKS, Q = CODES > 0, special.softmax(LOGITS[:, :2], axis=1)

ACCURACY, F1 = (mc.metric(name, threshold="argmax") for name in ("accuracy", "f1_macro"))
METRICS = [ACCURACY, F1, *map(mc.metric, ["log_loss", "brier", "top_k_accuracy@2", "roc_auc_ovo"])]


def expected(codes, p):
    listed = {"labels": [0, 1, 2]}
    return [
        peer.accuracy_score(codes, p.argmax(1)),
        peer.f1_score(codes, p.argmax(1), average="macro"),
        -np.log(p[np.arange(len(p)), codes]).mean(),
        ((p - np.eye(3)[codes]) ** 2).sum(1).mean(),
        peer.top_k_accuracy_score(codes, p, k=2, **listed),
        peer.roc_auc_score(codes, p / p.sum(1)[:, None], multi_class="ovo", **listed),
    ]


def accumulated(metrics, y_true, y_pred, weights=None):
    first, second = (mc.Accumulator(dict(enumerate(metrics))) for _ in range(2))
    for start in range(0, len(y_true), 7):
        rows = slice(start, start + 7)
        first.update(y_true[rows], y_pred[rows], None if weights is None else weights[rows])
        first, second = second, pickle.loads(pickle.dumps(first))
    return list(first.merge(second).result().values())


def assert_by_name(metrics, y_true, y_pred, right, weights=None):
    right = pytest.approx(right, rel=1e-11)
    assert [metric(y_true, y_pred, weights) for metric in metrics] == right
    bound = [pickle.loads(pickle.dumps(metric.bind(y_true, weights))) for metric in metrics]
    assert [score(y_pred) for score in bound] == right
    assert accumulated(metrics, y_true, y_pred, weights) == right


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (["fox", "cat", "dog"], ["fox", "cat", "dog"]),
        (["fox", "cat", "dog"], ["p_fox", "p_cat", "p_dog"]),
        (["fox", "cat", "dog"], ["P(Fox)", "P(Cat)", "P(Dog)"]),
        (["fox", "cat", "dog"], ["probFox", "probCat", "probDog"]),
        (["fox", "cat", "dog"], ["fox_proba", "cat_proba", "dog_proba"]),
        (["big dog", "big cat", "big ox"], ["p_big_dog", "p_big_cat", "p_big_ox"]),
        (["B-", "B+", "B"], ["p_B-", "p_B+", "p_B"]),
        ([2, 0, 1], ["p2", "p0", "p1"]),
        ([1, 10, 2], ["class_1", "class_10", "class_2"]),
        ([1, -1, 0], ["p_1", "p_-1", "p_0"]),
        ([1, 2, 3], ["p0", "p1", "p2"]),
        ([0, 1, 2], ["p1", "p2", "p3"]),
    ],
)
def test_columns_are_matched_to_the_classes_by_name(classes, names):
    y, matrix = np.array(classes)[CODES], pd.DataFrame(P, columns=names)
    assert_everywhere(matrix.assign(y=y), METRICS, expected(CODES, P), y_pred=[names])
    assert_by_name(METRICS, y, matrix, expected(CODES, P))
    assert value({"y": y, "p": matrix}, "accuracy") == expected(CODES, P)[0]
    assert (
        ACCURACY(y, pl.from_pandas(matrix)) == ACCURACY(y, pa.table(matrix)) == ACCURACY(y, matrix)
    )


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (["yes", "no"], ["p_true", "p_false"]),
        ([1, 0], ["prob_pos", "prob_neg"]),
        (["M", "B"], ["p_malignant", "p_benign"]),
        (["Iris-virginica", "Iris-setosa"], ["virginica", "setosa"]),
    ],
)
def test_names_that_say_the_same_in_other_words_are_matched(classes, names):
    frame = pd.DataFrame(np.eye(2), columns=names).assign(y=classes)
    assert_everywhere(frame, "accuracy", [1], y_pred=[names])


def test_labels_may_add_a_third_answer_to_yes_and_no():
    frame = pd.DataFrame(np.eye(3)[:2], columns=["a", "b", "c"]).assign(y=["yes", "no"])
    options = {"y_pred": [["a", "b", "c"]], "labels": ["yes", "no", "maybe"]}
    assert_everywhere(frame, "accuracy", [1], **options)


def test_training_losses_match_columns_by_name():
    y, names = np.array(["fox", "cat", "dog"])[CODES], ["p_fox", "p_cat", "p_dog"]
    right = pytest.approx(peer.log_loss(CODES, P))
    assert mc.losses.cross_entropy(y, pd.DataFrame(P, columns=names)) == right
    assert mc.losses.softmax(y, pd.DataFrame(LOGITS, columns=names)) == right
    assert_by_name(
        [mc.metric("softmax_loss")], y, pd.DataFrame(LOGITS, columns=names), [right.expected]
    )


def test_names_without_a_shared_affix_are_matched_too():
    frame = pd.DataFrame(
        {"y": np.where(MARKS, "bad", "good"), "good_score": Q[:, 0], "p_bad": Q[:, 1]}
    )
    right = [peer.roc_auc_score(MARKS, Q[:, 1])]
    assert_everywhere(frame, "auc", right, y_pred=[["good_score", "p_bad"]])


@pytest.mark.parametrize("names", [["p_fox", "p_cat", "p_other"], ["p0", "p10", "p2"]])
def test_names_that_leave_the_classes_in_doubt_are_settled_by_labels(names):
    frame = pd.DataFrame(P, columns=names).assign(y=np.array(["fox", "cat", "dog"])[CODES])
    assert_refused_everywhere(frame, "accuracy", "class of each column in labels", y_pred=[names])
    options = {"y_pred": [names], "labels": ["fox", "cat", "dog"]}
    assert_everywhere(frame, METRICS, expected(CODES, P), **options)


def test_the_command_takes_labels(capsys):
    path = csv("y,a,b\n7,0.9,0.1\n3,0.2,0.8\n")
    arguments = ["evaluate", path, "--y-true", "y", "--y-pred", "a+b", "-m", "accuracy"]
    assert main([*arguments, "--labels", "7", "3", "--format", "csv"]) == 0
    assert capsys.readouterr().out.split()[1] == '"a,b",accuracy,1.0,2'


def test_compare_takes_labels():
    data = {"y": np.array(["z", "a", "m"])[CODES], "old": np.ones((40, 3)) / 3, "new": P}
    table = mc.compare(data, "log_loss", y_true="y", y_pred=["old", "new"], labels=["z", "a", "m"])
    assert table["difference"][0] == pytest.approx(expected(CODES, P)[2] - math.log(3))


@pytest.mark.parametrize("name", ["log_loss", "roc_auc_ovr"])
def test_a_metrics_own_unsorted_labels_do_not_say_how_the_columns_stand(name):
    metric, y = mc.metric(name, labels=["z", "a", "m"]), np.array(["z", "a", "m"])[CODES]
    with pytest.raises(ValueError, match="either order"):
        metric(y, P)
    assert metric(y, pd.DataFrame(P, columns=["z", "a", "m"])) == mc.metric(name)(CODES, P)


@pytest.mark.parametrize("absent", [0, 1, 2])
def test_a_class_need_not_occur(absent):
    codes, p = CODES[absent != CODES], P[absent != CODES]
    frame, names = pd.DataFrame(p, columns=["a", "b", "c"]).assign(y=codes), [["a", "b", "c"]]
    assert_everywhere(frame, METRICS, expected(codes, p), y_pred=names)
    assert_by_name(METRICS, codes, p, expected(codes, p))
    for classes in (["fox", "cat", "dog"], [3, 1, 2]):
        y, matrix = np.array(classes)[codes], pd.DataFrame(p, columns=[f"p_{c}" for c in classes])
        assert_everywhere(matrix.assign(y=y), METRICS, expected(codes, p), y_pred=[[*matrix]])
        assert_by_name(METRICS, y, matrix, expected(codes, p))


@pytest.mark.parametrize("padding", [-100, -1, 255])
@pytest.mark.parametrize("classes", [2, 3])
def test_padding_without_weight_takes_no_column(padding, classes):
    is_real = (classes > CODES) & (np.arange(40) % 5 > 0)
    y, weights = np.where(is_real, CODES, padding), is_real.astype(float)
    frame = pd.DataFrame(P, columns=["a", "b", "c"]).assign(y=y, w=weights)
    right = expected(CODES[is_real], P[is_real])[:5]
    assert_everywhere(frame, METRICS[:5], right, y_pred=[["a", "b", "c"]], sample_weight="w")
    assert_by_name(METRICS[:5], y, P, right, weights)


@pytest.mark.parametrize("labels", [[0, 1, -100], [0, 1, 255], [0, 2, -1]])
@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_padding_with_weight_is_refused(labels, metric):
    y = np.array(labels)[CODES]
    for call in (
        metric,
        lambda y, p: value({"y": y, "p": p}, metric),
        lambda *rows: accumulated([metric], *rows),
    ):
        with pytest.raises(ValueError, match="If it marks padding"):
            call(y, P)
    listed = np.array(sorted(labels))
    assert value({"y": listed[CODES], "p": P}, metric, labels=listed) == metric(CODES, P)


@pytest.mark.parametrize("classes", [[0, 1], [-1, 1], ["bad", "good"], ["no", "yes"]])
def test_two_columns_suit_the_metrics_of_one_score(classes):
    names = ["auc", "ap", "ks", "gini", "ece", "calibration_ratio", "log_loss", "roc_auc_ovr"]
    metrics = [*map(mc.metric, names), mc.metric("f1", threshold=0.3)]
    right = [metric(MARKS, Q[:, 1]) for metric in metrics]
    y = np.array(classes)[MARKS.astype(int)]
    assert [metric(y, Q) for metric in metrics] == pytest.approx(right)
    if classes[1] == 1:
        assert_by_name(metrics, y, Q, right)
    frame = pd.DataFrame(Q, columns=[f"p_{c}" for c in classes]).assign(y=y)
    assert_everywhere(frame, metrics, right, y_pred=[[*frame][1::-1]])
    named = [mc.metric(name, pos_label=classes[0]) for name in names[:6]]
    assert_by_name(named, y, frame.iloc[:, 1::-1], [m(~MARKS, Q[:, 0]) for m in metrics[:6]])
    swapped = [metric(~MARKS, Q[:, 0]) for metric in metrics]
    assert_everywhere(frame, metrics, swapped, y_pred=[[*frame][:2]], pos_label=classes[0])


def test_two_logits_are_ranked_by_their_difference():
    metrics = [*map(mc.metric, ["auc", "logistic_loss", "softmax_loss", "hinge_loss"])]
    margins, loss = LOGITS[:, 1] - LOGITS[:, 0], peer.log_loss(MARKS, Q)
    right = [peer.roc_auc_score(MARKS, margins), loss, loss, peer.hinge_loss(MARKS, margins)]
    frame = pd.DataFrame(LOGITS[:, :2], columns=["a", "b"]).assign(y=MARKS)
    assert_everywhere(frame, metrics, right, y_pred=[["a", "b"]])
    assert_by_name(metrics, MARKS, LOGITS[:, :2], right)


def test_two_scores_that_are_no_distribution_are_refused():
    frame = pd.DataFrame(P[:, :2], columns=["a", "b"]).assign(y=MARKS)
    assert_refused_everywhere(frame, "auc", "add up", y_pred=[["a", "b"]])
    frame[["a", "b"]] *= 100
    assert_refused_everywhere(frame, "auc", "add up", y_pred=[["a", "b"]])


def test_one_column_speaks_of_the_class_in_its_name():
    frame = pd.DataFrame({"y": np.where(MARKS, "bad", "good"), "p_bad": Q[:, 1], "p": Q[:, 1]})
    right = [peer.roc_auc_score(MARKS, Q[:, 1]), peer.log_loss(MARKS, Q[:, 1])]
    assert_everywhere(frame, ["auc", "log_loss"], right, y_pred="p_bad")
    assert_everywhere(frame, ["auc", "log_loss"], right, labels=["bad"])
    for name in ("bad", "probBad", "model_p_bad", "bad_score_v2"):
        table = evaluate(frame.assign(**{name: frame.p}), "auc", y_pred=["p_bad", name])
        assert table["value"] == pytest.approx(right[:1] * 2)
    assert_refused_everywhere(frame, "auc", "different classes", y_pred=["p_bad", "p"])
    assert_refused_everywhere(frame, "auc", "Set pos_label", labels=["good", "bad"])


@pytest.mark.parametrize(("label", "right"), [(1, 0.25), (0, 2.25), (-1, 2.25)])
def test_a_lone_class_keeps_its_side_in_the_hinge_loss(label, right):
    assert_by_name([mc.metric("hinge_loss")], np.array([label] * 2), np.array([2, 0.5]), [right])


def test_one_hot_truth_suits_the_metrics_of_one_class_a_row():
    truth = pd.DataFrame(np.eye(3, dtype=int)[CODES], columns=["is_fox", "is_cat", "is_dog"])
    matrix = pd.DataFrame(P, columns=["p_fox", "p_cat", "p_dog"])[["p_dog", "p_fox", "p_cat"]]
    assert_by_name(METRICS, truth.to_numpy(), P, expected(CODES, P))
    assert_by_name(METRICS, truth, matrix, expected(CODES, P))
    metrics, right = (
        [*METRICS, "mcc"],
        [*expected(CODES, P), peer.matthews_corrcoef(CODES, P.argmax(1))],
    )
    assert_everywhere(truth.join(matrix), metrics, right, y_true=[*truth], y_pred=[[*matrix]])
    truth.iloc[30] = 1
    options = {"y_true": [*truth], "y_pred": [[*matrix]]}
    assert_refused_everywhere(truth.join(matrix), "accuracy", "one-hot.* set threshold", **options)


def test_a_series_has_no_column_names_whatever_its_index_holds():
    frame = pd.DataFrame({"y": [0, 1, 1], "p": [0.1, 0.9, 0.8]}, ["rows", "columns", "cells"])
    assert value(frame, "auc") == 1
    assert_by_name([mc.metric("auc")], frame.y, frame.p, [1])


def test_outputs_are_paired_by_name():
    data = {"height": [1, 2], "weight": [50, 60], "pred_weight": [50, 60], "pred_height": [1, 2]}
    roles = {"y_true": ["height", "weight"], "y_pred": [["pred_weight", "pred_height"]]}
    assert value(data, "mae", **roles) == 0
    frame = pd.DataFrame(data)
    unnamed = pd.DataFrame(frame.iloc[:, :2].to_numpy())
    assert mc.metric("mae")(unnamed.set_axis([1, 0], axis=1), unnamed) == 0
    with pytest.raises(ValueError, match="agree in part"):
        mc.metric("mae")(frame.iloc[:, :2], unnamed.set_axis(["p_weight", "p_size"], axis=1))
    assert value({"y": frame.iloc[:, :2], "p": frame.iloc[:, 2:]}, "mae") == 0
    assert_by_name([mc.metric("mae")], frame.iloc[:, :2], frame.iloc[:, 2:], [0])


def test_probabilities_may_be_rounded_to_three_decimals():
    rounded = P.round(3)
    assert (abs(rounded.sum(1) - 1) > 1e-4).any()
    areas = [peer.roc_auc_score(code == CODES, rounded[:, code]) for code in range(3)]
    metrics = [*METRICS[2:4], mc.metric("cross_entropy"), mc.metric("roc_auc_ovr")]
    loss, brier = expected(CODES, rounded)[2:4]
    assert_by_name(metrics, CODES, rounded, [loss, brier, loss, np.mean(areas)])
    frame = pd.DataFrame(rounded, columns=["a", "b", "c"]).assign(y=CODES)
    assert_everywhere(frame, metrics, [loss, brier, loss, np.mean(areas)], y_pred=[["a", "b", "c"]])
    with pytest.raises(ValueError, match="add up"):
        mc.roc_auc_score(CODES, rounded, multi_class="ovr")
    with pytest.raises(ValueError, match="add up"):
        metrics[-1](CODES, rounded * 0.9)


@pytest.mark.parametrize("logits", ["logistic_loss", "hinge_loss", "focal_loss"])
@pytest.mark.parametrize("probabilities", ["log_loss", "brier", "ece"])
def test_one_column_is_not_both_logits_and_probabilities(logits, probabilities):
    data, metrics = {"y": MARKS, "p": Q[:, 1]}, [logits, "auc", probabilities]
    for call in (mc.Accumulator, lambda metrics: evaluate(data, metrics)):
        with pytest.raises(
            ValueError, match=f"{logits} takes logits .* {probabilities} takes prob"
        ):
            call(metrics)


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_weighted_kappa_follows_ordered_categories(weights):
    levels, kappa = ["low", "medium", "high", "top"], mc.metric("kappa", weights=weights)
    y, p = np.array([0, 1, 3])[[CODES, P.argmax(1)]]
    right = [peer.cohen_kappa_score(y, p, labels=range(4), weights=weights)]
    frame = pd.DataFrame(
        {k: pd.Categorical.from_codes(c, levels, ordered=True) for k, c in (("y", y), ("p", p))}
    )
    assert_by_name([kappa], frame.y, frame.p, right)
    frame.to_parquet("a.parquet")
    for data in (frame, pl.from_pandas(frame).cast(pl.Enum(levels)), "a.parquet"):
        assert [value(data, kappa), value(data, kappa, memory_limit=100)] == pytest.approx(
            right * 2
        )
    text = frame.astype(str)
    assert_refused_everywhere(text, kappa, "no order but the alphabet's.* in labels")
    assert_everywhere(text, kappa, right, labels=levels)
    for call in (kappa, lambda *rows: accumulated([kappa], *rows)):
        with pytest.raises(ValueError, match="no order but the alphabet's"):
            call(text.y, text.p)


def test_weighted_kappa_takes_numbers_in_text_for_numbers():
    y, p = np.array([1, 2, 10])[[CODES, P.argmax(1)]]
    right = [peer.cohen_kappa_score(y, p, weights="linear")]
    frame, kappa = pd.DataFrame({"y": y, "p": p}).astype(str), mc.metric("kappa", weights="linear")
    assert_everywhere(frame, kappa, right)
    assert_by_name([kappa], frame.y, frame.p, right)


def test_a_slice_keeps_the_distances_of_classes_that_it_lacks():
    frame = pd.DataFrame({"y": [1, 2, 4, 4, 1, 3], "p": [2, 1, 4, 1, 1, 3], "k": [0] * 5 + [1]})
    right = peer.cohen_kappa_score(frame.y[:5], frame.p[:5], labels=[1, 2, 3, 4], weights="linear")
    assert_everywhere(frame, mc.metric("kappa", weights="linear"), [right, math.nan], by="k")


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("columns", [1, 2])
def test_named_log_loss_clips_at_the_epsilon_of_float64(dtype, columns):
    y, narrow = np.arange(40) % 2, np.tile([0.25, 2.0**-24, 0.5, 0], 10).astype(dtype)
    p = narrow if columns == 1 else np.c_[1 - narrow, narrow]
    terms = -np.log(np.tile([0.75, 2.0**-24, 0.5, 2.0**-52], 10))
    metrics = [*map(mc.metric, ["log_loss", "d2_log_loss_score", "normalized_entropy"])]
    right = [terms.mean(), 1 - terms.mean() / math.log(2), terms.mean() / math.log(2)]
    assert_by_name(metrics, y, p, right)
    assert metrics[0].bind(y).many(p[..., None]) == pytest.approx(right[:1])
    data = {"y": y, "p": p, "k": np.arange(40) // 20}
    assert evaluate(data, metrics, by="k")["value"] == pytest.approx(right * 2)
    table = evaluate(data, "log_loss", confidence=0.95, method="t-test")
    assert table["high"] - table["low"] == pytest.approx(
        2 * 2.02269 * terms.std(ddof=1) / 40**0.5, rel=1e-5
    )


@pytest.mark.filterwarnings("ignore:.*sum to one")
@pytest.mark.parametrize("name", ["log_loss", "d2_log_loss_score"])
@pytest.mark.parametrize(
    "container",
    [
        np.asarray,
        list,
        pd.Series,
        pl.Series,
        pa.array,
        pd.DataFrame,
        pl.DataFrame,
        lambda p: pd.Series(p, dtype="Float32"),
        lambda p: pd.Series(p, dtype="float32[pyarrow]"),
        lambda p: pd.DataFrame({0: 1 - p, 1: p}),
        lambda p: pd.DataFrame({0: 1 - p.astype("f8"), 1: p}),
        lambda p: list(np.c_[1 - p, p]),
    ],
)
def test_the_function_clips_as_scikit_learn_does_for_the_same_container(name, container):
    p = container(np.array([1e-12, 0.2], "f4"))
    assert getattr(mc, name)([1, 0], p) == pytest.approx(getattr(peer, name)([1, 0], p), rel=1e-6)
