"""Writing a file so that it is either complete or as it was before."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO, TypeAlias

from metricore._core import system
from metricore._core.errors import require_no_url

FilePath: TypeAlias = "str | os.PathLike[str]"


def write_text(path: FilePath, text: str) -> None:
    """As UTF-8, with its line ends as they are."""
    with replacing(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))


@contextlib.contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A new file that takes the place of ``path`` if the block ends without an error.

    It keeps the permissions of the file that it replaces, and a link keeps pointing to it. A pipe
    or a device cannot be replaced, and is written directly. Where the system allows it, the file
    has no name until it is complete, so a process that is killed leaves no part of it.
    """
    path = os.path.expanduser(path)
    require_no_url(path, "path")
    mode = _mode_of(path)
    if not os.path.basename(path) or (mode is not None and not stat.S_ISREG(mode)):
        with open(path, "wb") as file:
            yield file
        return
    if mode is not None and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)

    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".metricore-{os.urandom(8).hex()}.tmp")
    try:
        unnamed = system.open_unnamed(os.path.dirname(target))
        with unnamed or open(draft, "xb") as file:
            if mode is not None:
                os.chmod(file.fileno() if unnamed else draft, stat.S_IMODE(mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
            if unnamed:
                system.give_name(file.fileno(), draft)
        system.replace_file(draft, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        if not isinstance(error, OSError) or not error.errno:
            raise
        if error.filename in (None, draft) or error.filename2 == draft:
            raise OSError(error.errno, error.strerror, path) from None  # Name the user's path.
        raise


def _mode_of(path: str) -> int | None:
    try:
        return os.stat(path).st_mode
    except FileNotFoundError:
        return None
