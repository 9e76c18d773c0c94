"""The arguments of `monitor`, checked, and matched with the data and the baseline."""

from __future__ import annotations

import math
import numbers
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from metricore._errors import check_real, refuse_parameter
from metricore._inputs.roles import as_python
from metricore._monitoring.baseline import Baseline, fit_baseline
from metricore._monitoring.bins import NumericBins
from metricore._monitoring.data import Data, as_names
from metricore._monitoring.profile import Profile

if TYPE_CHECKING:
    from metricore._files.source import Kind

Task = Literal["classification", "regression"]

# The columns that stand beside the period in the result's tables.
_RESULT_COLUMNS = (
    *("variable", "metric", "value", "rows", "flag", "bin", "share", "baseline_share", "psi"),
    *("threshold", "tp", "fp", "fn", "tn", "precision", "recall", "accuracy"),
    *("positives", "rate", "lift", "gain", "ks"),
)


@dataclass(frozen=True)
class Options:
    period: str | None
    task: Task | None
    threshold: float | None
    pos_label: Any
    higher_is_safer: bool
    lift_bins: int
    psi_limits: tuple[float, float]
    floor: float


def check_limits(limits: Any) -> tuple[float, float]:
    try:
        warning, alert = limits
    except (TypeError, ValueError):
        refuse_parameter("psi_limits", limits, "two numbers, such as (0.1, 0.25)")
    warning = check_real("The first of psi_limits", warning, 0, math.inf, "(]")
    return warning, check_real("The second of psi_limits", alert, warning, math.inf)


def check_threshold(threshold: Any) -> float | None:
    if threshold is None:
        return None
    number = check_real("threshold", threshold, -math.inf, math.inf, "()")
    return int(as_python(threshold)) if isinstance(threshold, numbers.Integral) else number


class Columns:
    """Which column has which role."""

    def __init__(
        self,
        data: Data,
        baseline: Any,
        by: Any,
        y_pred: Any,
        y_true: Any,
        variables: Any,
        flags: Any,
    ) -> None:
        self.models = as_names(y_pred, "y_pred")
        self.flags = as_names(flags, "flags")
        named = [] if variables is None else as_names(variables, "variables")
        if not self.models:
            raise ValueError("y_pred is empty. Pass the name of the score's column.")
        roles = {"by": [by], "y_pred": self.models, "flags": self.flags, "variables": named}
        roles["y_true"] = [] if y_true is None else [y_true]
        spelled = {
            role: [data.resolve(name, role) for name in names] for role, names in roles.items()
        }
        self._require_apart(spelled)
        if by in _RESULT_COLUMNS:
            raise ValueError(f"by is {by!r}, which is a column of the result too. Rename it.")
        self.by: str = by
        self.y_true: str | None = y_true

        unwatched = [by, *roles["y_true"], *self.flags]
        self.baseline, origin = _as_baseline(
            baseline, [*self.models, *named], variables is None, unwatched
        )
        #: The files that were read, if any.
        self.origins = {"data": data.origin, "baseline": origin}
        in_data = {data.resolve(name, ""): name for name in self.baseline.columns if name in data}
        self.notes = list(self.baseline.notes)
        if variables is None:
            taken = {name for names in spelled.values() for name in names}
            named = [name for spelling, name in in_data.items() if spelling not in taken]
            if absent := [
                n for n in self.baseline.columns if n not in (*in_data.values(), *unwatched)
            ]:
                raise ValueError(
                    f"The baseline has {_listed(absent)}, which data lacks. "
                    "Name the columns to watch in variables."
                )
            if new := [n for n in data.names if n and n not in in_data and n not in taken]:
                self.notes.append(f"Not watched, since the baseline lacks them: {_listed(new)}.")
        scores = spelled["y_pred"]
        self.variables = [name for name in named if data.resolve(name, "") not in scores]

        #: The scores' and then the variables'.
        self.profiles: dict[str, Profile] = {}
        for name in (*self.models, *self.variables):
            if (known := in_data.get(data.resolve(name, ""))) is None:
                raise ValueError(
                    f"The baseline has no column {name!r}, only {_listed(self.baseline.columns)}. "
                    "Fit it with that name in columns."
                )
            self.profiles[name] = self.baseline.profiles[known]
        for name in self.models:
            if not isinstance(self.profiles[name].bins, NumericBins):
                raise ValueError(
                    f"y_pred is {name!r}, which has no numbers in the baseline. Pass a score."
                )

    def kinds(self, period: str | None) -> dict[str, Kind]:
        """How a text file's cells are to be read."""
        kinds: dict[str, Kind] = {}
        for name, profile in self.profiles.items():
            is_flag = name not in self.models and profile.may_be_flag  # Written as true and false.
            kinds[name] = "label" if is_flag else "number" if profile.summary else "text"
        kinds |= dict.fromkeys([*self.flags, *filter(None, [self.y_true])], "label")
        return kinds | {self.by: "month" if period == "month" else "date" if period else "key"}

    @staticmethod
    def _require_apart(spelled: dict[str, list[str]]) -> None:
        for role in ("by", "y_true"):
            for other, names in spelled.items():
                if other != role and (shared := set(spelled[role]) & set(names)):
                    raise ValueError(f"{shared.pop()!r} is in {role} and in {other}. Pass it once.")


def _as_baseline(
    given: Any, named: list[str], takes_others: bool, unwanted: list[str]
) -> tuple[Baseline, str | None]:
    if isinstance(given, Baseline):
        return given, None
    if isinstance(given, str | os.PathLike) and os.fsdecode(given).lower().endswith(".json"):
        return Baseline.load(given), os.path.basename(os.fsdecode(given))
    try:
        data = Data(given)
    except TypeError:
        refuse_parameter("baseline", type(given), "a Baseline, the path of one, or a table")
    return fit_baseline(data, named, takes_others, unwanted=unwanted), data.origin


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
