"""Optional dependencies, and the error that says how to install one."""

from __future__ import annotations

import importlib
from types import ModuleType


class MissingExtraError(ImportError):
    """A feature needs a package that is not installed."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """``purpose`` starts the error's sentence, as in "Reading files"."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs {error.name or module}. "
            f"Install it with: pip install 'metricore[{extra}]'"
        ) from error
