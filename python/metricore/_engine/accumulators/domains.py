"""The rows that an accumulator is sure to take: those of its states, as a batch brings them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from metricore._core.class_columns import padding_labels
from metricore._core.columns import is_matrix
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._engine.accumulators.logits import class_numbers, domain_of_logits
from metricore._engine.accumulators.settings import Settings
from metricore._engine.accumulators.states import StateSet
from metricore._engine.matrices import reads_class_columns, takes_one_score
from metricore._engine.planner import defaults_of
from metricore._statistics.base import Batch
from metricore._statistics.domain import MARKS, POSITIVE, PROBABILITIES, Allowed, Domain


def domain_of(settings: Settings, states: StateSet, batch: Batch, classes: Array) -> Domain | None:
    """In the form of ``batch``, which the states have taken. ``classes`` are `first_classes`."""
    if not all(isinstance(metric.source, str) for metric in settings.members):
        return None  # A function of the user's may reject anything.
    found = [_reading_domain(settings, batch, classes), *_state_domains(settings, states, batch)]
    if None in found:
        return None
    domain = reduce(Domain.__and__, filter(None, found))
    if settings.from_logits and is_one_column(batch.y_true):
        numbers = class_numbers(settings.members, batch, are_numbers=True)
        domain &= Domain(Allowed(numbers[0], numbers[-1], is_whole=True)) if numbers else Domain()
    if settings.ignore_index is not None:
        domain = domain._replace(y_true=domain.y_true.without(settings.ignore_index))
    return _without_padding(domain, batch)


def _state_domains(settings: Settings, states: StateSet, batch: Batch) -> Iterator[Domain | None]:
    for state, positions in zip(states.states, states.positions, strict=True):
        domain, metrics = state.domain(), [states.metrics[at] for at in positions]
        if domain is not None and settings.from_logits:
            domain = domain_of_logits(metrics[0], domain, batch)
        elif domain is not None and any(metric.input == "probabilities" for metric in metrics):
            domain &= Domain(y_pred=PROBABILITIES)
        yield domain


def _reading_domain(settings: Settings, batch: Batch, classes: Array) -> Domain | None:
    """The rows that are sure to reach the states, all of them."""
    metrics, has_indicators = settings.members, not is_one_column(batch.y_true)
    if not is_matrix(batch.y_pred):
        is_watched = len(defaults_of(metrics)) > 1 and batch.y_true.ndim == 1
        return Domain(Allowed.among(classes.tolist())) if is_watched else Domain()
    if not (readers := [m for m in metrics if reads_class_columns(m, has_indicators)]):
        return Domain()
    if has_indicators:
        return None  # Each row must be one-hot.
    if batch.y_pred.shape[1] > 2 or not any(map(takes_one_score, readers)):
        return Domain()
    # Only with these classes does every batch show which of the two columns is the positive one.
    if any(metric.pos_label not in (None, 0, 1) for metric in readers):
        return None
    if settings.from_logits:
        return Domain(MARKS)
    inputs = {metric.input for metric in metrics}
    if "raw_scores" not in inputs or any(metric.threshold is not None for metric in readers):
        return Domain(MARKS, Allowed(is_normalized=True))
    return Domain(MARKS) if inputs <= {"raw_scores", "scores"} else None


def _without_padding(domain: Domain, batch: Batch) -> Domain:
    """A row of no weight whose label marks padding is dropped, and so is not counted."""
    marks = (-1, *padding_labels(batch.y_pred.shape[1])) if is_matrix(batch.y_pred) else ()
    return domain & Domain(sample_weight=POSITIVE) if any(map(domain.y_true.has, marks)) else domain
