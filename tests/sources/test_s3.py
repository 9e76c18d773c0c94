"""Files and Delta tables on a real server of the S3 protocol."""

import os
import tempfile

import deltalake
import numpy as np
import pyarrow.fs
import pytest
from source_cases import WRITERS, auc, evaluate, everything_in, load, save, scored, true_auc

import metricore as mc
from metricore._cli import main
from metricore._sources.opening import open_source
from s3_server import KEY, SECRET, s3  # noqa: F401

pytestmark = [pytest.mark.servers, pytest.mark.usefixtures("scratch_folder")]


@pytest.fixture
def server(s3):  # noqa: F811
    return s3


def assert_no_secret(text):
    for secret in (KEY, "up+secret", "up%2Bsecret", "wrong-secret", "endpoint_override="):
        assert secret not in text


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_by_every_kind_of_path(server, suffix):
    first, second = scored(50, 1), scored(70, 2)
    names = [f"t/k=a%2Fb/part 0.{suffix}", f"t/k=c/part 1.{suffix}"]
    for table, name in zip(
        (first, second, first), [*names, f"t/_temporary/0.{suffix}"], strict=True
    ):
        save(table, server.folder / name)
    listed = [*map(server.url, names)]
    for data in (
        server.url("t/"),
        server.url(f"t/k=*/part ?.{suffix}"),
        server.url("t/**"),
        listed,
    ):
        assert auc(data) == pytest.approx(true_auc(first, second))
    assert load(listed, "k") == ["a/b"] * 50 + ["c"] * 70
    source = open_source(server.url("t"))
    assert source.names == ["y", "p", "k"]
    assert source.notes == ["Left out, as no part of the table: s3://bucket/t/_temporary."]


def test_the_ways_to_give_credentials(server, monkeypatch):
    save(table := scored(40), server.folder / "a.parquet")
    url, where = "s3://bucket/a.parquet", {"endpoint_url": server.endpoint}
    of_s3fs = {"key": KEY, "secret": SECRET, "client_kwargs": {**where, "region_name": "us-east-1"}}
    of_deltalake = {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": server.endpoint,
        "AWS_REGION": "us-east-1",
    }
    for data in (
        mc.Files(url, server.filesystem()),
        mc.Files("bucket", server.filesystem()),
        mc.Files(url, storage_options=of_s3fs),
        mc.Files(url, storage_options=of_deltalake),
    ):
        assert auc(data) == pytest.approx(true_auc(table))
    for name, value in of_deltalake.items():
        monkeypatch.setenv(name, value)
    assert auc(f"{url}?region=us-east-1") == pytest.approx(true_auc(table))


def test_more_objects_than_one_page_of_a_listing(server):
    table = scored(2 * 1050)
    for number in range(1050):
        save(
            table[2 * number : 2 * number + 2], server.folder / f"t/{number // 30}/{number}.parquet"
        )
    result = evaluate(server.url("t"))
    assert (result["value"][0], result["rows"][0]) == (pytest.approx(true_auc(table)), 2100)


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "csv", "csv.gz"])
def test_a_file_of_many_requests(server, suffix):
    save(table := scored(250_000), server.folder / f"a.{suffix}")
    for limit in (None, "2MB"):
        assert auc(server.url(f"a.{suffix}"), memory_limit=limit) == pytest.approx(true_auc(table))


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_server_that_stops_midway_gives_its_error_and_leaves_no_file(server, suffix, monkeypatch):
    for number in range(40):
        save(scored(5000, number), server.folder / f"t/{number}.{suffix}")
    os.mkdir("tmp")
    monkeypatch.setattr(tempfile, "tempdir", os.path.abspath("tmp"))
    once = {"retry_strategy": pyarrow.fs.AwsStandardS3RetryStrategy(max_attempts=1)}
    data, seen = mc.Files("s3://bucket/t", storage_options=server.options | once), []

    def stopping(y_true, y_pred):
        seen.append(len(y_true))
        if sum(seen) > 20_000:
            server.stop()
        return y_pred

    with pytest.raises(OSError, match=rf"s3://bucket/t/\d+.{suffix} cannot be read") as caught:
        evaluate(data, ["roc_auc", mc.mean_metric(stopping)], memory_limit="200kB")
    assert 20_000 < sum(seen) < 200_000
    assert os.listdir("tmp") == []
    assert_no_secret(everything_in(caught.value))
    with pytest.raises(OSError, match="s3://bucket/t cannot be read"):
        evaluate(data)


