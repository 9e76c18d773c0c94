"""Each family's entries in the catalogue, with its evaluator where it has one of its own."""

from metricore._named.families import (
    clustering,
    labels,
    losses,
    probability,
    ranking,
    regression,
    thresholds,
)

#: By the heading under which the manual lists them.
FAMILIES = {
    "Thresholds": thresholds.ENTRIES,
    "Labels": labels.ENTRIES,
    "Probabilities": probability.ENTRIES,
    "Training losses": losses.ENTRIES,
    "Regression": regression.ENTRIES,
    "Ranking": ranking.ENTRIES,
    "Clustering": clustering.ENTRIES,
}
