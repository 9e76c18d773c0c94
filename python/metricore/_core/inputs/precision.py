"""The epsilon at which probabilities are clipped: scikit-learn's under its names, else ours.

scikit-learn clips at the epsilon of the container's type, and wants rows that add up to 1 nearly
exactly. Ours clips at float64's epsilon, and accepts probabilities that were rounded for a file.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from metricore._core.inputs.containers import is_a

FULL_EPSILON = 2.0**-52

_EPSILONS = {np.dtype(np.float32): 2.0**-23, np.dtype(np.float16): 2.0**-10}


def sklearn_epsilon(values: Any) -> float:
    """The epsilon of the input's dtype. scikit-learn reads any input without one as float64."""
    dtype = getattr(values, "dtype", None)
    if dtype is None and is_a(values, "pandas", "DataFrame"):
        dtypes = set(values.dtypes)
        is_numeric = all(isinstance(own, np.dtype) and own.kind in "biuf" for own in dtypes)
        dtype = np.result_type(*dtypes) if dtypes and is_numeric else None
    if not isinstance(dtype, np.dtype):
        return FULL_EPSILON
    return _EPSILONS.get(dtype, FULL_EPSILON)
