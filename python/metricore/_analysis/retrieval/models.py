"""Several recommenders in one argument, where a plain dict would stand for users."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from metricore._core.errors import raise_bad_parameter


class Models:
    """Several models by name, in place of one model's lists, scores or embeddings.

    A plain dict always goes by user. With ``compare=True``, the first model is the baseline.

    Parameters
    ----------
    models : dict, optional
        From names to what one model would be passed as.
    **named
        The same as keywords.

    Examples
    --------
    >>> shown = mc.ranking.Models(old=[[3, 7], [5, 9]], new=[[7, 3], [5, 9]])
    >>> mc.ranking.evaluate_top_k([[7], [2, 5]], shown, "mrr")
    model  metric  value  rows
      old     mrr   0.75     4
      new     mrr      1     4
    """

    def __init__(self, models: Mapping[str, Any] = {}, /, **named: Any) -> None:
        if not isinstance(models, Mapping):
            raise_bad_parameter("models", type(models), "a dict by name, or keywords")
        self._by_name = {**models, **named}
        if not self._by_name or not all(isinstance(name, str) and name for name in self._by_name):
            raise_bad_parameter("models", [*self._by_name], "one name or more, each a string")

    def __repr__(self) -> str:
        return f"<Models {', '.join(map(repr, self._by_name))}>"


def by_model(given: Any, role: str) -> dict[str, Any]:
    """A model that comes alone has the name ""."""
    if isinstance(given, Models):
        return given._by_name
    for key, entry in given.items() if isinstance(given, Mapping) else ():
        if _has_rows(entry):
            raise ValueError(
                f"{role} is a dict, which has one flat row for each key, but {role}[{key!r}] is "
                f"nested. For several models, pass mc.ranking.Models({role})."
            )
        break
    return {"": given}


def argument_of(role: str, model: str) -> str:
    """What errors call one model's input."""
    return f"{role}[{model!r}]" if model else role


def _has_rows(entry: Any) -> bool:
    if isinstance(entry, Mapping) or len(getattr(entry, "shape", ())) > 1:
        return True
    first = next(iter(entry), None) if isinstance(entry, Collection) else None
    return isinstance(first, list | tuple) or len(getattr(first, "shape", ())) > 0
