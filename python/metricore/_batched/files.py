"""`evaluate` on files that are read a batch at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metricore._named.request import Request

if TYPE_CHECKING:
    from metricore._files.source import Kind, Source


def column_kinds(source: Source, request: Request) -> dict[str, Kind]:
    """The columns that are needed, and what the text of each is read as."""
    members = request.members
    has_classes = any(member.target == "classes" for member in members)
    has_labels = request.threshold is None and all(
        member.input in ("labels", "clusters") for member in members
    )
    by_role: dict[str, Kind] = {
        "y_true": "label" if has_classes else "number",
        "y_pred": "label" if has_labels else "number",
        "by": "key",
        "sample_weight": "number",
    }
    kinds: dict[str, Kind] = {}
    for role, names in request.roles.items():
        for name in names:
            source.resolve(name, role)
            kinds.setdefault(name, by_role.get(role, "id"))
    return kinds
