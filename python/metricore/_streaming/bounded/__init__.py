"""States whose size does not grow with the rows: counts, sums and moments."""

from metricore._streaming.bounded.recipes import recipe_for

__all__ = ["recipe_for"]
