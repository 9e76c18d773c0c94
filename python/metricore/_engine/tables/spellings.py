"""Text labels that may be one class in two spellings, or that are not of one vocabulary."""

from __future__ import annotations

import contextlib
import decimal
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from metricore._core.inputs import Coded
from metricore._core.inputs.cells import plain_text, plain_value, with_plain_values, with_values
from metricore._core.keywords import keyword


def spelled_as_listed(column: Coded, labels: Sequence[Any], named: Sequence[Any]) -> Coded:
    """With plain values, but in the user's own spelling of the classes that a call has ``named``.

    Those in the table's ``labels`` also stand for their other spellings.
    """
    as_named, alike = _by_key(plain_value, named), _by_key(_spelling, labels)
    kept = set(named)

    def spelled(value: Any) -> Any:
        if not isinstance(value, str):
            return plain_value(value)
        plain = value if value in kept else plain_text(value)
        return (
            plain if plain in kept else as_named.get(plain) or alike.get(_spelling(plain)) or plain
        )

    plain = with_values(column, spelled) if kept else with_plain_values(column)
    # Beside a decimal that stays, one that has become a float may fall on its wrong side.
    return column if decimal.Decimal in map(type, plain.values) else plain


def require_one_vocabulary(true: Sequence[Any], predicted: Sequence[Any]) -> None:
    """Otherwise rows count as wrong, or as classes of their own, for how they were typed."""
    first: dict[Any, str] = {}
    for label in dict.fromkeys(label for label in [*true, *predicted] if isinstance(label, str)):
        if (other := first.setdefault(_spelling(label), label)) != label:
            raise ValueError(
                f"The labels {reprlib.repr(other)} and {reprlib.repr(label)} may be one class or "
                f"two. Set {keyword('labels')} for the whole table to its classes, "
                "with one spelling or both."
            )
    are_texts = bool(predicted) and isinstance(true[0], str) and isinstance(predicted[0], str)
    if not (are_texts and {*true}.isdisjoint(predicted)):
        return
    if min(len(true), len(predicted)) > 1 or _are_numbers(true) != _are_numbers(predicted):
        raise ValueError(
            f"y_true has {reprlib.repr(true)} and y_pred {reprlib.repr(predicted)}, so no row can "
            "be right. Use the same labels in both or, if that is so, list them all in labels."
        )


def _by_key(key: Callable[[Any], Any], labels: Sequence[Any]) -> dict[Any, Any]:
    """None where several have one key."""
    found: dict[Any, Any] = {}
    for label in dict.fromkeys(labels):
        found[key(label)] = None if key(label) in found else label
    return found


def _spelling(label: Any) -> Any:
    """The same for "Cat", "cat" and "cat.", and for "01", "1" and "1.0"."""
    if not isinstance(label, str):
        return label
    text = " ".join(unicodedata.normalize("NFKC", plain_text(label)).casefold().split())
    text = text.rstrip(".,;") or text
    with contextlib.suppress(ValueError):
        return int(text.removesuffix(".0")) if "_" not in text else text
    return text


def _are_numbers(labels: Iterable[str]) -> bool:
    return all(isinstance(_spelling(label), int) for label in labels)
