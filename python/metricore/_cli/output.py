"""Where a result goes. Nothing is written until all of it is known to be good."""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from metricore._cli.conditions import Condition
from metricore._core import system
from metricore._core.errors import require_no_url
from metricore._core.output.atomic import write_text
from metricore._core.output.text import printable
from metricore._core.table import Table
from metricore._sources.redaction import redacted

if TYPE_CHECKING:
    from metricore._sources.files.stores import File

#: The path of a file, or the copy of what came through a pipe.
Input: TypeAlias = "str | File"

_SUFFIXES = {".html": "html", ".htm": "html", ".json": "json", ".csv": "csv"}


def say(text: str) -> None:
    """One line on the standard error."""
    print(f"metricore: {printable(redacted(' '.join(text.splitlines())))}", file=sys.stderr)


def check_destination(path: str, inputs: Iterable[Input]) -> None:
    """Before the work, which may be long."""
    require_no_url(path, "--output")
    path = os.path.expanduser(path)
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise FileNotFoundError(errno.ENOENT, "--output is in a folder that does not exist", folder)
    if os.path.isfile(path) and _is_input(path, inputs):
        raise ValueError(f"--output is {path!r}, which is also an input. Choose another name.")


def _is_input(path: str, inputs: Iterable[Input]) -> bool:
    """Under any name, or behind the standard input."""
    status = os.stat(path)
    with contextlib.suppress(AttributeError, OSError, ValueError):  # It may be closed, or no file.
        if os.path.samestat(status, os.fstat(sys.stdin.fileno())):
            return True
    for given in inputs:
        if not isinstance(given, str):
            if given.size == status.st_size and _has_same_bytes(path, given):
                return True
        elif os.path.isfile(own := os.path.expanduser(given)) and os.path.samefile(path, own):
            return True
    return False


def _has_same_bytes(path: str, copy: File) -> bool:
    """Only they tell where the content of a pipe came from."""
    with open(path, "rb") as file, copy.open() as stream:
        return all(part == stream.read(len(part)) for part in iter(lambda: file.read(1 << 20), b""))


@dataclasses.dataclass(frozen=True)
class Output:
    format: str
    path: str | None
    conditions: tuple[Condition, ...]
    title: str | None

    @classmethod
    def take(cls, options: dict[str, Any]) -> Output:
        """Takes the options of `reporting` out of the others."""
        form, path = options.pop("format") or "table", options.pop("output")
        conditions, title = options.pop("fail_if", ()), options.pop("title")
        return cls(form, None if path == "-" else path, conditions, title)

    @property
    def is_page(self) -> bool:
        return self._file_format() == "html"

    def check(self, inputs: Iterable[Input]) -> None:
        if self.title is not None and not self.is_page:
            raise ValueError("--title is for a page. Add --output with a .html file.")
        if self.path is None:
            return
        if self._file_format() == "table":
            raise ValueError(f"--output is {self.path!r}. End it with .html, .json or .csv.")
        check_destination(self.path, inputs)

    def deliver(self, table: Table, show: Callable[[Any], None] = Table.show) -> int:
        """The exit status."""
        failures = [failure for each in self.conditions if (failure := each.failure(table))]
        if self.path is not None:
            self._write(table, self.path)
        # A reader that has seen enough, such as head, must not hide a failure.
        with contextlib.suppress(*([BrokenPipeError] if failures else [])):
            self._print(table, show)
        for failure in failures:
            say(f"failed: {failure}")
        return 1 if failures else 0

    def _file_format(self) -> str:
        return _SUFFIXES.get(os.path.splitext(self.path or "")[1].lower(), self.format)

    def _write(self, table: Table, path: str) -> None:
        if self.is_page:
            table.to_html(path, title=self.title)
        else:
            write_text(path, _serialized(table, self._file_format()))

    def _print(self, table: Table, show: Callable[[Any], None]) -> None:
        try:
            if self.format == "table":
                show(table)
            else:
                text = _serialized(table, self.format)
                sys.stdout.buffer.write(text.encode("utf-8", "backslashreplace"))
            sys.stdout.flush()
        except (OSError, SystemExit) as error:  # Rich exits with status 1 on a broken pipe.
            # Python flushes once more as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, OSError) and not system.is_broken_pipe(error):
                raise
            raise BrokenPipeError from None
        for note in table.notes if self.format == "csv" else ():
            say(f"note: {note}")


def _serialized(table: Table, form: str) -> str:
    return table.to_json() + "\n" if form == "json" else table.to_csv()
