"""A function's signature, in a form that compares equal across libraries."""

import inspect


def parameters(function):
    return [
        (p.name, p.kind, repr(p.default)) for p in inspect.signature(function).parameters.values()
    ]
