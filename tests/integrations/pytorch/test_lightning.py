"""A small real fit, which logs our metrics, selects a checkpoint by one, and resumes."""

import pytest

import metricore as mc

lightning = pytest.importorskip("lightning")

import torch  # noqa: E402
import torchmetrics  # noqa: E402

from metricore.torch import Metrics  # noqa: E402

pytestmark = [
    pytest.mark.loops,
    pytest.mark.usefixtures("scratch_folder"),
    pytest.mark.filterwarnings("ignore:::lightning"),
    pytest.mark.filterwarnings("ignore:.*LeafSpec"),
]

_rng = torch.Generator().manual_seed(0)
X = torch.randn(400, 3, generator=_rng)
Y = (X[:, 0] + torch.randn(400, generator=_rng) > 0).float()


def loader():
    return torch.utils.data.DataLoader(torch.utils.data.TensorDataset(X, Y), batch_size=64)


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(3, 1)
        self.training_metrics = Metrics({"train_loss": "log_loss"}, from_logits=True)
        self.metrics = Metrics(["roc_auc", "log_loss"], from_logits=True)
        self.accuracy = Metrics("accuracy", from_logits=True)
        self.collection = torchmetrics.MetricCollection({"ap": Metrics("ap")}, prefix="val_")
        self.losses = []

    def training_step(self, batch):
        logits = self.linear(batch[0])[:, 0]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, batch[1])
        self.training_metrics(logits, batch[1])
        self.log_dict(self.training_metrics, on_step=True, on_epoch=True)
        self.losses.append((loss.item(), len(logits)))
        return loss

    def validation_step(self, batch):
        logits = self.linear(batch[0])
        for metrics in (self.metrics, self.accuracy, self.collection):
            metrics.update(logits, batch[1])
        self.log_dict(self.metrics)
        self.log("accuracy", self.accuracy)
        self.log_dict(self.collection)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.2)


def trainer(epochs, *callbacks):
    return lightning.Trainer(
        accelerator="cpu",
        max_epochs=epochs,
        callbacks=[*callbacks],
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )


def assert_logs_the_last_epoch(fitted, model):
    logits, last = model.linear(X)[:, 0].detach().double(), model.losses[-7:]
    assert {name: value.item() for name, value in fitted.callback_metrics.items()} == pytest.approx(
        {
            "roc_auc": mc.roc_auc_score(Y, logits),
            "log_loss": mc.log_loss(Y, logits.sigmoid()),
            "accuracy": mc.accuracy_score(Y, logits >= 0),
            "val_ap": mc.average_precision_score(Y, logits),
            "train_loss_step": last[-1][0],
            "train_loss_epoch": (mean := sum(loss * rows for loss, rows in last) / 400),
            "train_loss": mean,
        },
        rel=1e-5,
    )


def test_a_fit_logs_each_epochs_values_and_resumes_from_its_best_checkpoint():
    torch.manual_seed(0)
    best = lightning.pytorch.callbacks.ModelCheckpoint(monitor="log_loss")
    (first := trainer(3, best)).fit(model := Model(), loader(), loader())
    assert_logs_the_last_epoch(first, model)
    assert best.best_model_score == first.callback_metrics["log_loss"]

    (second := trainer(4)).fit(model := Model(), loader(), loader(), ckpt_path=best.best_model_path)
    assert_logs_the_last_epoch(second, model)
