"""The order in time of periods that are only names, such as "Q4 2024" or "Dec-24"."""

from __future__ import annotations

import contextlib
import datetime
import re
from typing import Any

_YEAR = re.compile(r"(?<![0-9])(?:19|20)[0-9]{2}(?![0-9])")
_MONTH_AND_YEAR = re.compile(r"(?:[1-9]|1[0-2])\.(?:19|20)[0-9]{2}")

# A month's name is cut to three letters first, and any mark between the parts is a space.
_MONTH_NAME = re.compile(r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*")
_FORMS = (
    "%b",
    "%b %Y",
    "%b %y",
    "%Y %b",
    "%d %b %Y",
    "%d %b %y",
    "%b %d %Y",
    "%d %m %Y",
    "%m %d %Y",
)


def order_keys(periods: list[Any], name: str) -> list[Any]:
    """A sort key for each period. ``name`` is the subject of error messages."""
    texts = [*map(str, periods)]
    # A file's 12.2024 is read as a number.
    if not all(isinstance(p, str) or _MONTH_AND_YEAR.fullmatch(str(p)) for p in periods):
        return periods
    if dates := _as_dates(texts, name):
        return dates
    years = [_YEAR.findall(text) for text in texts]
    has_years = all(len(found) == 1 for found in years)
    return [(y if has_years else [], _with_numbers(t)) for y, t in zip(years, texts, strict=True)]


def _as_dates(texts: list[str], name: str) -> list[datetime.datetime]:
    """Empty unless all of them spell days or months in one way."""
    plain = [re.sub(r"[-/., ]+", " ", _MONTH_NAME.sub(r"\1", text)).strip() for text in texts]
    readings = []
    for form in _FORMS:
        with contextlib.suppress(ValueError):
            readings.append([datetime.datetime.strptime(text, form) for text in plain])
    if len({tuple(sorted(range(len(texts)), key=dates.__getitem__)) for dates in readings}) > 1:
        raise ValueError(
            f"{name} has text such as {texts[0]!r}, whose order depends on whether the day or the "
            "month comes first. Pass dates, or ISO text such as 2025-03-04."
        )
    return readings[0] if readings else []


def _with_numbers(text: str) -> Any:
    """Puts "week 9" before "week 10"."""
    parts = re.split(r"([0-9]{1,18})", text)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], text
