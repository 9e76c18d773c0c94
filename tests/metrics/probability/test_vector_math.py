"""The core's own logarithms and exponentials, against NumPy's in long double."""

import numpy as np
import pytest

from metricore._metricore.probability import elementary_functions

rng = np.random.default_rng(0)
SIZE = 5000
LIMITS = np.finfo(np.float64)
SMALL = np.ldexp(rng.uniform(-1, 1, SIZE), rng.integers(-60, 1, SIZE))
ANY_BITS = rng.integers(0, 2**64, SIZE, np.uint64).view(np.float64)
VALUES = np.concatenate(
    [
        [0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 709.78, 709.79, -745.1, -745.2, 2**53 + 2],
        [LIMITS.max, LIMITS.tiny, LIMITS.smallest_subnormal, LIMITS.epsneg - 1],
        ANY_BITS[np.isfinite(ANY_BITS)],
        np.ldexp(rng.random(SIZE), rng.integers(-1074, -1020, SIZE)),
        rng.uniform(-750, 750, SIZE),
        rng.uniform(-2, 3, SIZE),
        SMALL,
        1 + SMALL,
    ]
)


def assert_within_ulps(found, function, values, ulps):
    with np.errstate(all="ignore"):
        expected = function(values.astype(np.longdouble)).astype(np.float64)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    np.testing.assert_array_max_ulp(found[finite], expected[finite], ulps)


@pytest.mark.parametrize(("row", "function"), list(enumerate([np.log, np.log1p, np.exp, np.expm1])))
def test_functions_are_within_three_ulp(simd_level, row, function):
    assert_within_ulps(elementary_functions(VALUES, 1)[row], function, VALUES, 3)


@pytest.mark.parametrize("power", [0, 0.3, -0.5, 1, 1.7, -3.1, 40.1])
def test_powers_lose_digits_only_to_a_large_exponent(simd_level, power):
    bases = np.abs(VALUES)
    found = elementary_functions(bases, power)[4]
    assert_within_ulps(found, lambda x: x**power, bases, 3 + abs(power))


def test_every_cpu_level_gives_the_same_bits(every_runtime):
    first, *others = every_runtime(lambda: elementary_functions(VALUES, 1.7))
    for other in others:
        np.testing.assert_array_equal(other, first)
