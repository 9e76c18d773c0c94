"""A URL that is passed where none is taken does not come back in the error, with its password."""

import traceback
from pathlib import Path

import pytest

import metricore as mc

URL = "s3://reader:hunter2@bucket/scores?token=hunter2"
RUN = {"query": {"document": 1}}
CALLS = {
    "metric": lambda url: mc.metric(str(url)),
    "load": lambda url: mc.Accumulator.load(url),
    "save": lambda url: mc.Accumulator("mae").save(url),
    "qrels": lambda url: mc.ranking.evaluate_trec(url, RUN, "map"),
    "run": lambda url: mc.ranking.evaluate_trec(RUN, url, "map"),
    "coco": lambda url: mc.detection.evaluate_coco(url, []),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("kind", [str, Path])
def test_the_error_has_no_password(call, kind):
    with pytest.raises(ValueError, match="is a URL") as caught:
        call(kind(URL))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
