"""The four methods, and which metrics each can serve."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from metricore._errors import InvalidParameterError, check_choice, check_integer, check_real
from metricore._intervals.bootstrap import Draws, is_swept, redraw, redraw_mean, swept_rows
from metricore._intervals.means import Mean, Scored, is_mean, mean_of
from metricore._intervals.verdicts import Question, Verdict
from metricore._metricore import intervals as core
from metricore._named.entry import Entry
from metricore._named.metric import Metric, SingleMetric
from metricore.stats._delong import delong_df
from metricore.stats._units import Units, UnitTally

_MOST_RESAMPLES = 10_000_000

_Own = TypeVar("_Own")


class Settings(NamedTuple):
    confidence: float
    method: str
    resamples: int
    seed: int

    @classmethod
    def checked(cls, confidence: Any, method: Any, resamples: Any, seed: Any) -> Settings:
        check_choice("method", method, ("auto", *METHODS))
        return cls(
            check_real("confidence", confidence, 0, 1, "()"),
            method,
            check_integer("resamples", resamples, 2, _MOST_RESAMPLES),
            check_integer("seed", seed, 0, 2**64 - 1),
        )


class Trial(NamedTuple):
    """One metric on one slice: of a single model, or of further ones against the first."""

    metric: Metric
    #: For each model, the metric's members and its value.
    models: Sequence[Sequence[Scored]]
    values: Sequence[float]
    units: Units
    settings: Settings

    def contrasts(self, of_model: Callable[[Any], _Own]) -> Iterator[tuple[int, _Own, _Own | None]]:
        """For each verdict: its model, `of_model` of that, and the same of the baseline if any."""
        first = of_model(self.models[0])
        if len(self.models) == 1:
            yield 0, first, None
        for model in range(1, len(self.models)):
            yield model, of_model(self.models[model]), first

    def question(self, model: int, tally: UnitTally) -> Question:
        value, baseline = self.values[model], self.values[0] if model else 0
        magnitude = abs(value) + abs(baseline)
        return Question(
            value - baseline, magnitude, self.settings.confidence, tally, self.units.name
        )

    def mean(self, members: Sequence[Scored]) -> Mean:
        return mean_of(members[0], self.units)


def _delong(trial: Trial) -> Iterator[Verdict]:
    clusters = trial.units.numbering
    rows = [swept_rows(members[0]) for members in trial.models]
    _, variances, of_differences, units = core.delong(rows, clusters)
    factor = 4 if trial.models[0][0].entry.name == "gini" else 1
    for model, variance in enumerate(of_differences or variances, 1 if of_differences else 0):
        question = trial.question(model, trial.units.tally)._replace(
            magnitude=1, of_whom=" of one class"
        )
        yield question.by_variance(factor * variance, delong_df(units, clusters is not None))


def _t_verdict(trial: Trial, model: int, own: Mean, baseline: Mean | None) -> Verdict:
    less = None if baseline is None else baseline.terms
    variance, units = core.spread_of_mean(own.terms, less, own.weights)
    return trial.question(model, own.tally).by_variance(variance, units - 1)


def _t_test(trial: Trial) -> Iterator[Verdict]:
    for contrast in trial.contrasts(trial.mean):
        yield _t_verdict(trial, *contrast)


def _permutation(trial: Trial) -> Iterator[Verdict]:
    _, _, resamples, seed = trial.settings
    for model, own, baseline in trial.contrasts(trial.mean):
        assert baseline is not None
        if (by_t := _t_verdict(trial, model, own, baseline)).obstacle:
            yield by_t
            continue
        differences = Mean(own.terms - baseline.terms, own.weights)
        means, tally = redraw_mean(differences, resamples, seed, by_coin=True)
        yield trial.question(model, tally).by_permutation(means)


def _bootstrap(trial: Trial) -> Iterator[Verdict]:
    _, _, resamples, seed = trial.settings

    def draw(members: Sequence[Scored]) -> Draws:
        values, tallies = zip(
            *(redraw(m, trial.units, resamples, seed) for m in members), strict=True
        )
        return Draws(
            np.asarray(trial.metric.merge(values)), max(tallies, key=lambda t: t.top_share)
        )

    for model, own, baseline in trial.contrasts(draw):
        values = own.values if baseline is None else own.values - baseline.values
        yield trial.question(model, own.tally).by_bootstrap(values)


Method: TypeAlias = Callable[[Trial], Iterator[Verdict]]

METHODS: dict[str, Method] = {
    "delong": _delong,
    "t-test": _t_test,
    "permutation": _permutation,
    "bootstrap": _bootstrap,
}


def choose_method(name: str, metric: Metric, members: Sequence[Scored], asked: str) -> str:
    """``members`` are those of all models. "auto" takes the first method that suits."""
    for scored in members:
        if reason := _why_none_suits(scored.entry):
            raise InvalidParameterError(
                f"{name} has no interval or test: {reason}. Leave it out, or evaluate it without "
                "confidence."
            )
    suitable = ["bootstrap"]
    if isinstance(metric, SingleMetric):
        if metric.entry.name in ("roc_auc", "gini") and all(map(is_swept, members)):
            suitable = ["delong", *suitable]
        elif all(map(is_mean, members)):
            suitable = ["t-test", "permutation", *suitable]
    if asked not in ("auto", *suitable):
        needs = (
            "the whole AUC of two classes" if asked == "delong" else "a mean over rows or groups"
        )
        raise InvalidParameterError(
            f"method={asked!r} is for {needs}, and cannot serve {name} here. Pass 'auto' or "
            "'bootstrap'."
        )
    return suitable[0] if asked == "auto" else asked


def _why_none_suits(entry: Entry) -> str:
    if entry.name == "max_error":
        return "no resample can exceed the largest error that was seen"
    if entry.state == "whole-data":
        return "a resample repeats points, and so makes its clusters look tighter"
    if not entry.options.get("normalize", True) or entry.options.get("reduction") == "sum":
        return "a total grows with the rows, so only the mean says something of the model"
    return ""
