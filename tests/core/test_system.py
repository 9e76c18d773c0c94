"""What the package needs of the system, which each provides in its own way."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from metricore._core import system
from processes import WINDOWS, needs_posix_files


@pytest.fixture(params=["own"] if WINDOWS else ["own", "as on macOS"])
def descriptor(request, tmp_path, monkeypatch):
    if request.param != "own":
        monkeypatch.setattr(sys, "platform", "darwin")
    descriptor = system.open_temporary(str(tmp_path))
    yield descriptor
    os.close(descriptor)
    assert os.listdir(tmp_path) == []


def test_threads_read_one_file_at_their_own_offsets(descriptor):
    content = np.random.default_rng(0).bytes(100_000) + b"\r\n\x1a\n"
    assert system.write_at(descriptor, memoryview(content), 7) == len(content)

    def read(start):
        out = bytearray(1000)
        return out[: system.read_at(descriptor, memoryview(out), 7 + start)]

    starts = range(0, len(content) + 200, 50)
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(read, starts)] == [content[start : start + 1000] for start in starts]


def test_an_offset_has_more_than_32_bits(descriptor):
    system.write_at(descriptor, memoryview(b"abc"), 0)
    assert system.read_at(descriptor, memoryview(bytearray(3)), 2**32) == 0


def test_a_transfer_that_is_too_long_is_done_in_part(descriptor, monkeypatch):
    monkeypatch.setattr(system, "_MOST_BYTES", 2)
    assert system.write_at(descriptor, memoryview(b"abc"), 0) == 2
    assert system.write_at(descriptor, memoryview(b"c"), 2) == 1
    assert (system.read_at(descriptor, memoryview(out := bytearray(3)), 0), out) == (2, b"ab\0")


def test_the_memory_is_the_machines(monkeypatch):
    monkeypatch.setattr(system.cgroups, "memory_limit", lambda: None)
    assert system.memory_size() == psutil.virtual_memory().total


@needs_posix_files
def test_on_macos_a_descriptors_path_is_read_once(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with open(__file__) as file:
        assert system.is_read_once(f"/dev/fd/{file.fileno()}")
    assert not system.is_read_once(__file__)


def test_a_program_that_took_the_place_of_a_process_ends_with_it():
    wait = "import time; print(flush=True); time.sleep(600)"
    start = "import sys; from metricore._core import system; system.become(sys.argv[1:])"
    command = [sys.executable, "-c", start, sys.executable, "-c", wait]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.kill()
        assert process.communicate(timeout=60)[0] == b""  # It ends only when both have closed it.
