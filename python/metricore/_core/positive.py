"""Which of two classes is the positive one: the one rule of all named metrics.

It needs only the classes, so a call, a table, a model and a state that has seen some batches can
all ask it, and all get the same answer.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, NoReturn, TypeAlias

from metricore._core.errors import raise_bad_parameter
from metricore._core.keywords import keyword
from metricore._core.labels import as_pos_label

#: "one" is the class 1, whatever the other is. "higher" is the higher class. "evident" is 1, but
#: only among 0 and 1 or -1 and 1.
Default: TypeAlias = Literal["one", "higher", "evident"]


class Positive(NamedTuple):
    """``default`` applies where ``pos_label`` is None."""

    pos_label: Any = None
    default: Default | None = "higher"

    def among(self, classes: Sequence[Any]) -> Any:
        """Of one or two classes. Where there is one, the positive class may be another."""
        if self.pos_label is not None:
            if isinstance(self.pos_label, str) != isinstance(classes[0], str):
                raise_bad_parameter("pos_label", self.pos_label, f"a class like {classes[0]!r}")
        elif self.default == "higher":
            return max(classes) if len({*classes}) == 2 else 1
        elif self.default == "evident" and not is_evident(classes):
            raise_for_classes(classes, "pos_label does not say which is positive")
        positive = 1 if self.pos_label is None else self.pos_label
        if len({*classes}) == 2 and positive not in classes:
            raise_for_classes(classes, f"pos_label is {positive!r}, which is not among them")
        return positive

    def column_among(self, classes: Sequence[Any]) -> int:
        """Where a model has a column for each of two classes, the place of the positive one."""
        if self.pos_label is None:
            return classes.index(1 if self.default == "one" and 1 in classes else max(classes))
        if self.pos_label not in classes:
            raise_bad_parameter("pos_label", self.pos_label, f"one of {sorted(classes)}")
        return classes.index(self.pos_label)


def is_evident(classes: Iterable[Any]) -> bool:
    present = {*classes}
    return present <= {0, 1} or present <= {-1, 1}


def sorts_first(positive: Any, classes: Iterable[Any]) -> bool:
    """Whether the positive class is the lower of two. The other may not have come yet."""
    others = [label for label in classes if label != positive]
    return bool(positive < others[0]) if others else positive in (0, -1)


def require_agreement(defaults: Mapping[Default | None, str], classes: Sequence[Any]) -> None:
    """``defaults`` names a metric for each. Of the classes 1 and 2, F1 takes 1 and AUC takes 2."""
    if "one" in defaults and "higher" in defaults and len(classes) == 2 and min(classes) == 1:
        raise ValueError(
            f"y_true has the classes {sorted(classes)}. By default {defaults['one']} takes "
            f"{min(classes)} as positive, and {defaults['higher']} takes {max(classes)}. "
            f"Set {keyword('pos_label')}."
        )


def raise_for_classes(classes: Iterable[Any], fault: str) -> NoReturn:
    distinct = list(dict.fromkeys(classes))
    raise ValueError(f"y_true has the classes {distinct}, and {fault}. Set it to one of them.")


def checked_pos_label(pos_label: Any) -> Any:
    return None if pos_label is None else as_pos_label(pos_label)
