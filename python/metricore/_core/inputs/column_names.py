"""What the names of a model's columns, such as "p_cat" and "p_dog", say about their classes."""

from __future__ import annotations

import functools
import itertools
import re
import reprlib
from collections.abc import Iterator, Sequence
from typing import Any

from metricore._core.inputs.cells import plain_text
from metricore._core.inputs.containers import column_names
from metricore._core.keywords import keyword

_ANSWERS = {
    **dict.fromkeys(("true", "yes", "y", "t", "pos", "positive"), 1),
    **dict.fromkeys(("false", "no", "n", "f", "neg", "negative"), 0),
}
_NUMBER = re.compile(r"-?\d{1,20}(?=(?:\.0)?$)")
_MOST_COMPARED = 100
_SCORES = {"p", "pr", "prob", "probs", "proba", "probability", "score", "logit", "pred", "is"}


def names_of(matrix: Any) -> tuple[Any, ...]:
    """The names of a table's columns. An array has none."""
    return tuple(column_names(matrix) or ())


def classes_in_names(names: Sequence[Any], present: Sequence[Any]) -> tuple[Any, ...]:
    """The class of each column, or nothing if the names are not those of classes.

    A column may be named after a class that is not ``present``. Names that fit only some of the
    classes are rejected, unless they merely count the columns, as "p1", "p2" and "p3" may.
    """
    if not names or not present:
        return ()
    texts, most = [plain_text(str(name)) for name in names], 0
    spelled, candidates = {*map(str, present)}, [*_stems(texts)]
    candidates.sort(key=lambda stems: -len(spelled.intersection(stems)))
    for stems in (*candidates, _by_likeness(texts, present)):
        found = _classes_named(stems, present)
        matches = len({*found} & {*present})
        if matches == len(present) and None not in found and len({*found}) == len(texts):
            return tuple(found)
        most = max(most, matches)
    numbers = _numbers_in(texts)
    if numbers != sorted(numbers) or (most and not numbers):
        raise ValueError(
            f"The columns {reprlib.repr(list(names))} seem to be named after classes, and those of "
            f"y_true are {reprlib.repr(list(present))}. "
            f"List the class of each column in {keyword('labels')}."
        )
    return ()


def class_in_name(name: Any, classes: Sequence[Any]) -> Any:
    """The class that a name such as "p_bad" or "badScore_v2" mentions. "p1" may be just a model."""
    place = _place_of_class_in(str(name), tuple(classes))
    return None if place is None else classes[place]


@functools.lru_cache(maxsize=1 << 14)  # Each model of a table asks about the names of all.
def _place_of_class_in(name: str, classes: tuple[Any, ...]) -> int | None:
    words = _loose(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).split()
    text = f" {' '.join(words)} "
    found = {
        classes.index(label)
        for label in classes
        for own in ([_loose(label)] if isinstance(label, str) else _words_for(label))
        if len(own) > 1 and f" {own} " in text and not re.search(f" no[nt] {re.escape(own)} ", text)
        if text == f" {own} " or _SCORES.intersection(words)
    }
    return found.pop() if len(found) == 1 else None


def places_by_name(names: Sequence[Any], wanted: Sequence[Any]) -> list[int]:
    """The position in ``names`` of each ``wanted`` column: "y_cat" matches "p_cat".

    If the names do not correspond, the columns are matched by position.
    """
    places, is_misplaced = [*range(len(names))], False
    if not len(names) == len(wanted) > 1 or places in ([*names], [*wanted]):
        return places  # pandas numbers columns that have no names.
    texts, others = ([_loose(str(name)) for name in own] for own in (names, wanted))
    for stems, wanted_stems in itertools.product(_stems(texts), _stems(others)):
        place_of = {stem: at for at, stem in enumerate(stems)}
        if len(place_of) == len(texts) and place_of.keys() == {*wanted_stems}:
            return [place_of[stem] for stem in wanted_stems]
        words = (
            (at, stem) for at, stem in enumerate(wanted_stems) if re.search(r"[^\W\d]{2}", stem)
        )
        is_misplaced |= any(place_of.get(stem, at) != at for at, stem in words)
    if is_misplaced:
        raise ValueError(
            f"y_true has the columns {reprlib.repr(list(wanted))} and y_pred "
            f"{reprlib.repr(list(names))}, which agree in part, and in another order. "
            "Name them alike."
        )
    return places


