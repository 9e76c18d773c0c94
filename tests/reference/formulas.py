"""The key of symbols in docs/reference/named-metrics.md, by brute force, for its formulas."""

import itertools
import re
from functools import partial

import numpy as np
from scipy.special import expit, logit, softmax
from scipy.stats import binom

from reference.probability import logistic_intercept, logistic_slope

FUNCTIONS = {
    **{name: getattr(np, name) for name in ("abs", "cumsum", "exp", "log", "log2", "mean")},
    **{name: getattr(np, name) for name in ("median", "sqrt", "sum", "var")},
    "max": lambda a, b=None: np.nanmax(a, axis=-1) if b is None else np.maximum(a, b),
    "min": np.minimum,
    "at": lambda x, curve, level: np.interp(level, [0, *curve], [0, *x]),
    "rise": partial(np.diff, prepend=0),
}


class Symbols(dict):
    """A name that is not a symbol is another metric, whose formula is in ``formulas``."""

    def __init__(self, formulas, **symbols):
        super().__init__(FUNCTIONS, **symbols)
        self.formulas = formulas

    def __missing__(self, name):
        return self.value_of(self.formulas[name])

    def value_of(self, formula):
        # These take a formula, to work it out on other symbols.
        names = "macro|micro|weighted|samples|baseline|ideal|expected|by_group"
        operators = rf"({names})\(((?:[^()]|\(.*?\))*)\)"
        return eval(re.sub(operators, r'\1("\2")', formula).replace("^", "**"), {}, self)


def outcomes(is_true, is_called, axis=None):
    cells = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}
    return {name: ((is_true == a) & (is_called == b)).sum(axis) for name, (a, b) in cells.items()}


def auc(is_positive, score):
    return (np.sign(score[is_positive, None] - score[~is_positive]).mean() + 1) / 2


def thresholds(new, y, s):
    if s.ndim == 1:
        tp, fp, *_ = outcomes(y, s >= np.unique(s)[::-1, None], axis=1).values()
        curves = {"tpr": tp / tp[-1], "fpr": fp / fp[-1], "precision": tp / (tp + fp)}
        curves |= {"f1": 2 * tp / (tp + fp + tp[-1]), "flagged": (tp + fp) / len(y)}
        return new(s_pos=s[y == 1, None], s_neg=s[y == 0], **curves)
    rows = np.bincount(y)
    pairs = [(pair, np.isin(y, pair)) for pair in itertools.combinations(range(len(rows)), 2)]
    return new(
        rows=rows,
        class_auc=np.array([auc(y == c, s[:, c]) for c in range(len(rows))]),
        pair_rows=np.array([both.sum() for _, both in pairs]),
        pair_auc=np.array(
            [np.mean([auc(y[both] == c, s[both, c]) for c in pair]) for pair, both in pairs]
        ),
    )


def labels(new, y, p):
    if p.dtype.kind == "f":
        return new(y=y)
    true, called = (y, p) if y.ndim == 2 else np.eye(y.max() + 1)[[y, p]]

    def over(axis, formula, weights=None):
        return np.average(new(**outcomes(true, called, axis)).value_of(formula), weights=weights)

    return new(
        y=y,
        p=p,
        chance=true.mean(0) @ called.mean(0),
        macro=partial(over, 0),
        weighted=partial(over, 0, weights=true.sum(0)),
        micro=partial(over, None),
        samples=partial(over, 1),
        **outcomes(y, p),
    )


def probabilities(new, y, p):
    if p.ndim == 2:
        return new(true_rank=(p >= p[np.arange(len(y)), y, None]).sum(axis=1))
    bins = [(low / 10 < p) & (p <= (low + 1) / 10) for low in range(10)]
    return new(
        y=y,
        p=p,
        p_true=np.where(y, p, 1 - p),
        n=len(y),
        at_least=lambda hits, trials, rate: binom.sf(hits - 1, trials, rate),
        logit=logit,
        slope=logistic_slope,
        intercept=logistic_intercept,
        margin=np.where(y, p, -p),
        bin_share=np.mean(bins, axis=1),
        bin_p=p @ np.transpose(bins) / np.maximum(np.sum(bins, axis=1), 1),
        bin_y=y @ np.transpose(bins) / np.maximum(np.sum(bins, axis=1), 1),
        baseline=lambda name: probabilities(new, y, np.full(len(y), y.mean()))[name],
    )


