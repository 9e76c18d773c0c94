"""Two real processes, which talk through gloo on the loopback address."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import log_expit

import metricore as mc

pytest.importorskip("torchmetrics")

import ddp_job

pytestmark = pytest.mark.loops

#: Like NCCL, the second takes only tensors on a GPU. Unlike it, it starts without one.
BACKENDS = ["gloo", "cuda:gloo"]
LOOPBACK = {"darwin": "lo0", "win32": "Loopback Pseudo-Interface 1"}


@pytest.fixture(scope="module", params=BACKENDS)
def ranks(request, tmp_path_factory):
    store = tmp_path_factory.mktemp("ddp") / "store"
    jobs = [
        subprocess.Popen(
            [sys.executable, ddp_job.__file__, str(rank), request.param, store],
            env=os.environ | {"GLOO_SOCKET_IFNAME": LOOPBACK.get(sys.platform, "lo")},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    try:
        outputs = [job.communicate(timeout=120) for job in jobs]
    finally:
        for job in jobs:
            job.kill()
    assert [job.returncode for job in jobs] == [0, 0], outputs
    found = [json.loads(out.splitlines()[-1]) | {"log": log} for out, log in outputs]
    assert ("refuses host tensors" in found[0]) == (request.param != "gloo")
    return found


def expected(rows=slice(None)):
    y_true, logits, group = (
        c[rows].numpy() for c in (ddp_job.TARGET, ddp_job.PREDS, ddp_job.GROUP)
    )
    values = (
        mc.roc_auc_score(y_true, logits),
        mc.average_precision_score(y_true, logits),
        -log_expit(np.where(y_true, logits, -logits).astype(float)).mean(),
        mc.f1_score(y_true, logits >= 0),
        mc.group_auc_score(y_true, logits, group=group),
    )
    return pytest.approx(dict(zip(ddp_job.NAMES, values, strict=True)), rel=1e-12)


@pytest.mark.parametrize(
    "scene",
    [
        "uneven",
        "empty",
        "more rows on one rank",
        "after a reset",
        "own checkpoint",
        "group of both",
    ],
)
def test_every_rank_gets_the_value_of_all_rows(ranks, scene):
    assert ranks[0][scene] == ranks[1][scene] == expected()


@pytest.mark.parametrize("scene", ["unsynced", "group of one"])
def test_a_rank_can_have_the_value_of_its_own_rows(ranks, scene):
    assert [own[scene] for own in ranks] == [expected(slice(300)), expected(slice(300, None))]


def test_a_bad_batch_on_one_rank_is_raised_on_both(ranks):
    assert ranks[0]["bad batch"] == ranks[1]["bad batch"]
    assert ranks[0]["bad batch"].startswith("On rank 1: Batch 20 was refused.")
    assert "1 NaN value, at row 1" in ranks[0]["bad batch"]
    assert ["was refused" in own["log"] for own in ranks] == [False, True]


def test_one_ranks_checkpoint_is_not_counted_on_both(ranks):
    assert all("rows of rank 0 of 2 alone" in own["first rank's checkpoint"] for own in ranks)
