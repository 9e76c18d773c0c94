"""`Metrics` beside torchmetrics' own, and in the places that take those."""

import copy
import io
import pickle
import pickletools

import pytest

import metricore as mc

torch = pytest.importorskip("torch")
torchmetrics = pytest.importorskip("torchmetrics")

from metricore.torch import Metrics  # noqa: E402

pytestmark = pytest.mark.loops
theirs = torchmetrics.functional.classification
functional = torch.nn.functional


def random_batch(true_shape, shape, classes, seed=0):
    rng = torch.Generator().manual_seed(seed)
    return 2 * torch.randn(shape, generator=rng), torch.randint(classes, true_shape, generator=rng)


PREDS, TARGET = random_batch((600,), (600,), 2)
BINARY = ["roc_auc", "log_loss"]


def fed(metrics, preds=PREDS, target=TARGET):
    for batch in zip(preds.tensor_split(6), target.tensor_split(6), strict=True):
        metrics.update(*batch)
    return metrics


def plain(values):
    return {name: value.tolist() for name, value in values.items()}


def assert_agree(expected, preds, target, **settings):
    found = fed(Metrics([*expected], from_logits=True, **settings), preds, target).compute()
    for ours, peers in zip(found.values(), expected.values(), strict=True):
        assert ours.dtype == torch.float64
        assert ours.tolist() == pytest.approx(peers.tolist(), abs=1e-6)


def of_binary(preds=PREDS, target=TARGET):
    loss = functional.binary_cross_entropy_with_logits(preds.double(), target.double())
    expected = {"roc_auc": mc.roc_auc_score(target, preds), "log_loss": loss.item()}
    return pytest.approx(expected, rel=1e-12)


def test_two_classes_equal_torchmetrics():
    expected = {
        "roc_auc": theirs.binary_auroc(PREDS, TARGET),
        "ap": theirs.binary_average_precision(PREDS, TARGET),
        "f1": theirs.binary_f1_score(PREDS, TARGET),
        mc.metric("recall", threshold=0.8): theirs.binary_recall(PREDS, TARGET, 0.8),
        "mcc": theirs.binary_matthews_corrcoef(PREDS, TARGET),
        "ece": theirs.binary_calibration_error(PREDS, TARGET, 10),
        "log_loss": functional.binary_cross_entropy_with_logits(PREDS, TARGET.float()),
    }
    assert_agree(expected, PREDS, TARGET)


def test_padded_sequences_equal_torchmetrics():
    preds, target = random_batch((24, 30), (24, 30, 7), 7)
    target[::2, 20:] = -100
    peer = preds.transpose(1, 2), target, 7
    pad = {"ignore_index": -100}
    expected = {
        "accuracy": theirs.multiclass_accuracy(*peer, "micro", **pad),
        "top_k_accuracy@3": theirs.multiclass_accuracy(*peer, "micro", top_k=3, **pad),
        "f1_macro": theirs.multiclass_f1_score(*peer, **pad),
        mc.metric("recall", average=None): theirs.multiclass_recall(*peer, None, **pad),
        "roc_auc_ovr": theirs.multiclass_auroc(*peer, **pad),
        "ap": theirs.multiclass_average_precision(*peer, **pad),
        "kappa": theirs.multiclass_cohen_kappa(*peer, **pad),
        "log_loss": functional.cross_entropy(*peer[:2]),
    }
    assert_agree(expected, preds, target, **pad)


def test_segmentation_equals_torchmetrics():
    preds, target = random_batch((6, 8, 9), (6, 4, 8, 9), 4)
    target[:, 0] = 255
    expected = {
        "jaccard_macro": theirs.multiclass_jaccard_index(preds, target, 4, ignore_index=255),
        "log_loss": functional.cross_entropy(preds, target, ignore_index=255),
    }
    assert_agree(expected, preds, target, ignore_index=255)


def test_several_labels_equal_torchmetrics():
    preds, target = random_batch((300, 5), (300, 5), 2)
    expected = {
        "roc_auc": theirs.multilabel_auroc(preds, target, 5),
        "f1_macro": theirs.multilabel_f1_score(preds, target, 5),
        "accuracy": theirs.multilabel_exact_match(preds, target, 5),
        "logistic_loss": functional.binary_cross_entropy_with_logits(preds, target.float()),
    }
    assert_agree(expected, preds, target)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
@pytest.mark.parametrize("shape", [(600,), (600, 1), (6, 10, 10)])
def test_any_precision_and_a_gradient(dtype, shape):
    preds = (20 * PREDS).to(dtype).requires_grad_()
    metrics = fed(Metrics(BINARY, from_logits=True), preds.view(shape), TARGET.float().view(shape))
    assert plain(metrics.compute()) == of_binary(preds.detach())