def test_an_object_that_changes_gives_no_number(server):
    save(scored(40), path := server.folder / "t/a.csv")
    sources = [open_source(server.url(name)) for name in ("t", "t/a.csv")]
    path.write_text(path.read_text().replace("\n0,", "\n1,", 1))
    os.utime(path, (1e9, 1e9))
    for source in sources:
        with pytest.raises(ValueError, match=r"s3://bucket/t/a.csv was changed or removed"):
            evaluate(source)


def test_no_error_has_a_secret(server):
    save(scored(40), server.folder / "a.parquet")
    (server.folder / "cut.parquet").write_bytes((server.folder / "a.parquet").read_bytes()[:-9])
    (server.folder / "bad.csv").write_text("y,p\n0,0.1\n1,x\n")
    wrong = server.options | {"secret": "wrong-secret"}
    for data, message in [
        (server.url("a.parquet", "wrong-secret"), "s3://bucket/a.parquet cannot be read"),
        (mc.Files("s3://bucket", storage_options=wrong), "s3://bucket cannot be read"),
        (server.url("a.parquet") + "&unknown=wrong-secret", "s3://bucket/a.parquet cannot be read"),
        (server.url("none.csv"), "No such file or directory: 's3://bucket/none.csv'"),
        (server.url("*.arrow"), r"is found in: 's3://bucket/\*.arrow'"),
        (server.url("cut.parquet"), "s3://bucket/cut.parquet cannot be read, and may be cut"),
        (server.url("bad.csv"), "Line 3 of s3://bucket/bad.csv has 'x'"),
        ([server.url("a.parquet"), server.url("a.*")], "s3://bucket/a.parquet twice"),
    ]:
        with pytest.raises((OSError, ValueError), match=message) as caught:
            evaluate(data)
        assert_no_secret(everything_in(caught.value))


def test_the_commands_take_urls_and_show_no_secret(server, capsys):
    save(scored(400).append_column("month", [np.arange(400) // 200]), server.folder / "a.parquet")
    url, roles = server.url("a.parquet"), ["--y-true", "y", "--y-pred", "p"]
    options = ["--storage-options", *map("=".join, server.options.items())]
    for command in (
        ["evaluate", url, *roles, "-o", "a.html"],
        ["evaluate", "s3://bucket/a.parquet", *roles, *options, "-o", "b.json"],
        ["baseline", url, "-o", "c.json"],
        ["monitor", url, "--baseline", url, "--by", "month", *roles, "-o", "d.html"],
    ):
        assert main(command) == 0
        with open(command[-1], encoding="utf-8") as output:
            assert_no_secret(output.read())
    assert main(["evaluate", url, *roles, url]) == 2
    monitor = ["monitor", url, "--baseline", server.url("c.json"), "--by", "month", *roles]
    assert main(monitor) == 2
    os.rename("c.json", server.folder / "c.json")
    assert main(monitor) == 0
    assert_no_secret("".join(capsys.readouterr()))


def test_a_delta_table(server):
    deltalake.write_deltalake(server.folder / "t", scored(30, 1), partition_by="y")
    deltalake.write_deltalake(server.folder / "t", table := scored(40, 2), mode="overwrite")
    with server.with_partial_status():
        for data in (server.url("t"), mc.Files("s3://bucket/t/", storage_options=server.options)):
            assert auc(data) == pytest.approx(true_auc(table))
    for data in (server.url("t/y=1"), server.url("t/*/*.parquet"), server.url("")):
        with pytest.raises(ValueError, match="s3://bucket/t is a Delta table, whose files"):
            evaluate(data)
    with pytest.raises(ValueError, match=r"pass deltalake.DeltaTable\(url"):
        evaluate(mc.Files("bucket/t", server.filesystem()))
