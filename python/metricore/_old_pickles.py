"""Pickles of the first release name private modules that are gone. This finds what they meant."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

#: For each package or module of that release, the public module that has its public names.
_MODULES = {
    **dict.fromkeys(("_classification", "_dense_ranking", "_probability", "_regression"), ""),
    **dict.fromkeys(("_thresholds", "_named", "_streaming", "_evaluation", "_study"), ""),
    **dict.fromkeys(("_errors", "_files", "_inputs", "_runtime", "_sklearn", "_table"), ""),
    **{f"_{name}": f".{name}" for name in ("association", "detection", "losses", "monitoring")},
    **dict.fromkeys(("_ranking", "_ranking_tables"), ".ranking"),
    "_clustering": ".cluster",
    "_plot": ".plot",
    "stats": ".stats",
}

#: Its private classes, as the module and the name of what takes the same arguments and state.
_CLASSES = {
    "SingleMetric": ("._engine.single", "SingleMetric"),
    "CombinedMetric": ("._engine.combine", "CombinedMetric"),
    "Truth": ("._core.columns", "Truth"),
    "Coded": ("._core.inputs", "Coded"),
    "Scorer": ("._integrations.scorer", "Scorer"),
    "LightGBMMetric": ("._integrations.boosters", "LightGBMMetric"),
    "XGBoostMetric": ("._integrations.boosters", "XGBoostMetric"),
    "Formula": ("._metrics.losses.arguments", "Formula"),
    "StudyTable": ("", "EvaluationTable"),
    "Profile": ("._analysis.monitoring.profile", "Profile"),
    "NumericBins": ("._analysis.monitoring.bins", "NumericBins"),
    "CategoryBins": ("._analysis.monitoring.bins", "CategoryBins"),
    "Summary": ("._analysis.monitoring.histogram", "NumberSummary"),
    "Spill": ("._statistics.store.spill", "Spill"),
}


def _find(home: str, name: str) -> Any:
    if name == "OrderedScores":  # A sweep reads its attributes.
        return SimpleNamespace
    home, name = _CLASSES.get(name, (home, name))
    found = getattr(import_module(f"metricore{home}"), name)
    if name == "Accumulator":
        found._from_bytes = classmethod(_accumulator_from_bytes)
    elif name == "XGBoostMetric":  # Such a pickle does not call its constructor.
        import_module("metricore._integrations.xgboost_hooks").install_hooks(found)
    return found


def _accumulator_from_bytes(cls: Any, content: bytes, spill: Any) -> Any:
    accumulator = cls.__new__(cls)
    accumulator.__setstate__({"file": content, "spill_dir": spill.parent, "metrics": {}})
    return accumulator


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _find(_MODULES[self.__name__.split(".")[1]], name)


class _Importer:
    """Python asks it only for modules that it has found nowhere else."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        top, *parts = name.split(".")
        is_old = top == "metricore" and parts and parts[0] in _MODULES and "._" in name
        return ModuleSpec(name, self, is_package=True) if is_old else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _OldModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


sys.meta_path.append(_Importer())
