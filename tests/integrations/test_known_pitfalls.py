"""Small inputs of the kinds that have broken metric libraries, each with its right outcome."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import metricore as mc

pytestmark = pytest.mark.usefixtures("simd_level")

NAN, INF = np.nan, np.inf
CELL_SIZES = [170_000, 30_000, 20_000, 180_000]
LARGE_TABLE = np.repeat([0, 0, 1, 1], CELL_SIZES), np.repeat([0, 1, 0, 1], CELL_SIZES)
SMALL_UNSIGNED = np.uint8([3, 200, 90]), np.uint8([40, 10, 90])
TWO_CLUSTERS = np.array([[0.0], [1], [5], [7]])
RISING = [0.1, 0.2, 0.3, 0.4, 0.5]


def close(expected, rel=1e-12):
    return pytest.approx(expected, rel=rel, abs=0)


class TestThresholds:
    def test_unit_weights_count_after_float32_weights_pass_2_to_the_24(self):
        y, weights = np.r_[1, 0, np.arange(38) % 3 == 0], np.float32([2**24] * 2 + [1] * 38)
        found = mc.roc_auc_score(y, -np.arange(40, dtype=np.float32), sample_weight=weights)
        assert found == close(0.9999992251408187)

    def test_counts_are_not_held_in_the_type_of_the_scores(self):
        y, score = np.repeat([1, 0, 1], [4099, 2051, 1]), np.repeat([0.75, 0.25], [4099, 2052])
        found = mc.confusion_matrix_at_thresholds(y, score.astype(np.float16))
        expected = [[2051, 0], [0, 2051], [1, 0], [4099, 4100], [0.75, 0.25]]
        assert [part.tolist() for part in found] == expected

    def test_tiny_differences_are_no_ties(self):
        assert mc.roc_auc_score([0, 1, 0, 1, 1], [0, 5e-324, 1e-300, 2e-300, 3e-14]) == 5 / 6

    def test_large_logits_are_not_squashed_into_ties(self):
        assert mc.roc_auc_score([0, 1, 0, 1, 1], np.float32([40, 55, 60, 70, 85])) == 5 / 6

    @pytest.mark.parametrize("score", [[0.7, NAN, 0.2, 0.4], [-INF, 0.2, 0.5, INF]])
    def test_scores_that_are_not_finite_are_refused(self, score):
        with pytest.raises(ValueError, match="y_score has"):
            mc.roc_auc_score([0, 1, 0, 1], score)

    def test_a_nan_weight_is_refused(self):
        with pytest.raises(ValueError, match="sample_weight has 1 NaN"):
            mc.roc_auc_score([0, 1, 0, 1], RISING[:4], sample_weight=[1, NAN, 1, 1])

    def test_one_class_has_no_auc(self):
        with pytest.warns(mc.UndefinedMetricWarning):
            assert np.isnan(mc.roc_auc_score([1, 1, 1], [0.3, 0.8, 0.5]))

    def test_weighted_auc_does_not_drift_above_one(self):
        score, weights = np.arange(300_000, dtype=np.float32) % 50, np.full(300_000, 0.3, "f")
        assert mc.roc_auc_score(score >= 35, score, sample_weight=weights) == 1

    def test_no_positives_give_an_average_precision_of_zero(self):
        with pytest.warns(UserWarning, match="no positive"):
            assert mc.average_precision_score([0, 0, 0], [0.9, 0.2, 0.4]) == 0

    def test_constant_scores_give_the_prevalence(self):
        assert mc.average_precision_score([0] * 17 + [1] * 3, [0.25] * 20) == close(0.15)

    def test_the_roc_curve_starts_above_huge_scores(self):
        found = mc.roc_curve([1, 0, 1, 0], [4e17, 3e17, 2e17, 1e17], drop_intermediate=False)
        expected = [[0, 0, 0.5, 0.5, 1], [0, 0.5, 0.5, 1, 1], [INF, 4e17, 3e17, 2e17, 1e17]]
        assert [part.tolist() for part in found] == expected

    def test_falling_unsigned_x_does_not_wrap(self):
        assert mc.auc(np.uint8([3, 2, 0]), [1, 1, 1]) == 3

    def test_the_greater_string_is_positive(self):
        y = ["no", "yes", "no", "yes", "no"]
        assert mc.roc_auc_score(y, [0.2, 0.6, 0.6, 0.9, 0.1]) == 11 / 12

    @pytest.mark.parametrize(
        ("weights", "expected"), [([2, 2, 1, -1, 1], 1 / 4), ([3, 1, -1, 1, 1], 5 / 6)]
    )
    def test_negative_weights_give_the_signed_pair_sum(self, weights, expected):
        assert mc.roc_auc_score([0, 1, 0, 1, 0], RISING, sample_weight=weights) == close(expected)


class TestLabels:
    def test_mcc_with_a_product_of_margins_beyond_int64(self):
        assert mc.matthews_corrcoef(*LARGE_TABLE) == close(0.7509392614826383)

    def test_uint8_labels_do_not_wrap_in_the_confusion_matrix(self):
        y = np.arange(20, dtype=np.uint8)
        assert np.array_equal(mc.confusion_matrix(y, np.roll(y, 1)), np.roll(np.eye(20), -1, 1))

    def test_many_classes_need_no_square_table(self):
        y = np.arange(100_000)
        assert mc.f1_score(y, np.where(y % 4 == 0, y + 1, y), average="macro") == close(2 / 3)

    def test_f1_without_true_positives_is_defined(self):
        assert mc.f1_score([1, 1, 0, 0, 0], [0, 0, 1, 0, 1], zero_division=1.0) == 0

    def test_nullable_labels(self):
        y = pd.Series([True, False, True, True, False], dtype="boolean")
        assert mc.f1_score(y, pd.Series([1, 1, 0, 1, 0], dtype="Int64")) == close(2 / 3)

    def test_nullable_labels_above_2_to_the_53_stay_distinct(self):
        y = pd.Series([2**53, 2**53 + 1, 5], dtype="Int64")
        assert mc.accuracy_score(y, y.iloc[[1, 0, 2]]) == close(1 / 3)

    @pytest.mark.parametrize(
        ("y_true", "y_pred", "weights", "fault"),
        [
            (["1", "0", "1"], [1, 0, 1], None, "y_true"),
            ([1, 0, 1], [1, 0, 0], [0, 0, 0], "zero in every row"),
            ([], [], None, "empty"),
        ],
    )
    def test_accuracy_refuses_what_has_none(self, y_true, y_pred, weights, fault):
        with pytest.raises(ValueError, match=fault):
            mc.accuracy_score(y_true, y_pred, sample_weight=weights)


class TestProbabilities:
    def test_top_k_with_two_of_the_classes_present(self):
        score = [[0.4, 0.3, 0.2, 0.1], [0.4, 0.3, 0.2, 0.1], [0.1, 0.2, 0.4, 0.3]]
        assert mc.top_k_accuracy_score([0, 3, 3], score, k=2, labels=[0, 1, 2, 3]) == close(2 / 3)

    def test_a_float32_probability_of_one_is_clipped(self):
        found = mc.log_loss([1, 0, 0, 1], np.float32([1, 1, 0.25, 0.5]))
        assert found == close(4.2308036312749415, 1e-6)

    def test_log_loss_of_one_class_needs_labels(self):
        y, chance = [1, 1, 1], [0.75, 0.5, 0.875]
        assert mc.log_loss(y, chance, labels=[0, 1]) == close(0.3714535485454163)
        with pytest.raises(ValueError, match="labels"):
            mc.log_loss(y, chance)

    def test_hinge_loss_of_positives_alone(self):
        assert mc.hinge_loss([1, 1], [2, 0.5], labels=[-1, 1]) == 0.25


class TestRegression:
    def test_unsigned_differences_do_not_wrap(self):
        assert mc.mean_squared_error(*SMALL_UNSIGNED) == close(37469 / 3)
        assert mc.max_error(*SMALL_UNSIGNED) == 190

    def test_float16_squares_do_not_overflow(self):
        assert mc.mean_squared_error(np.float16([0, 0]), np.float16([300, 400])) == 125_000

    def test_r2_of_a_nearly_constant_target(self):
        y, y_pred = 1e8 + np.array([[0, 0.25, 0, 0.5, 0.25], [1, -1, 0.5, 0, 2]])
        assert mc.r2_score(y, y_pred) == close(-34)

    def test_r2_of_a_constant_target_whose_mean_rounds(self):
        assert mc.r2_score([0.1, 0.1, 0.1], [0.1, 0.2, 0.1]) == 0

    def test_r2_does_not_drift_on_long_float32_input(self):
        y = np.tile(np.float32([[1000.1], [1000.3], [1000.8], [1000.6]]), (250_000, 2))
        assert mc.r2_score(y, y + np.float32(0.125)) == close(0.784486387395433)

    @pytest.mark.parametrize(
        ("errors", "weight", "expected"), [([1, 2, 5, 9], 1, 3.5), (range(20), 0.1, 9.5)]
    )
    def test_equal_weights_give_the_plain_median(self, errors, weight, expected):
        zeros, weights = np.zeros(len(errors)), np.full(len(errors), weight)
        assert mc.median_absolute_error(zeros, [*errors], sample_weight=weights) == expected

    def test_read_only_input(self):
        y = pd.Series(np.frombuffer(np.array([1.0, 4, 9, 2]).tobytes()), copy=False)
        assert mc.mean_absolute_error(y, np.broadcast_to(3.0, 4)) == 2.5

    def test_chunks_with_unequal_borders(self):
        y, y_pred = pa.chunked_array([[1.0, 2], [4, 8]]), pa.chunked_array([[1.5], [2, 3, 9]])
        assert mc.r2_score(y, y_pred) == close(106 / 115)


class TestClustering:
    def test_pair_counts_beyond_int64(self):
        assert mc.adjusted_rand_score(*LARGE_TABLE) == close(0.5624989089789267)

    def test_trivial_partitions_that_agree_score_one(self):
        assert mc.adjusted_rand_score([7], [3]) == 1
        assert mc.adjusted_mutual_info_score([*"abcd"], [9, 3, 6, 0]) == 1
        assert mc.normalized_mutual_info_score([5, 5, 5], [2, 2, 2]) == 1

    def test_a_shift_leaves_the_silhouette_alone(self):
        assert mc.silhouette_score(TWO_CLUSTERS + 1e9, [0, 0, 1, 1]) == close(0.7202991452991453)

    def test_a_small_scale_leaves_davies_bouldin_alone(self):
        assert mc.davies_bouldin_score(TWO_CLUSTERS * 2.0**-30, [0, 0, 1, 1]) == close(3 / 11)


class TestRanking:
    def test_a_query_with_nothing_relevant_counts_as_zero(self):
        assert mc.ndcg_score([[0, 0, 0], [2, 0, 1]], [[0.3, 0.2, 0.1], [0.9, 0.1, 0.5]]) == 0.5

    @pytest.mark.parametrize("relevance", [[-2, 1, 0], [2]], ids=["negative", "one document"])
    def test_what_ndcg_refuses(self, relevance):
        with pytest.raises(ValueError, match="y_true"):
            mc.ndcg_score([relevance], [RISING[: len(relevance)]])

    def test_scores_that_differ_only_beyond_float32(self):
        assert mc.ndcg_score([[1, 0, 0]], [[0.5 + 2e-10, 0.5 + 1e-10, 0.5]]) == 1

    def test_an_unsigned_score_of_zero_ranks_last(self):
        assert mc.ndcg_score([[1, 0, 2]], np.uint8([[0, 5, 9]])) == close(0.9502344167898357)
