"""Which options a named metric takes. Their values are left to its function."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from metricore._core.errors import InvalidParameterError, refuse_parameter
from metricore._core.suggestions import nearest
from metricore._named.entry import Entry

# These are data, which come with a call.
_NO_OPTIONS = ("sample_weight", "group", "group_sizes", "document", "y_pred", "contingency")

_MANY_VALUES = (("average", None), ("multioutput", "raw_values"), ("reduction", "none"))


def check_options(name: str, entry: Entry, options: Mapping[str, Any]) -> None:
    """``entry`` is what the catalogue has under ``name``, and ``options`` are the user's."""
    parameters = entry.parameters.values()
    known = [p.name for p in parameters if p.name not in _NO_OPTIONS]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    for option, value in options.items():
        if option in _NO_OPTIONS or not (takes_any or option in known):
            taken = [*dict.fromkeys([*known, *_shared_options(entry)])]
            advice = nearest(option, taken, f"It takes {', '.join(taken) or 'none'}.")
            raise InvalidParameterError(f"{name} has no option {option!r}. {advice}")
        if option == entry.cutoff and "@" in name:
            raise InvalidParameterError(f"{name} sets {option} already. Leave it out.")
        if (option, value if isinstance(value, str | None) else "") in _MANY_VALUES:
            refuse_parameter(option, value, "a value that makes the metric one number")
    for p in parameters:
        is_needed = p.default is p.empty and p.kind is p.KEYWORD_ONLY and p.name in known
        if is_needed and p.name not in entry.options and p.name not in options:
            raise InvalidParameterError(
                f"{name} needs an option. Pass mc.metric({name!r}, {p.name}=...)."
            )


def _shared_options(entry: Entry) -> tuple[str, ...]:
    """Those that are settled before the function is called."""
    if entry.input == "labels":
        return ("threshold",)
    return ("pos_label",) if entry.target == "classes" and entry.input != "clusters" else ()
