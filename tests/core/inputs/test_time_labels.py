"""Dates, durations and intervals are labels like any others."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import metricore as mc

TRUE, PREDICTED = np.array([2, 0, 1, 1, 0, 2, 2]), np.array([2, 1, 1, 0, 0, 2, 1])
POINTS = np.arange(7.0).reshape(-1, 1)
KINDS = {
    "days": lambda days: days.astype("M8[D]"),
    "nanoseconds": lambda days: days.astype("M8[D]").astype("M8[ns]"),
    "durations": lambda days: days.astype("m8[D]"),
    "dates": lambda days: days.astype("M8[D]").tolist(),
    "times of day": lambda hours: [datetime.time(hour) for hour in hours],
    "polars": lambda days: pl.Series(days.astype("M8[D]")),
    "zoned": lambda days: pd.to_datetime(days, unit="D", utc=True),
    "periods": lambda days: pd.to_datetime(days, unit="D").to_period("D"),
    "intervals": lambda values: pd.cut(values, [-1, 0, 1, 2, 3]),
}


@pytest.mark.parametrize("convert", KINDS.values(), ids=KINDS)
def test_they_score_as_the_numbers_in_their_order_do(convert):
    truth, predicted = convert(TRUE), convert(PREDICTED)
    for metric in (mc.accuracy_score, mc.confusion_matrix, mc.cluster.contingency_matrix):
        assert np.array_equal(metric(truth, predicted), metric(TRUE, PREDICTED))
    assert mc.f1_score(truth, predicted, labels=truth[:1], average="macro") == 0.8
    assert mc.silhouette_score(POINTS, truth) == pytest.approx(mc.silhouette_score(POINTS, TRUE))
    assert mc.roc_auc_score(convert(TRUE // 2), POINTS) == mc.roc_auc_score(TRUE // 2, POINTS)
    probabilities = np.eye(3)[PREDICTED] * 0.25 + 0.25
    assert mc.log_loss(truth, probabilities) == mc.log_loss(TRUE, probabilities)


def test_the_unit_does_not_matter():
    times = TRUE.astype("M8[s]")
    assert mc.accuracy_score(times, times.astype("M8[ns]")) == 1


@pytest.mark.parametrize("metric", [mc.accuracy_score, mc.confusion_matrix])
@pytest.mark.parametrize("other", [TRUE, TRUE.astype(str), TRUE.astype("m8[D]")])
def test_another_kind_of_label_is_refused(metric, other):
    with pytest.raises(ValueError, match="Use one type for both"):
        metric(TRUE.astype("M8[D]"), other)
    with pytest.raises(ValueError, match="Use one type for both"):
        mc.confusion_matrix(other, other, labels=TRUE.astype("M8[D]"))


@pytest.mark.parametrize("metric", [mc.f1_score, mc.average_precision_score, mc.ks_score])
def test_a_date_can_be_the_positive_class(metric):
    truth, predicted = TRUE // 2, PREDICTED // 2
    second = predicted.astype("M8[D]") if metric is mc.f1_score else predicted
    found = metric(truth.astype("M8[D]"), second, pos_label=datetime.date(1970, 1, 1))
    assert found == metric(truth, predicted, pos_label=0)


def test_times_among_the_columns_of_a_table_are_pointed_out():
    table = pd.DataFrame({"size": POINTS[:, 0], "day": TRUE.astype("M8[D]")})
    with pytest.raises(ValueError, match="X has times in column 1"):
        mc.silhouette_score(table, TRUE)
