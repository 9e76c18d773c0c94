import numpy as np
import pytest

from metricore import _metricore


@pytest.mark.parametrize("size", [0, 1, 255, 257, 3_000_001])
def test_the_yardstick_of_the_benchmarks_reads_every_byte(size, simd_level):
    data = np.random.default_rng(size).integers(256, size=size, dtype=np.uint8)
    assert _metricore.read_once(data) == np.bitwise_xor.reduce(data)
