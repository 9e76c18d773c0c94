"""Help for a name that is almost right."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from metricore._core.errors import InvalidParameterError
from metricore._core.keywords import keyword

# No name is this long, and comparing takes quadratic time.
_LONGEST_COMPARED = 100


def nearest(name: object, known: Iterable[object], otherwise: str) -> str:
    """A sentence that offers up to three of ``known``, or ``otherwise`` if none is near."""
    by_text = {str(candidate).lower()[:_LONGEST_COMPARED]: candidate for candidate in known}
    import difflib

    wanted = str(name).lower()[:_LONGEST_COMPARED]
    matches = difflib.get_close_matches(wanted, by_text)
    if not matches:
        matches = [text for text in by_text if wanted in text or text in wanted][:3]
    if not matches:
        return otherwise
    return f"Did you mean {' or '.join(repr(by_text[text]) for text in matches)}?"


def require_among(argument: str, given: Collection[Any], role: str, known: Collection[Any]) -> None:
    """For an argument with a value for each of some models or columns."""
    for name in given:
        if name not in known:
            advice = nearest(name, known, f"It has {', '.join(map(repr, known)) or 'none'}.")
            raise InvalidParameterError(
                f"{keyword(argument)} names {name!r}, which is not in {keyword(role)}. {advice}"
            )
