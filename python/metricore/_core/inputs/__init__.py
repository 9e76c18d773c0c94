"""From whatever users pass to what the core reads, without copying numeric columns.

``as_numbers``, ``as_labels`` and ``as_scores`` keep an input's shape, reject nulls and masked
entries, and leave NaN and infinity for the core to notice while it computes.
"""

from metricore._core.inputs.arrays import Coded, Numbers
from metricore._core.inputs.roles import as_labels, as_numbers, as_scores, as_weights

__all__ = ["Coded", "Numbers", "as_labels", "as_numbers", "as_scores", "as_weights"]
