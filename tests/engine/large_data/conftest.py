import dask
import pytest
from distributed import Client, LocalCluster

from metricore._engine import memory
from metricore._engine.executors import partitioned


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": 50}
    # Without a dashboard, the scheduler still serves its health checks there.
    addresses = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    addresses["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "120s"}),
        LocalCluster(**settings, **addresses) as cluster,
        Client(cluster, set_as_default=False, timeout=120) as client,
    ):
        yield client


@pytest.fixture
def small_partitions(monkeypatch):
    """So that a few hundred rows take many batches, and shuffles of several stages."""
    monkeypatch.setattr(memory, "_SMALLEST_BATCH_BYTES", 4096)
    monkeypatch.setattr(partitioned, "SHUFFLE_WIDTH", 3)
