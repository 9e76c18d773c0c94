import os
import stat

import pytest

from metricore._core.output.atomic import replacing, write_text


@pytest.fixture(params=["unnamed draft", "named draft"])
def old(request, tmp_path, monkeypatch):
    if request.param == "named draft":  # As on macOS and NFS.
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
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


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_text(tmp_path / "pipe", "text")
        assert reader.read() == b"text"


@pytest.mark.parametrize("name", ["absent/out", "absent/", "."])
def test_errors_name_the_given_path(tmp_path, name):
    path = f"{tmp_path}/{name}"
    with pytest.raises((FileNotFoundError, IsADirectoryError)) as caught:
        write_text(path, "text")
    assert (caught.value.filename, os.listdir(tmp_path)) == (path, [])
