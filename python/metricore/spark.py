"""An evaluator for Spark ML's model selection, with any metric. It needs the ``spark`` extra.

To score a DataFrame outside a search, pass it to `metricore.evaluate`.
"""

from metricore._core.extras import import_extra as _import_extra
from metricore._core.public import publish as _publish

_import_extra("pyspark", "spark", "metricore.spark")

from metricore._integrations.spark_evaluator import Evaluator  # noqa: E402

__all__ = ["Evaluator"]
_publish(globals(), __all__)
