"""Every rank gets the value of all rows. Threads stand in for the processes of a job."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from accumulator_cases import ROWS, each_case, sampled_cases
from logit_cases import LOGIT_CASES

import metricore as mc
from metricore._engine.accumulators.across_ranks import RankAccumulator
from metricore._engine.executors.ranks import Ranks


def on_ranks(size, work):
    """What ``work(rank, ranks)`` gives or raises on each, and the bytes that each was sent."""
    barrier, posted, received = threading.Barrier(size, timeout=60), [None] * size, [0] * size

    def run(rank):
        def all_to_all(outgoing):
            posted[rank] = outgoing
            barrier.wait()
            incoming = [each[rank] for each in posted]
            received[rank] += sum(map(len, incoming))
            barrier.wait()
            return incoming

        try:
            return work(rank, Ranks(size, all_to_all))
        except threading.BrokenBarrierError:
            pytest.fail("A rank was left waiting.")
        except (ValueError, RuntimeError) as error:
            return error

    with ThreadPoolExecutor(size) as pool:
        return [*pool.map(run, range(size))], received


def results_of(metrics, shards, **settings):
    def work(rank, ranks):
        accumulator = RankAccumulator(metrics, **settings)
        for batch in shards[rank]:
            accumulator.update(**batch)
        return accumulator.result_of(accumulator.metrics, ranks)

    return on_ranks(len(shards), work)


def shards_of(columns, borders):
    spans = map(slice, borders, borders[1:])
    return [[{name: own[rows] for name, own in columns.items()}] for rows in spans]


@sampled_cases
@each_case
def test_uneven_and_empty_ranks_give_the_value_of_one_call(case):
    shards = shards_of(case.columns, [0, 0, 1, ROWS // 3, ROWS])
    first, *others = results_of({"value": case.metric}, [*shards, []])[0]
    case.assert_agrees(first["value"])
    assert all(np.array_equal(other["value"], first["value"], equal_nan=True) for other in others)


@pytest.mark.parametrize("case", LOGIT_CASES[-40:], ids=lambda case: case.id)
def test_logits_on_several_ranks(case):
    shards = shards_of({"y_true": case.y_true, "y_pred": case.logits}, [0, 2, 2, 300])
    for result in results_of({"value": case.metric}, shards, from_logits=True)[0]:
        assert result["value"] == pytest.approx(case.expected(), rel=1e-11)


def random_rows(rows, distinct=2**24):
    rng = np.random.default_rng(0)
    scores = (rng.integers(0, distinct, rows) / distinct).astype(np.float32)
    return {"y_true": rng.random(rows) < scores, "y_pred": scores}


@pytest.mark.parametrize("distinct", [2**24, 3])
def test_no_rank_is_sent_all_scores(distinct):
    columns = random_rows(1_000_000, distinct)
    results, received = results_of("roc_auc", shards_of(columns, range(0, 1_000_001, 125_000)))
    assert results == [{"roc_auc": mc.roc_auc_score(*columns.values())}] * 8
    assert max(received) < columns["y_pred"].nbytes / 4


def test_more_ranks_than_a_shuffle_splits_into_at_once():
    columns = random_rows(3500) | {"group": np.arange(3500) % 101}
    shards = shards_of(columns, range(0, 3501, 100))
    expected = {name: mc.metric(name)(**columns) for name in ("roc_auc", "ndcg@5")}
    assert results_of([*expected], shards)[0] == [pytest.approx(expected, rel=1e-12)] * 35


def test_bins_of_scores_merge_like_any_bounded_state():
    columns, whole = random_rows(5000), mc.Accumulator("roc_auc", exact=False)
    whole.update(**columns)
    results = results_of("roc_auc", shards_of(columns, [0, 10, 10, 5000]), exact=False)[0]
    assert results == [pytest.approx(whole.result())] * 3


@pytest.mark.parametrize("metric", ["roc_auc", "log_loss", "group_auc", "f1"])
def test_rows_that_clash_only_across_ranks_are_an_error_on_all(metric):
    rows = {"y_true": np.array([0, 1, 1, 2]), "y_pred": np.array([0, 1, 1, 1]), "group": [5] * 4}
    errors = results_of(metric, shards_of(rows, [0, 2, 4]))[0]
    assert [isinstance(error, ValueError) for error in errors] == [True, True]


def test_a_fault_of_one_rank_is_raised_on_all():
    def work(rank, ranks):
        return RankAccumulator("mae").result_of(["mae"], ranks, "It broke." * (rank == 1))

    assert [*map(str, on_ranks(3, work)[0])] == ["On rank 1: It broke."] * 3


def test_a_failure_in_the_middle_of_a_shuffle_reaches_all_ranks():
    def work(rank, ranks):
        shuffled = ranks.partitioned(lambda: rank).shuffle(lambda value, *_: [value] * 2, sum, 2)
        return shuffled.map(lambda total: total / rank).collect()

    assert [*map(repr, on_ranks(2, work)[0])] == ["RuntimeError('On rank 0: division by zero')"] * 2


def test_ranks_with_other_metrics_or_without_any_rows_are_errors():
    def work(rank, ranks):
        return RankAccumulator({"loss": ["mae", "rmse"][rank]}).result_of(["loss"], ranks)

    assert all("different metrics" in str(error) for error in on_ranks(2, work)[0])
    assert all("No batch has had a row" in str(error) for error in results_of("mae", [[], []])[0])
