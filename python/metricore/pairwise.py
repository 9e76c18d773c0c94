"""A stand-in for ``sklearn.metrics.pairwise``, so that imports of it keep working.

Every name, such as ``cosine_similarity``, is scikit-learn's own, so scikit-learn must be installed.
"""

from typing import Any

from metricore._integrations.sklearn_patch import forward


def __getattr__(name: str) -> Any:
    if name == "__all__":  # For a star import.
        return [name for name in vars(forward("pairwise")) if not name.startswith("_")]
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return forward(name, "sklearn.metrics.pairwise")