def _words_for(number: Any) -> list[str]:
    return [word for word, meaning in _ANSWERS.items() if meaning == number]


def _stems(texts: list[str]) -> Iterator[list[str]]:
    """Yields the names with ever more of their common prefix and suffix cut: "p_cat", "cat"."""
    start = _shared_start(texts)
    end = _shared_start([text[len(start) :][::-1] for text in texts])[::-1]
    heads = [cut for cut in _breaks(start) if cut < len(start)] + [len(start)]
    tails = [len(end) - cut for cut in reversed(_breaks(end)) if cut] + [len(end)]
    for head, tail in itertools.product(heads, tails):
        yield [text[head : len(text) - tail] for text in texts]


def _shared_start(texts: list[str]) -> str:
    pairs = zip(min(texts), max(texts), strict=False)
    return "".join(a for a, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def _breaks(affix: str) -> list[int]:
    """Where an affix may be cut: at its ends, and between words or numbers, as in "prob|Cat"."""
    pieces = re.finditer(r"[^\W\d_][^\W\d_A-Z]*|\d+|.", affix)
    return [0, *(piece.end() for piece in pieces)][-20:] if affix else [0]


def _by_likeness(texts: list[str], present: Sequence[Any]) -> list[str]:
    """For each name, the one class that it shares a word with: "cat" for "cat_score".

    Looser matches count too: "setosa" for "Iris-setosa", "malignant" for "M", "true" for "yes".
    """
    if not isinstance(present[0], str) or not 1 < len(present) <= len(texts) <= _MOST_COMPARED:
        return [""] * len(texts)
    names, labels = (_own_words([*map(_loose, own)]) for own in (texts, present))

    def are_alike(name: set[str], label: set[str]) -> bool:
        meanings = {_ANSWERS[word] for word in name & _ANSWERS.keys()}
        is_initial = any(word[0] in label for word in name if len(word) > 2 and word not in _SCORES)
        is_same_answer = any(_ANSWERS.get(word) in meanings for word in label)
        return bool(name & label - _SCORES) or is_initial or is_same_answer

    found = (
        [c for c, own in zip(present, labels, strict=True) if are_alike(name, own)]
        for name in names
    )
    stems = [own[0] if len(own) == 1 else "" for own in found]
    return stems if any(len(stem) > 1 for stem in stems) or all(stems) else [""] * len(texts)


def _own_words(texts: list[str]) -> list[set[str]]:
    words = [{*text.split()} for text in texts]
    shared = set.intersection(*words)
    return [own - shared for own in words]


def _classes_named(stems: list[str], present: Sequence[Any]) -> list[Any]:
    """The class that each stem names, or None if it cannot be a class of ``present``'s type."""
    if isinstance(present[0], int | float):
        numbers = (_NUMBER.match(stem.lower()) for stem in stems)
        pairs = zip(stems, numbers, strict=True)
        return [int(number[0]) if number else _ANSWERS.get(stem.lower()) for stem, number in pairs]
    exact = {str(label): label for label in present}
    loose = {_loose(text): label for text, label in exact.items() if text not in stems}
    found = [exact.get(stem, loose.get(_loose(stem))) for stem in stems]
    if not isinstance(present[0], str):
        return found
    absent = map(_loose, stems) if loose else stems  # Spelled as the others are.
    return [label or stem or None for label, stem in zip(found, absent, strict=True)]


def _numbers_in(texts: list[str]) -> list[int]:
    """The numbers in names that differ in nothing else, such as "p1" and "p2". Otherwise empty."""
    for stems in _stems(texts):
        if all(stem.isdecimal() and len(stem) < 20 for stem in stems):
            return [*map(int, stems)]
    return []


def _loose(text: str) -> str:
    """Lower-case words with single spaces: tools change case, and put "_" or "." for a space."""
    return " ".join(re.findall(r"[^\W_]+|[-+<>=](?!\w)|(?<!\w)[-+<>=]", text.casefold()))
