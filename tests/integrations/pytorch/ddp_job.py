"""What each of two processes does in test_ddp.py. It prints what it found, as JSON."""

import datetime
import json
import sys

import torch
import torch.distributed as dist

from metricore.torch import Metrics

NAMES = ["roc_auc", "ap", "log_loss", "f1", "group_auc"]
_rng = torch.Generator().manual_seed(0)
PREDS = 30 * torch.randn(5000, generator=_rng)
TARGET, GROUP = torch.randint(2, (5000,), generator=_rng), torch.arange(5000) % 11


def fed(rows, metrics=None, **settings):
    metrics = metrics or Metrics(NAMES, from_logits=True, **settings)
    for some in torch.arange(5000)[rows].split(256):
        if len(some):
            metrics.update(PREDS[some], TARGET[some], group=GROUP[some])
    return metrics


def outcome(metrics):
    try:
        return {name: value.item() for name, value in metrics.compute().items()}
    except ValueError as error:
        return str(error)


def scenes(rank):
    uneven = [slice(300), slice(300, None)][rank]
    yield "uneven", outcome(fed(uneven))
    yield "empty", outcome(fed([slice(0), slice(None)][rank]))
    yield "unsynced", outcome(fed(uneven, sync_on_compute=False))

    metrics = fed([slice(300), slice(300, 900)][rank])
    metrics.compute()
    yield "more rows on one rank", outcome(fed([slice(0), slice(900, None)][rank], metrics))

    if rank == 1:
        metrics.update(torch.tensor([0, torch.nan]), TARGET[:2], group=GROUP[:2])
    yield "bad batch", outcome(metrics)
    metrics.reset()
    yield "after a reset", outcome(fed(uneven, metrics))

    metrics.persistent(True)
    own, resumed = metrics.state_dict(), fed(slice(0))
    resumed.load_state_dict(own)
    yield "own checkpoint", outcome(resumed)
    metrics = fed([slice(300), slice(0)][rank])
    metrics.persistent(True)
    dist.broadcast_object_list(shared := [metrics.state_dict()], 0, HOST)
    resumed.load_state_dict(shared[0])
    yield "first rank's checkpoint", outcome(resumed)

    groups = [dist.new_group([own]) for own in range(2)]
    yield "group of one", outcome(fed(uneven, process_group=groups[rank]))
    yield "group of both", outcome(fed(uneven, process_group=dist.new_group([0, 1])))


if __name__ == "__main__":
    rank, backend, store = int(sys.argv[1]), *sys.argv[2:]
    patience = datetime.timedelta(seconds=60)
    dist.init_process_group(backend, f"file://{store}", patience, world_size=2, rank=rank)
    HOST = dist.new_group(backend="gloo")
    found = dict(scenes(rank))
    try:
        dist.all_reduce(torch.ones(1))
    except RuntimeError:
        found["refuses host tensors"] = True
    print(json.dumps(found))
    dist.destroy_process_group()
