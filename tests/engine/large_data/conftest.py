import contextlib

import dask
import pytest
from distributed import Client, LocalCluster

from metricore._engine import memory
from metricore._engine.executors import partitioned

_CLIENT = pytest.StashKey()
# The workers' checks on themselves would keep an idle cluster busy.
_CONFIG = {
    "distributed.admin.tick.interval": "1s",
    "distributed.comm.timeouts.connect": "120s",
    "distributed.worker.profile.enabled": False,
}


@pytest.fixture(scope="module")
def client(request):
    """The modules of this folder share one cluster, since its workers take seconds to start."""
    folder = request.node.parent
    if _CLIENT in folder.stash:
        return folder.stash[_CLIENT]
    settings = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": 50}
    # Without a dashboard, the scheduler still serves its health checks there.
    addresses = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    addresses["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    stack = contextlib.ExitStack()
    folder.addfinalizer(stack.close)
    stack.enter_context(dask.config.set(_CONFIG))
    cluster = stack.enter_context(LocalCluster(**settings, **addresses))
    folder.stash[_CLIENT] = stack.enter_context(Client(cluster, set_as_default=False, timeout=120))
    stack.callback(folder.stash.__delitem__, _CLIENT)
    return folder.stash[_CLIENT]


@pytest.fixture
def small_partitions(monkeypatch):
    """So that a few hundred rows take many batches, and shuffles of several stages."""
    monkeypatch.setattr(memory, "_SMALLEST_BATCH_BYTES", 4096)
    monkeypatch.setattr(partitioned, "SHUFFLE_WIDTH", 3)
