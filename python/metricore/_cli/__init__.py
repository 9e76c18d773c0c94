"""The ``metricore`` command."""

from metricore._cli.app import main

__all__ = ["main"]
