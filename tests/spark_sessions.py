"""Spark on two local cores and the loopback address, as a classic session and through Connect."""

import contextlib
import importlib.util
import os
import shutil
import socket
import sys

import pytest

#: The marks of a test that uses Spark. pyspark leaves sockets and pools to the garbage collector.
ON_SPARK = [
    pytest.mark.servers,
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
]


@contextlib.contextmanager
def local_spark(folder, **settings):
    """Yields the session, and the port at which it serves Spark Connect."""
    if not (importlib.util.find_spec("pyspark") and shutil.which("java")):
        if os.environ.get("METRICORE_REQUIRE_SERVERS"):
            pytest.fail("METRICORE_REQUIRE_SERVERS is set, but pyspark or Java is not installed")
        pytest.skip("pyspark and Java are not installed")
    from pyspark.sql import SparkSession

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.local.dir": str(folder),
        "spark.sql.shuffle.partitions": 4,
        "spark.log.level": "OFF",
        **settings,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        # Two cores, and two tries for each task.
        session = SparkSession.builder.master("local[2,2]").config(map=settings).getOrCreate()
    try:
        yield session, port
    finally:
        session.stop()


@contextlib.contextmanager
def connected(port):
    from pyspark.sql import SparkSession

    # pyspark's functions ask this variable which kind of session there is, and Connect sets it.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
        session = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create()
        try:
            yield session
        finally:
            session.stop()
