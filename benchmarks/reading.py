"""The yardstick for plain reductions: the time to read the input once, and do nothing with it.

Use it as ``contenders={READ_ONCE: read_once, ...}``.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from metricore import _metricore


def read_once(*arguments: Any) -> Callable[[], list[int]]:
    """Reads the bytes of every array among the arguments.

    It has our threads and vector instructions, so no metric can beat it by having more of either.
    """
    arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
    as_bytes = [array.ravel(order="K").view(np.uint8) for array in arrays]
    return lambda: [_metricore.read_once(data) for data in as_bytes]
