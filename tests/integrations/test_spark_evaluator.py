"""`metricore.spark.Evaluator` in Spark ML's model selection."""

import numpy as np
import pytest
from sklearn import metrics as sk

import metricore as mc
from spark_sessions import ON_SPARK

pytestmark = ON_SPARK


@pytest.fixture
def evaluator(spark_and_port):
    import metricore.spark

    return metricore.spark.Evaluator


def vectors(session, rows, **columns):
    from pyspark.ml.linalg import Vectors

    first, *others = columns
    cells = zip(
        map(Vectors.dense, rows), *(columns[name].tolist() for name in columns), strict=True
    )
    return session.createDataFrame([*cells], ["vector", first, *others])


def search(session, evaluator):
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.tuning import CrossValidator, ParamGridBuilder

    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2))
    data = vectors(session, x, label=(x[:, 0] + rng.normal(size=200) > 0).astype(float))
    model = LogisticRegression(featuresCol="vector", maxIter=5)
    grid = ParamGridBuilder().addGrid(model.regParam, [100.0, 0.01]).build()
    return data, CrossValidator(
        estimator=model, estimatorParamMaps=grid, evaluator=evaluator, numFolds=2, seed=1
    )


def test_a_cross_validator_minimizes_a_loss_and_is_saved_with_it(spark, evaluator, tmp_path):
    from pyspark.ml.tuning import CrossValidator, CrossValidatorModel

    data, validator = search(spark, evaluator("log_loss"))
    validator.save(str(tmp_path / "search"))
    fitted = CrossValidator.load(str(tmp_path / "search")).fit(data)
    assert fitted.bestModel.getRegParam() == 0.01
    fitted.save(str(tmp_path / "model"))
    loaded = CrossValidatorModel.load(str(tmp_path / "model"))
    predicted = loaded.transform(data)
    y, p = zip(*predicted.select("label", "probability").collect(), strict=True)
    expected = sk.log_loss(y, [each.toArray() for each in p])
    assert loaded.getEvaluator().evaluate(predicted) == pytest.approx(expected, rel=1e-12)


def test_a_cross_validator_maximizes_auc_through_spark_connect(spark_connect, evaluator):
    data, validator = search(spark_connect, evaluator())
    assert all(0.7 < auc < 0.95 for auc in validator.fit(data).avgMetrics)


def test_a_metric_with_options_and_weights_is_saved_and_loaded(spark, evaluator, tmp_path):
    rng = np.random.default_rng(1)
    p, y, w = rng.dirichlet([1] * 3, 90), rng.integers(0, 2, 90) * 2.0, rng.random(90)
    metric = mc.metric("fbeta", beta=2, average="macro")
    evaluator(metric, "y", "vector", "w").save(str(tmp_path / "saved"))
    loaded = evaluator.load(str(tmp_path / "saved"))
    expected = sk.fbeta_score(y, p.argmax(1), beta=2, average="macro", sample_weight=w)
    assert loaded.isLargerBetter()
    assert loaded.evaluate(vectors(spark, p, y=y, w=w)) == pytest.approx(expected, rel=1e-12)


def test_what_cannot_steer_a_search_or_be_saved_is_refused(spark, evaluator, tmp_path):
    with pytest.raises(ValueError, match="Did you mean"):
        evaluator("roc_acu")
    with pytest.raises(ValueError, match="value for each class"):
        evaluator(mc.metric("f1", average=None))
    with pytest.raises(TypeError, match="function of your own"):
        evaluator(mc.mean_metric(lambda y, p: y - p, name="gap")).save(str(tmp_path / "saved"))
    with pytest.raises(ValueError, match="roc_auc is undefined"):
        evaluator().evaluate(spark.range(5).selectExpr("1 AS label", "id / 5 AS probability"))
