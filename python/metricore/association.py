"""Support, confidence, lift, leverage and conviction of association rules."""

from metricore._core.public import publish as _publish
from metricore._metrics.association.pairs import pair_rules
from metricore._metrics.association.rules import rule_metrics

__all__ = ["pair_rules", "rule_metrics"]
_publish(globals(), __all__)
