"""Keeps the credentials in URLs and in storage options out of messages."""

from __future__ import annotations

import contextlib
import os
import re
import urllib.parse
from collections.abc import Iterator, Mapping
from typing import NamedTuple

# People leave a slash or an @ in a password as it is. But host:8080/a@b has no password,
# unless it is in S3, whose buckets have no port.
_LOGIN = r"(?:(?:(?<=s3://)|(?<=s3a://))[^:/@?\s]*:(?!:)|[^:/@?\s]*:(?!:|\d+[/?]))"
_USER = rf"(?:{_LOGIN}[^@\s]*@(?:[^/=\s]*@)?|[^/?\s]*@)?"
# A lone ? is a wildcard, unless it is in a web address.
_QUERY = r"\?(?=[\w.%~&-]+=)"
_URL = re.compile(
    rf"(?P<scheme>(?:\w+::)*[a-z][a-z0-9+]+)://(?P<user>{_USER})(?P<host>[^/?]*)(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)
# pathlib turns :// into :/, and on Windows into :\.
_USER_IN_TEXT = re.compile(rf"(\w\w:[/\\]+){_USER}")
_QUERY_IN_TEXT = re.compile(rf"{_QUERY}\S*[^\s'\".,)]|(https?:[/\\][^\s?]*)\?\S*[^\s'\".,)]", re.I)
# A shorter secret is looked for only as a word of its own, or "1" would riddle a message.
_DISTINCT_LENGTH = 8
_REFUSALS = (PermissionError, NotImplementedError, ValueError)
# pyarrow and the clouds' own clients tell it only in words.
_DENIAL = re.compile(r"[ _]denied|forbidden|not authorized|status 403", re.IGNORECASE)


class StoreError(OSError):
    """A file system or a lake's library failed. The message is free of secrets."""


class StoreRefusal(StoreError):
    """The store is at work, but denies access to the path, or has no use for such a path."""


class Url(NamedTuple):
    scheme: str
    user: str  # With the password, if any.
    host: str
    path: str
    query: str

    @classmethod
    def parse(cls, text: str) -> Url | None:
        if (match := _URL.fullmatch(text)) is None:
            return None
        scheme = match["scheme"].lower()
        path, *query = re.split(r"\?" if "http" in scheme else _QUERY, match["rest"], maxsplit=1)
        return cls(scheme, match["user"].removesuffix("@"), match["host"], path, "".join(query))

    @property
    def is_chain(self) -> bool:
        """Whether it is one of fsspec's chains, such as zip://a.csv::s3://bucket/a.zip."""
        return "::" in self.scheme + self.host.partition("[")[0] + self.path

    @property
    def is_local(self) -> bool:
        return self.scheme == "file" and (self.host in ("", "localhost") or _has_drive(self.host))

    @property
    def local_path(self) -> str:
        """On Windows, file:///C:/a and file://C:/a are both C:/a."""
        path = urllib.parse.unquote(self.host * _has_drive(self.host) + self.path)
        return path[1:] if path.startswith("/") and _has_drive(path[1:]) else path

    @property
    def public(self) -> str:
        return redacted(f"{self.scheme}://{self.host}{self.path}")

    @property
    def secrets(self) -> list[str]:
        values = [pair.partition("=")[2] for pair in self.query.split("&")]
        return [self.user, *self.user.split(":", 1), self.query, *values]


def _has_drive(path: str) -> bool:
    return os.path.splitdrive(path)[0].endswith(":")


def redacted(text: str) -> str:
    """The text without the user, the password and the query of any URL in it."""
    return _QUERY_IN_TEXT.sub(r"\1", _USER_IN_TEXT.sub(r"\1", text))


def public_name(path: str) -> str:
    return url.public if (url := Url.parse(path)) else redacted(path)


@contextlib.contextmanager
def without_secrets(name: str, secrets: object, *passed: type[Exception]) -> Iterator[None]:
    """Turns the errors of another library, but for those ``passed``, into a `StoreError`.

    ``secrets`` is text, or lists and mappings whose values are.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, (StoreError, MemoryError, *passed)):
            raise
        cause = _masked(str(error) or type(error).__name__, secrets)
        is_refusal = isinstance(error, _REFUSALS) or _DENIAL.search(str(error))
        message = f"{name} cannot be read: {' '.join(cause.split())}"
        clean = StoreRefusal(message) if is_refusal else StoreError(message)
        try:
            raise clean from None
        finally:
            clean.__context__ = None  # "from None" only hides it, and error trackers look there.


def _masked(text: str, secrets: object) -> str:
    spellings = {
        spelling
        for secret in _texts(secrets)
        for plain in (secret, urllib.parse.unquote(secret))
        for spelling in (plain, urllib.parse.quote(plain), urllib.parse.quote(plain, safe=""))
    }
    text = redacted(text)
    for secret in sorted(spellings, key=len, reverse=True):
        edge = r"\w" if len(secret) < _DISTINCT_LENGTH else r"\0"
        text = re.sub(rf"(?<!{edge}){re.escape(secret)}(?!{edge})", "***", text)
    return text


def _texts(given: object) -> Iterator[str]:
    if isinstance(given, Mapping | list | tuple):
        for each in given.values() if isinstance(given, Mapping) else given:
            yield from _texts(each)
    elif given and isinstance(given, str):
        yield given
