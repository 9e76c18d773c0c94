"""Files and Delta tables on a real server of the S3 protocol."""

import os
import shutil
import tempfile

import deltalake
import numpy as np
import pyarrow.fs
import pytest
from source_cases import WRITERS, auc, evaluate, everything_in, load, save, scored, true_auc

import metricore as mc
from metricore._cli import main
from metricore._sources.files import urls
from metricore._sources.opening import open_source
from metricore._sources.redaction import Url
from s3_server import KEY, SECRET

pytestmark = [pytest.mark.servers, pytest.mark.usefixtures("scratch_folder")]


def assert_no_secret(text):
    for secret in (KEY, "up+secret", "up%2Bsecret", "wrong-secret", "endpoint_override="):
        assert secret not in text


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_by_every_kind_of_path(s3_server, suffix):
    first, second = scored(50, 1), scored(70, 2)
    names = [f"t/k=a%2Fb/part 0.{suffix}", f"t/k=c/part 1.{suffix}"]
    for table, name in zip(
        (first, second, first), [*names, f"t/_temporary/0.{suffix}"], strict=True
    ):
        save(table, s3_server.folder / name)
    listed = [*map(s3_server.url, names)]
    for data in (
        s3_server.url("t/"),
        s3_server.url(f"t/k=*/part ?.{suffix}"),
        s3_server.url("t/**"),
        listed,
    ):
        assert auc(data) == pytest.approx(true_auc(first, second))
    assert load(listed, "k") == ["a/b"] * 50 + ["c"] * 70
    source = open_source(s3_server.url("t"))
    assert source.names == ["y", "p", "k"]
    assert source.notes == ["Left out, as no part of the table: s3://bucket/t/_temporary."]


def test_the_ways_to_give_credentials(s3_server, monkeypatch):
    save(table := scored(40), s3_server.folder / "a.parquet")
    url, where = "s3://bucket/a.parquet", {"endpoint_url": s3_server.endpoint}
    of_s3fs = {"key": KEY, "secret": SECRET, "client_kwargs": {**where, "region_name": "us-east-1"}}
    of_deltalake = {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": s3_server.endpoint,
        "AWS_REGION": "us-east-1",
    }
    for data in (
        mc.Files(url, s3_server.filesystem()),
        mc.Files("bucket", s3_server.filesystem()),
        mc.Files(url, storage_options=of_s3fs),
        mc.Files(url, storage_options=of_deltalake),
    ):
        assert auc(data) == pytest.approx(true_auc(table))
    for name, value in of_deltalake.items():
        monkeypatch.setenv(name, value)
    assert auc(f"{url}?region=us-east-1") == pytest.approx(true_auc(table))


def test_storage_options_keep_the_endpoint_of_the_environment(monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL_S3", raising=False)
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
    for given, endpoint in [({}, "http://127.0.0.1:1"), ({"endpoint": "127.0.0.1"}, "127.0.0.1")]:
        settings = urls._s3_settings(Url.parse("s3://bucket"), {"key": KEY} | given)
        assert settings["endpoint_override"] == endpoint


def test_more_objects_than_one_page_of_a_listing(s3_server):
    table = scored(2 * 1050)
    for number in range(1050):
        save(
            table[2 * number : 2 * number + 2],
            s3_server.folder / f"t/{number // 30}/{number}.parquet",
        )
    result = evaluate(s3_server.url("t"))
    assert (result["value"][0], result["rows"][0]) == (pytest.approx(true_auc(table)), 2100)


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "csv", "csv.gz"])
def test_a_file_of_many_requests(s3_server, suffix):
    save(table := scored(250_000), s3_server.folder / f"a.{suffix}")
    for limit in (None, "2MB"):
        assert auc(s3_server.url(f"a.{suffix}"), memory_limit=limit) == pytest.approx(
            true_auc(table)
        )


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_server_that_stops_midway_gives_its_error_and_leaves_no_file(
    s3_server, suffix, monkeypatch
):
    for number in range(40):
        save(scored(5000, number), s3_server.folder / f"t/{number}.{suffix}")
    os.mkdir("tmp")
    monkeypatch.setattr(tempfile, "tempdir", os.path.abspath("tmp"))
    once = {"retry_strategy": pyarrow.fs.AwsStandardS3RetryStrategy(max_attempts=1)}
    data, seen = mc.Files("s3://bucket/t", storage_options=s3_server.options | once), []

    def stopping(y_true, y_pred):
        seen.append(len(y_true))
        if sum(seen) > 20_000:
            s3_server.stop()
        return y_pred

    with pytest.raises(OSError, match=rf"s3://bucket/t/\d+.{suffix} cannot be read") as caught:
        evaluate(data, ["roc_auc", mc.mean_metric(stopping)], memory_limit="200kB")
    assert 20_000 < sum(seen) < 200_000
    assert os.listdir("tmp") == []
    assert_no_secret(everything_in(caught.value))
    with pytest.raises(OSError, match="s3://bucket/t cannot be read"):
        evaluate(data)


