import gc
import os
import sys
from pathlib import Path

import pytest

# Idle threads sleep rather than spin on the core of another worker. NumPy reads this as it loads.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

import metricore as mc
from metricore import _metricore
from s3_server import S3Server
from sampling import mark_slow_cases
from spark_sessions import connected, local_spark

os.environ.setdefault("MPLBACKEND", "Agg")  # On a desktop, each figure would get a window.

# Those that the machine has, unless METRICORE_SIMD lowered the ceiling.
SIMD_LEVELS = _metricore.SIMD_LEVELS[: _metricore.simd_level() + 1]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Otherwise the garbage collector walks all modules and tests again and again."""
    gc.set_threshold(100_000)
    try:
        return (yield)
    finally:
        gc.collect()
        gc.freeze()


@pytest.hookimpl(tryfirst=True)  # Before -m selects.
def pytest_collection_modifyitems(items):
    mark_slow_cases(items)


def use_simd_level(name):
    _metricore.limit_simd_level(SIMD_LEVELS.index(name))


@pytest.fixture(autouse=True)
def _restore_runtime():
    threads = mc.get_num_threads()
    yield
    mc.set_num_threads(threads)
    use_simd_level(SIMD_LEVELS[-1])


@pytest.fixture(scope="session", autouse=True)
def _time_zones_under_wine():
    """Arrow takes them from a library of Windows that Wine lacks, so pandas stands in."""
    if "WINEPREFIX" in os.environ and sys.platform == "win32":
        import pyarrow as pa
        import pyarrow.compute as pc

        pc.local_timestamp = lambda times: pa.array(times.to_pandas().dt.tz_localize(None))


@pytest.fixture(params=SIMD_LEVELS)
def simd_level(request):
    """Runs the test once per CPU level. Modules that reach a kernel use it for every test."""
    use_simd_level(request.param)
    return request.param


@pytest.fixture
def every_runtime():
    """A function that gives `compute()` under each CPU level and several thread counts."""

    def results(compute):
        found = []
        for level in SIMD_LEVELS:
            use_simd_level(level)
            for threads in (1, 2, 5):
                mc.set_num_threads(threads)
                found.append(compute())
        return found

    return results


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets in ../shared/data are not here")
    return folder


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def frequent_thread_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(interval)


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def spark_and_port(tmp_path_factory):
    with local_spark(tmp_path_factory.mktemp("spark")) as started:
        yield started


@pytest.fixture
def spark(spark_and_port):
    yield spark_and_port[0]
    gc.collect()  # While the marks of the test still apply.


@pytest.fixture
def spark_connect(spark_and_port, spark):
    with connected(spark_and_port[1]) as session:
        yield session


@pytest.fixture
def s3_server(tmp_path_factory, monkeypatch):
    """The client is kept from asking a cloud's metadata service, and from the user's profile."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = S3Server(tmp_path_factory.mktemp("s3"))
    yield server
    server.stop()
