"""Which cases of a test with the mark `sampled` run by default. The others are marked `slow`.

The sample has each value of each parameter at least once. With `sampled(traits=function)`, it has
each value of each trait instead, which the function gives as a tuple for a case's parameters.
"""

import zlib

import pytest


def traits_of(item):
    parameters = item.callspec.params
    if function := item.get_closest_marker("sampled").kwargs.get("traits"):
        return {*enumerate(function(**parameters))}
    return {(name, id(value)) for name, value in parameters.items()}  # Some have no hash.


def sample_of(cases):
    """Those with the most new traits go first, in a shuffled order that every worker shares."""
    shuffled = sorted(cases, key=lambda item: zlib.crc32(item.name.encode()))
    traits, seen, sample = {item: traits_of(item) for item in shuffled}, set(), set()
    for least in range(max(map(len, traits.values())), 0, -1):
        for item, own in traits.items():
            if len(own - seen) >= least:
                seen |= own
                sample.add(item)
    return sample


def mark_slow_cases(items):
    tests = {}
    for item in items:
        if item.get_closest_marker("sampled"):
            tests.setdefault(item.function, []).append(item)
    for cases in tests.values():
        for item in {*cases} - sample_of(cases):
            item.add_marker(pytest.mark.slow)
