"""The one list of named metrics, and how a name or a function is looked up in it."""

from __future__ import annotations

import functools
import importlib
import inspect
import itertools
import re
import reprlib
from typing import Any, NoReturn

from metricore._core.errors import raise_bad_parameter, require_no_url
from metricore._core.keywords import keyword
from metricore._core.suggestions import nearest
from metricore._core.table import Table
from metricore._metrics.declaration import DECLARATIONS, Declaration
from metricore._metrics.identity import is_sklearns
from metricore._metrics.name_options import split_options
from metricore._metrics.spec import MetricSpec

#: The headings of the manual, and the modules that declare their metrics.
FAMILIES = {
    "Thresholds": ["thresholds"],
    "Labels": ["classification", "classification.cells"],
    "Probabilities": ["probability"],
    "Training losses": ["losses.margins", "losses.logits", "losses.probabilities"],
    "Regression": ["regression", "regression.means"],
    "Amounts and times": ["concordance"],
    "Ranking": ["ranking.graded", "ranking.binary", "ranking.incomplete", "ranking.group_auc"],
    "Clustering": ["clustering"],
}
for _module in itertools.chain(*FAMILIES.values()):
    importlib.import_module(f"{__package__}.{_module}")

SPECS = tuple(
    MetricSpec(declaration)
    for declaration in sorted(DECLARATIONS, key=lambda d: ([*FAMILIES].index(d.family), d.name))
)
_SPELLINGS = [(n, s) for s in SPECS for n in (s.declaration.name, *s.declaration.aliases)]
_PLAIN = {name: spec for name, spec in _SPELLINGS if not spec.declaration.needs_cutoff}
_WITH_CUTOFF = {name: spec for name, spec in _SPELLINGS if spec.declaration.cutoff}
_TREC_STEMS = {
    s.declaration.trec_prefix: s.declaration.name for s in SPECS if s.declaration.trec_prefix
}
_OF_FUNCTION = {
    s.declaration.function: s for s in SPECS if s.declaration.function and not s.options
}
# scikit-learn has only the functions that the package exports, and under the same names.
_OF_SKLEARN = {function.__name__: spec for function, spec in _OF_FUNCTION.items()}

_COUNT = re.compile(r"[0-9]{1,18}")
_SHARE = re.compile(r"([0-9]{0,18}\.)?[0-9]{1,18}(e-[0-9]{1,2})?")


def list_metrics() -> Table:
    """List every named metric, with its direction, range, input and formula.

    Returns
    -------
    Table
        A row for each metric, with the columns ``name``, ``aliases``, ``family``, ``better``,
        ``low``, ``high``, ``target``, ``input``, ``state`` and ``formula``. A name that ends in
        "@k" needs a number there, and one that ends in "[@k]" may have one. `Metric` explains
        ``target``, ``input`` and ``state``, and the manual's page of named metrics explains the
        symbols of the formulas.

    Examples
    --------
    >>> import metricore as mc
    >>> {row["name"]: row["formula"] for row in mc.list_metrics().to_dicts()}["precision"]
    'tp / (tp + fp)'
    """
    rows = [
        {
            "name": declared.name + _cutoff_in_words(declared),
            "aliases": ", ".join(declared.aliases),
            "family": declared.family,
            "better": {True: "higher", False: "lower", None: "neither"}[declared.higher_is_better],
            "low": float(declared.range[0]),
            "high": float(declared.range[1]),
            "target": declared.target,
            "input": declared.input,
            "state": spec.need.statistic.kind,
            "formula": declared.formula,
        }
        for spec in SPECS
        for declared in [spec.declaration]
    ]
    return Table({column: [row[column] for row in rows] for column in rows[0]})


def _cutoff_in_words(declared: Declaration) -> str:
    return "@k" if declared.needs_cutoff else "[@k]" if declared.cutoff else ""


def look_up(name: str) -> MetricSpec:
    """By a name or an alias, in any letter case. The number of "ndcg@10" is among its options."""
    if not isinstance(name, str):
        raise_bad_parameter("name", name, "the name of a metric, such as 'roc_auc'")
    return _PLAIN.get(name) or _look_up_spelling(name)


@functools.lru_cache(maxsize=256)
def _look_up_spelling(name: str) -> MetricSpec:
    text = name.lower()
    if text in _PLAIN:
        return _PLAIN[text]
    stem, _, number = text.partition("@")
    if (prefix := text.rstrip("0123456789")) in _TREC_STEMS:
        stem, number = _TREC_STEMS[prefix], text[len(prefix) :]
    if (spec := _WITH_CUTOFF.get(stem)) is None:
        _raise_unknown(name)
    declared = spec.declaration
    assert declared.cutoff is not None
    if (cutoff := _cutoff_in(number, declared)) is not None:
        return spec.with_options(**{declared.cutoff: cutoff})
    wanted, example = (
        ("a number from 0 to 1", 0.1)
        if declared.cutoff_is_share
        else ("a whole number of at least 1", 10)
    )
    raise ValueError(f"{reprlib.repr(name)} needs {wanted} after '@', as in '{stem}@{example}'.")


def _cutoff_in(text: str, declared: Declaration) -> float | None:
    if declared.cutoff_is_share:
        return float(text) if _SHARE.fullmatch(text) and float(text) <= 1 else None
    return (int(text) or None) if _COUNT.fullmatch(text) else None


def name_of_function(function: Any, options: dict[str, Any]) -> str | None:
    """For a function of ours or of scikit-learn's. A cutoff moves from ``options`` to the name."""
    if not inspect.isfunction(function):
        return None
    spec = (
        _OF_SKLEARN.get(function.__name__) if is_sklearns(function) else _OF_FUNCTION.get(function)
    )
    if spec is None:
        return None
    declared = spec.declaration
    if declared.needs_cutoff or options.get(declared.cutoff or "") is not None:
        return f"{declared.name}@{options.pop(declared.cutoff or '', '')}"
    return declared.name


def identity(name: str) -> object:
    """Equal for all spellings of one metric with the same options."""
    stem, options = split_options(name)
    spec = look_up(stem)
    return spec.declaration.name, spec.with_options(**options).all_options


def _raise_unknown(name: str) -> NoReturn:
    require_no_url(name, "A metric's name", "The data comes first, and then the metrics.")
    stem, at, number = name.lower().partition("@")
    if stem.startswith("neg_") and stem[4:] in _PLAIN:
        advice = f"Use {stem[4:]!r}: a metric knows its direction, and is never negated."
    elif at and stem in _PLAIN:
        advice = f"{stem!r} takes no cutoff."
    else:
        with_cutoff = (
            f"{listed}@{_cutoff_in(number, own) or (0.1 if own.cutoff_is_share else 10)}"
            for listed, spec in _WITH_CUTOFF.items()
            for own in [spec.declaration]
        )
        advice = nearest(
            name, [*_PLAIN, *with_cutoff], f"{keyword('mc.list_metrics()')} has them all."
        )
    raise ValueError(f"There is no metric named {reprlib.repr(name)}. {advice}")