def test_a_call_gives_the_batchs_values_and_adds_it_to_the_epoch():
    metrics = Metrics(BINARY, from_logits=True)
    assert plain(metrics(PREDS[:100], TARGET[:100])) == of_binary(PREDS[:100], TARGET[:100])
    assert plain(metrics(PREDS[100:], TARGET[100:])) == of_binary(PREDS[100:], TARGET[100:])
    assert (plain(metrics.compute()), metrics.update_count) == (of_binary(), 2)
    metrics.reset()
    assert not metrics.update_called
    with pytest.raises(ValueError, match="No batch has had a row"):
        metrics.compute()


@pytest.mark.parametrize("method", ["update", "__call__"])
def test_a_compiled_step(method):
    metrics = Metrics(BINARY, from_logits=True)
    step = torch.compile(lambda x, y: getattr(metrics, method)(x * 2, y), backend="eager")
    for preds, target in zip(PREDS.chunk(3), TARGET.chunk(3), strict=True):
        step(preds / 2, target)
    assert plain(metrics.compute()) == of_binary()


def test_a_batch_that_is_too_small_for_a_metric_has_nan_for_it():
    metrics = Metrics(["ap", "accuracy"], from_logits=True, ignore_index=-100)
    values = metrics(torch.eye(3)[:2], torch.tensor([0, 1]))
    assert (values["ap"].isnan(), values["accuracy"]) == (True, 1)
    assert metrics(torch.eye(3)[:1], torch.tensor([-100]))["accuracy"].isnan()


def test_in_one_process_a_bad_batch_is_refused_at_once():
    metrics = fed(Metrics(BINARY, from_logits=True))
    with pytest.raises(mc.InputError, match="NaN value, at row 1"):
        metrics.update(torch.tensor([0, torch.nan]), TARGET[:2])
    assert plain(metrics.compute()) == of_binary()


def test_a_collection_keeps_its_members_apart():
    members = {
        "ours": Metrics(BINARY, from_logits=True),
        "gini": Metrics("gini"),
        "ap": Metrics("ap"),
        "their_ap": torchmetrics.classification.BinaryAveragePrecision(),
    }
    collection = torchmetrics.MetricCollection(members)
    clone = collection.clone(prefix="val_")
    fed(clone, -PREDS)
    for _ in range(2):
        collection.reset()
        values = plain(fed(collection).compute())
        assert values.pop("ap") == pytest.approx(values.pop("their_ap"))
        assert values.pop("gini") == pytest.approx(2 * values["roc_auc"] - 1)
        assert values == of_binary()
    assert clone.compute()["val_roc_auc"] == pytest.approx(1 - values["roc_auc"])


def test_a_tracker_knows_the_direction():
    tracker = torchmetrics.wrappers.MetricTracker(Metrics("log_loss", from_logits=True))
    for preds in (PREDS, 0 * PREDS, 2 * PREDS):
        tracker.increment()
        fed(tracker, preds)
    assert tracker.best_metric(return_step=True)[1] == 1


def test_weights_groups_and_merging():
    roles = {"sample_weight": (torch.arange(600) % 7 + 1), "group": torch.arange(600) % 7}
    halves = Metrics("ndcg@5"), Metrics("ndcg@5")
    for metrics, rows in zip(halves, (slice(300), slice(300, None)), strict=True):
        metrics.update(PREDS[rows], TARGET[rows], **{n: own[rows] for n, own in roles.items()})
    halves[0].merge_state(halves[1])
    assert halves[0].compute().item() == pytest.approx(mc.metric("ndcg@5")(TARGET, PREDS, **roles))


def saved(value):
    torch.save(value, file := io.BytesIO())
    file.seek(0)
    return file


def test_a_checkpoint_has_the_rows_only_on_request():
    first, second = (torch.nn.Sequential(Metrics(BINARY, from_logits=True)) for _ in range(2))
    fed(first[0], PREDS[:300], TARGET[:300])
    assert not first.state_dict()
    first[0].persistent(True)
    fed(second[0], -PREDS)
    second.load_state_dict(torch.load(saved(first.state_dict()), weights_only=True))
    assert plain(fed(second[0], PREDS[300:], TARGET[300:]).compute()) == of_binary()
    with pytest.raises(ValueError, match="same metrics"):
        torch.nn.Sequential(Metrics("mae")).load_state_dict(first.state_dict())


@pytest.mark.parametrize(
    "copied", [copy.deepcopy, lambda metrics: torch.load(saved(metrics), weights_only=False)]
)
def test_a_copy_has_rows_of_its_own_which_its_parts_share(copied):
    metrics = fed(Metrics(BINARY, from_logits=True), PREDS[:300], TARGET[:300])
    other = fed(copied(metrics), PREDS[300:], TARGET[300:])
    assert plain({name: part.compute() for name, part in other.items()}) == of_binary()
    assert plain(metrics.compute()) == of_binary(PREDS[:300], TARGET[:300])


def test_a_pickle_names_only_public_paths():
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(Metrics(BINARY)))]
    assert {word for word in words if str(word).startswith("metricore")} == {"metricore.torch"}
