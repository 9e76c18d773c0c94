"""Optional dependencies, and the error that says how to install one."""

from __future__ import annotations

import importlib
from types import ModuleType

_PACKAGE_OF_MODULE = {"sklearn": "scikit-learn"}


class MissingExtraError(ModuleNotFoundError):
    """A feature needs a package that is not installed."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """``purpose`` starts the error's sentence, as in "Reading files"."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        missing = (error.name or module).partition(".")[0]
        raise MissingExtraError(
            f"{purpose} needs {_PACKAGE_OF_MODULE.get(missing, missing)}. "
            f"In your clone of metricore, run: pip install '.[{extra}]'",
            name=missing,
        ) from error
