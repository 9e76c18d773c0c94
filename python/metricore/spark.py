"""Any metric in Spark ML's model selection. `metricore.evaluate` takes a DataFrame as it is."""

from metricore._core.extras import import_extra as _import_extra
from metricore._core.public import publish as _publish

_import_extra("pyspark", "spark", "metricore.spark")

from metricore._integrations.spark_evaluator import Evaluator  # noqa: E402

__all__ = ["Evaluator"]
_publish(globals(), __all__)