def test_an_object_that_changes_gives_no_number(s3_server):
    save(scored(40), path := s3_server.folder / "t/a.csv")
    sources = [open_source(s3_server.url(name)) for name in ("t", "t/a.csv")]
    path.write_text(path.read_text().replace("\n0,", "\n1,", 1))
    os.utime(path, (1e9, 1e9))
    for source in sources:
        with pytest.raises(ValueError, match=r"s3://bucket/t/a.csv was changed or removed"):
            evaluate(source)


def test_no_error_has_a_secret(s3_server):
    save(scored(40), s3_server.folder / "a.parquet")
    (s3_server.folder / "cut.parquet").write_bytes(
        (s3_server.folder / "a.parquet").read_bytes()[:-9]
    )
    (s3_server.folder / "bad.csv").write_text("y,p\n0,0.1\n1,x\n")
    wrong = s3_server.options | {"secret": "wrong-secret"}
    for data, message in [
        (s3_server.url("a.parquet", "wrong-secret"), "s3://bucket/a.parquet cannot be read"),
        (mc.Files("s3://bucket", storage_options=wrong), "s3://bucket cannot be read"),
        (
            s3_server.url("a.parquet") + "&unknown=wrong-secret",
            "s3://bucket/a.parquet cannot be read",
        ),
        (s3_server.url("none.csv"), "No such file or directory: 's3://bucket/none.csv'"),
        (s3_server.url("*.arrow"), r"is found in: 's3://bucket/\*.arrow'"),
        (s3_server.url("cut.parquet"), "s3://bucket/cut.parquet cannot be read, and may be cut"),
        (s3_server.url("bad.csv"), "Line 3 of s3://bucket/bad.csv has 'x'"),
        ([s3_server.url("a.parquet"), s3_server.url("a.*")], "s3://bucket/a.parquet twice"),
    ]:
        with pytest.raises((OSError, ValueError), match=message) as caught:
            evaluate(data)
        assert_no_secret(everything_in(caught.value))


def test_the_commands_take_urls_and_show_no_secret(s3_server, capsys):
    save(
        scored(400).append_column("month", [np.arange(400) // 200]), s3_server.folder / "a.parquet"
    )
    url, roles = s3_server.url("a.parquet"), ["--y-true", "y", "--y-pred", "p"]
    options = ["--storage-options", *map("=".join, s3_server.options.items())]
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
    monitor = ["monitor", url, "--baseline", s3_server.url("c.json"), "--by", "month", *roles]
    assert main(monitor) == 2
    os.rename("c.json", s3_server.folder / "c.json")
    assert main(monitor) == 0
    assert_no_secret("".join(capsys.readouterr()))


def test_a_delta_table(s3_server):
    deltalake.write_deltalake(s3_server.folder / "t", scored(30, 1), partition_by="y")
    deltalake.write_deltalake(s3_server.folder / "t", table := scored(40, 2), mode="overwrite")
    shutil.copytree(s3_server.folder / "t", s3_server.folder / "z #1")
    with s3_server.with_partial_status():
        for data in (
            s3_server.url("z #1"),
            s3_server.url("t"),
            mc.Files("s3://bucket/t/", storage_options=s3_server.options),
        ):
            assert auc(data) == pytest.approx(true_auc(table))
    for data in (s3_server.url("t/y=1"), s3_server.url("t/*/*.parquet"), s3_server.url("")):
        with pytest.raises(ValueError, match="s3://bucket/t is a Delta table, whose files"):
            evaluate(data)
    with pytest.raises(ValueError, match=r"pass deltalake.DeltaTable\(url"):
        evaluate(mc.Files("bucket/t", s3_server.filesystem()))


def test_a_saved_baseline_is_read_from_a_url_and_no_error_repeats_its_keys(s3_server):
    data = scored(90).append_column("day", [np.arange(90) % 2])
    (baseline := mc.Baseline.fit(data, ["p"])).save(s3_server.folder / "saved.json")
    found = mc.monitor(data, s3_server.url("saved.json"), by="day", y_pred="p")
    assert found.to_json() == mc.monitor(data, baseline, by="day", y_pred="p").to_json()
    assert_no_secret(found.to_html())
    for call in (mc.Baseline.load, baseline.save, found.to_csv):
        with pytest.raises((OSError, ValueError)) as raised:
            call(s3_server.url("absent.json"))
        assert_no_secret(everything_in(raised.value))