def losses(new, y, s):
    if s.ndim == 2:
        return new(p_true=softmax(s, axis=1)[np.arange(len(y)), y])
    margin = np.where(y, s, -s)
    return new(y=y, p=s, margin=margin, p_true=expit(margin))


def regression(new, y, p):
    def baseline(name):
        """The best constant is the mean or a quantile."""
        return min(regression(new, y, constant)[name] for constant in (y.mean(), *y))

    return new(y=y, p=p, eps=np.finfo(float).eps, a=2 - new().get("power", 0), baseline=baseline)


def amounts(new, y, p, group):
    def by_group(arguments):
        name, weight = arguments.split(", ")
        own = [amounts(new, y[group == g], p[group == g], None) for g in np.unique(group)]
        return np.average([each[name] for each in own], weights=[each[weight] for each in own])

    i, j = np.triu_indices(len(y), 1)
    return new(
        y=y,
        p=p,
        true_order=np.sign(y[i] - y[j]),
        score_order=np.sign(p[i] - p[j]),
        mid_rank=lambda x: (np.sign(x[:, None] - x).sum(axis=1) + len(x) + 1) / 2,
        cov=lambda x, z: np.mean((x - x.mean()) * (z - z.mean())),
        by_group=by_group,
        rows=len(y),
        pairs=np.count_nonzero(y[i] != y[j]),
    )


def query(new, y, s):
    grade = y[np.argsort(-s)][: new().get("k")]
    stop = (2.0**grade - 1) / 2**4
    return new(
        rank=np.arange(1, len(grade) + 1),
        grade=grade,
        hit=grade > 0,
        R=np.count_nonzero(y),
        N=np.count_nonzero(y == 0),
        stop=stop,
        reach=np.cumprod([1, *(1 - stop[:-1])]),
        ideal=lambda name: query(new, y, y)[name],
    )


def groups(new, y, s, group):
    areas = [auc(y[group == each] == 1, s[group == each]) for each in np.unique(group)]
    return new(rows=np.bincount(group), auc=np.array(areas))


def entropy(*columns):
    shares = np.unique(columns, axis=1, return_counts=True)[1] / len(columns[0])
    return -shares @ np.log(shares)


def clusterings(new, y, p):
    def expected(name):
        orders = {*itertools.permutations(p)}
        return np.mean([clusterings(new, y, np.array(order))[name] for order in orders])

    i, j = np.triu_indices(len(y), 1)
    entropies = {"H_true": entropy(y), "H_pred": entropy(p), "H_joint": entropy(y, p)}
    symbols = new(**outcomes(y[i] == y[j], p[i] == p[j]), **entropies, expected=expected)
    symbols["MI"] = symbols["mutual_info_score"]
    return symbols


def points(new, x, cluster):
    member = np.eye(cluster.max() + 1, dtype=bool)[cluster]
    totals = np.linalg.norm(x[:, None] - x, axis=2) @ member
    mean_distance = totals / (member.sum(0) - member)
    centroids = member.T @ x / member.sum(0)[:, None]
    offsets = np.linalg.norm(x - centroids[cluster], axis=1)
    spread = offsets @ member / member.sum(0)
    gap = np.linalg.norm(centroids[:, None] - centroids, axis=2)
    return new(
        a=mean_distance[member],
        b=np.where(member, np.inf, mean_distance).min(axis=1),
        n=len(x),
        k=len(centroids),
        within=offsets @ offsets,
        between=((centroids[cluster] - x.mean(0)) ** 2).sum(),
        spread_i=spread[:, None],
        spread_j=spread,
        gap=np.where(gap > 0, gap, np.nan),
    )
