import os
import stat
import threading

import pytest

from metricore._core import system
from metricore._core.output.atomic import replacing, write_text
from processes import WINDOWS, needs_posix_files


@pytest.fixture(params=["unnamed draft", "named draft"])
def old(request, tmp_path, monkeypatch):
    if request.param == "named draft":  # As on macOS, Windows and NFS.
        monkeypatch.setattr(system, "open_unnamed", lambda folder: None)
    (tmp_path / "out").write_text("old")
    return tmp_path / "out"


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(old):
    def write_half():
        with replacing(old) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert (old.read_text(), os.listdir(old.parent)) == ("old", ["out"])


def test_a_reader_that_soon_closes_the_old_file_fails_no_write(old):
    with open(old) as reader:
        (closer := threading.Timer(0.05, reader.close)).start()
        write_text(old, "new\nlines\r\n")
        closer.join()
    assert old.read_bytes() == b"new\nlines\r\n"


@needs_posix_files
def test_permissions_and_links_survive(old):
    old.chmod(0o640)
    link = old.with_name("link")
    link.symlink_to(old)
    write_text(link, "new")
    assert (old.read_text(), stat.S_IMODE(old.stat().st_mode)) == ("new", 0o640)
    assert link.is_symlink()


def test_a_new_file_has_the_usual_permissions(old):
    write_text(old.with_name("new"), "")
    assert old.with_name("new").stat().st_mode == old.stat().st_mode


@needs_posix_files
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_text(tmp_path / "pipe", "text")
        assert reader.read() == b"text"


@pytest.mark.parametrize("name", ["absent/out", "absent/", "."])
def test_errors_name_the_given_path(tmp_path, name):
    path = f"{tmp_path}/{name}"
    with pytest.raises(OSError if WINDOWS else (FileNotFoundError, IsADirectoryError)) as caught:
        write_text(path, "text")
    assert (caught.value.filename, os.listdir(tmp_path)) == (path, [])
