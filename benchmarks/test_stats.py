import numpy as np
import scipy.stats

import metricore as mc
from harness import OURS, READ_ONCE, Case, Floor, calling, each_contender, time_and_check
from reading import read_once

SCIPY = "SciPy"
ROWS = 10_000_000


def samples(count, rows):
    """Means that differ by a few standard errors, so that the p-values are worth checking."""
    rng = np.random.default_rng(0)
    return lambda: tuple(rng.normal(1 + index * 1e-3, 1, rows) for index in range(count))


def case(name, ours, theirs, make_input, *, floor=None, **keywords):
    def contender(function):
        return calling(lambda *arguments: tuple(function(*arguments, **keywords)))

    return Case(
        name,
        make_input,
        expected=lambda *arguments: contender(theirs)(*arguments)(),
        contenders={OURS: contender(ours), SCIPY: contender(theirs), READ_ONCE: read_once},
        floors=[Floor(SCIPY, floor)] if floor else [],
        rtol=1e-9,  # SciPy rounds the means before it subtracts them.
    )


def means(name, function, make_input, **keywords):
    ours, theirs = getattr(mc.stats, function), getattr(scipy.stats, function)
    return case(name, ours, theirs, make_input, floor=5, **keywords)


CASES = [
    means("one-sample t-test, 1e7 rows", "ttest_1samp", samples(1, ROWS), popmean=0.999),
    means("Student's t-test, 1e7 rows", "ttest_ind", samples(2, ROWS // 2)),
    means("Welch's t-test, 1e7 rows", "ttest_ind", samples(2, ROWS // 2), equal_var=False),
    means("paired t-test, 1e7 rows", "ttest_rel", samples(2, ROWS)),
    means("ANOVA, 1e7 rows in 5 samples", "f_oneway", samples(5, ROWS // 5)),
    case("Pearson, 1e7 rows", mc.stats.pearson, scipy.stats.pearsonr, samples(2, ROWS)),
    case("Spearman, 1e6 rows", mc.stats.spearman, scipy.stats.spearmanr, samples(2, ROWS // 10)),
]


@each_contender(CASES)
def test_stats(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
