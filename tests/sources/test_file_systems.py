"""URLs and file systems other than S3, what is asked of them, and secrets."""

import contextlib
import functools
import http.server
import io
import threading
import zipfile
from pathlib import Path

import fsspec
import numpy as np
import pyarrow.fs
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from source_cases import WRITERS, auc, evaluate, everything_in, load, save, scored, true_auc

import metricore as mc
from metricore._sources.files import decoding
from metricore._sources.opening import open_source
from metricore._sources.redaction import redacted

pytestmark = pytest.mark.usefixtures("scratch_folder")

TABLE = scored(60)


class Watched(MemoryFileSystem):
    """A store of its own that counts the bytes read, and calls ``on_open`` and ``on_list``."""

    cachable = False

    def __init__(self, folder, **options):
        super().__init__(**options)
        self.store, self.pseudo_dirs, self.bytes_read = {}, [""], 0
        self.on_open = self.on_list = lambda path: None
        for path in filter(Path.is_file, Path(folder).rglob("*")):
            self.pipe_file(path.as_posix(), path.read_bytes())

    def ls(self, path, **options):
        self.on_list(path)
        return super().ls(path, **options)

    def open(self, path, mode="rb", **options):
        if mode != "rb":
            return super().open(path, mode, **options)
        self.on_open(path)
        store = self

        class Counted(io.BytesIO):
            def read(self, size=-1):
                store.bytes_read += len(content := super().read(size))
                return content

        return Counted(self.store[path].getvalue())


class Flat(fsspec.AbstractFileSystem):
    """Keys without folders, as in an object store. It calls ``on_list``."""

    cachable = False

    def __init__(self, objects, on_list=lambda path: None):
        super().__init__()
        self.objects, self.on_list = objects, on_list

    def info(self, path):
        if path in self.objects:
            return {"name": path, "type": "file", "size": len(self.objects[path])}
        if not self.ls(path):
            raise FileNotFoundError(path)
        return {"name": path, "type": "directory", "size": 0}

    def ls(self, path, detail=True):
        self.on_list(path)
        keys = [key for key in self.objects if key.startswith(f"{path}/")]
        depth = path.count("/") + 2
        folders = {"/".join(key.split("/")[:depth]) for key in keys if key.count("/") >= depth}
        return [{"name": name, "type": "directory", "size": 0} for name in folders] + [
            self.info(key) for key in keys if key.count("/") < depth
        ]

    def _open(self, path, **_):
        return io.BytesIO(self.objects[path])


ROWS = b"y,p\n0,0.2\n1,0.9\n"


@pytest.mark.parametrize("path", ["b/t", "b/t/*", "b/t/*/*.csv", "b/*/k=[12]/a.csv", "b/*/k=1"])
def test_an_empty_object_that_marks_a_folder_hides_no_rows(path):
    objects = {"b/t": b"", "b/t/k=1": b"", "b/t/k=1/a.csv": ROWS, "b/t/k=2/a.csv": ROWS}
    assert evaluate(mc.Files(path, Flat(objects)))["rows"][0] == (2 if path == "b/*/k=1" else 4)


def test_an_object_with_the_name_of_a_folder_is_refused():
    with pytest.raises(ValueError, match=r"b/a.csv is both an object and a folder"):
        evaluate(mc.Files("b", Flat({"b/a.csv": ROWS, "b/a.csv/part-0.csv": ROWS})))


def test_a_partition_of_a_lake_never_passes_for_plain_files_in_silence():
    objects = {"b/t": b"", "b/t/_delta_log/0.json": b"{}", "b/t/k=1/a.csv": ROWS}

    def failing(error):
        def on_list(path):
            if not path.startswith("b/t/k=1"):
                raise error

        return mc.Files("b/t/k=1", Flat(objects, on_list))

    with pytest.raises(ValueError, match="b/t is a Delta table"):
        evaluate(mc.Files("b/t/k=1", Flat(objects)))
    with pytest.raises(OSError, match="cannot be read: timed out"):
        evaluate(failing(TimeoutError("timed out")))
    for denial in (PermissionError(), OSError("AWS Error ACCESS_DENIED during HeadObject")):
        (note,) = evaluate(failing(denial)).notes
        assert note.startswith("The store refuses a look into b/t. If the files are part of")


@pytest.mark.parametrize("rows", [1, 20_000], ids=["fetched whole", "read in ranges"])
def test_an_answer_that_breaks_off_at_the_end_of_a_line_gives_no_number(rows):
    store = Flat({"b/a.csv": ROWS + b"1,0.1\n" * rows})
    store._open = lambda path, **_: io.BytesIO(store.objects[path][:-6])
    with pytest.raises(OSError, match=r"b/a.csv cannot be read: It breaks off after"):
        evaluate(mc.Files("b/a.csv", store))


def test_a_file_url_is_a_local_path():
    save(TABLE, "my t/a.csv")
    folder = Path("my t").absolute()
    for data in (folder.as_uri(), f"file://{folder}", mc.Files("my t", fsspec.filesystem("file"))):
        assert auc(data) == pytest.approx(true_auc(TABLE))
    with pytest.raises(ValueError, match="names the host 'folder'"):
        evaluate(folder.as_uri().replace("//", "//folder", 1))


@pytest.mark.parametrize("path", ["d", "d/", "d/*", "d/*/*.csv", "d/**/*.csv", "*/k=[12]", "d/**"])
@pytest.mark.parametrize("library", ["pyarrow", "fsspec"])
def test_a_file_system_gives_what_the_local_one_does(library, path):
    names = ["k=1/a.csv", "k=2/b.csv", "k=2/.c.csv", "k=2/_temporary/d.csv", "k=2/deep/e.csv"]
    for number, name in enumerate(names):
        save(scored(2, number), f"d/{name}")
    Path("d/_SUCCESS").touch()
    local = pyarrow.fs.SubTreeFileSystem(str(Path.cwd()), pyarrow.fs.LocalFileSystem())
    files = mc.Files(path, local if library == "pyarrow" else Watched("d"))
    if path == "d/**":  # It matches each folder, and its files again.
        assert sorted(load(files, "p")) == sorted(load(path, "p"))
    else:
        assert (load(files, "p"), load(files, "k")) == (load(path, "p"), load(path, "k"))
    assert len(open_source(files).notes) == len(open_source(path).notes)


def test_the_urls_of_fsspec():
    save(TABLE, "a.csv")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write("a.csv", "t/a.csv")
    memory = fsspec.filesystem("memory")
    memory.put_file("a.csv", "/bucket/t/a.csv")
    for data in ("memory://bucket/t", mc.Files("memory://bucket/*/*", memory), "zip://t/*::a.zip"):
        assert auc(data) == pytest.approx(true_auc(TABLE))
    assert open_source("memory://bucket").locate(0) == "line 2 of memory://bucket/t/a.csv"
    memory.rm("/bucket", recursive=True)
    Path("b.zip").write_bytes(Path("a.zip").read_bytes())
    assert evaluate(["zip://t/a.csv::a.zip", "zip://t/*::b.zip"])["rows"][0] == 120
    with pytest.raises(ValueError, match="twice"):
        evaluate(["zip://t/a.csv::a.zip", "zip://t/*::a.zip"])


def test_only_the_used_columns_of_parquet_are_fetched():
    table, rng = scored(30_000), np.random.default_rng(0)
    for number in range(10):
        table = table.add_column(1, f"x{number}", [rng.random(30_000)])
    save(table, "d/a.parquet")
    store = Watched("d")
    assert auc(mc.Files("d", store)) == pytest.approx(true_auc(table))
    assert store.bytes_read < Path("d/a.parquet").stat().st_size / 7


@pytest.mark.parametrize("suffix", [suffix for suffix in WRITERS if suffix != "xlsx"])
def test_small_files_are_opened_and_read_side_by_side(suffix):
    for number in range(8):
        save(TABLE, f"d/{number}.{suffix}")
    store, all_eight = Watched("d"), threading.Barrier(8, timeout=20)
    store.on_open = lambda path: all_eight.wait()
    source = open_source(mc.Files("d", store))
    store.on_open = lambda path: None
    source.schema(["p"])
    for file in source.files:  # It stops early, and keeps as many as it happened to have fetched.
        file.close()
    store.on_open = lambda path: all_eight.wait()
    assert source.load(["p"]).num_rows == 8 * 60


def test_remote_text_is_parsed_on_no_more_threads_than_local_text(monkeypatch):
    monkeypatch.setattr(decoding, "CHUNK_BYTES", 64)
    mc.set_num_threads(1)
    source = open_source(mc.Files("b/a.csv", Flat({"b/a.csv": ROWS + b"1,0.1\n" * 12_000})))
    with contextlib.closing(source.batches(["p"], batch_bytes=8000)) as batches:
        next(batches)
        assert sum("metricore-reader" in thread.name for thread in threading.enumerate()) == 1


@pytest.mark.parametrize("step", ["on_list", "on_open"])
def test_a_failure_below_the_top_folder_is_an_error_without_secrets(step):
    save(TABLE, "d/1/a.parquet"), save(TABLE, "d/2/b.parquet")
    store = Watched("d", password="hunter2")

    def fail(path):
        if "/2" in path:
            raise ConnectionError("hunter2 is refused by https://host/b?sig=s3cr3t")

    setattr(store, step, fail)
    with pytest.raises(OSError, match=r"cannot be read: \*\*\* is refused by https://host/b$") as e:
        evaluate(mc.Files("d", store))
    assert "hunter2" not in everything_in(e.value)


def test_a_signed_web_address():
    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            return super().send_head() if "sig=s3cr3t" in self.path else self.send_error(403)

        def log_message(self, *_):
            pass

    save(TABLE, "a.parquet")
    handler = functools.partial(Handler, directory=Path.cwd())
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.parquet"
        try:
            source = open_source(f"{url}?sig=s3cr3t&path=x/k=1/b")
            assert (source.names, source.origin) == (["y", "p"], "a.parquet")
            assert source.locate(0) == f"row 0 of {url}"
            with pytest.raises(OSError, match=f"{url} cannot be read: 403") as caught:
                evaluate(f"{url}?sig=expired")
            assert "expired" not in everything_in(caught.value)
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3://key:se/cr+et=@bucket/k=1/a.csv?region=x", "s3://bucket/k=1/a.csv"),
        ("s3://key:7/secret@bucket/a.csv", "s3://bucket/a.csv"),
        ("sftp://ann:p@ss?word@host/a.csv", "sftp://host/a.csv"),
        ("https://token@host:8080/a@b.csv?s3cr3t", "https://host:8080/a@b.csv"),
        ("az://box/a.csv?sv=1&sig=a%2Fb%3D", "az://box/a.csv"),
        ("zip://a.csv::https://ann:pw@host/a.zip?sig=1", "zip://a.csv::https://host/a.zip"),
        ("s3://bucket/day=?/user=a@b.c/part-?.csv", "s3://bucket/day=?/user=a@b.c/part-?.csv"),
    ],
)
def test_a_url_is_shown_without_its_credentials(url, shown):
    assert redacted(f"See {url}.") == f"See {shown}."
    files = mc.Files([url], storage_options={"token": "t"}, sheet="S")
    assert repr(files) == f"Files([{shown!r}], storage_options=..., sheet='S')"


@pytest.mark.parametrize(
    "call",
    [
        lambda: mc.Files(["s3://a:hunter2@bucket", 1]),
        lambda: mc.Files("a", "s3://a:hunter2@bucket"),
        lambda: mc.Files("a", storage_options="hunter2"),
        lambda: mc.Files("a", fsspec.filesystem("memory"), {"key": "hunter2"}),
        lambda: evaluate(Path("s3://a:hunter2@bucket/a.csv")),
        lambda: evaluate("unknown://a:hunter2@bucket/a.csv"),
    ],
)
def test_bad_arguments_are_not_echoed(call):
    with pytest.raises((ValueError, OSError)) as caught:
        call()
    assert "hunter2" not in everything_in(caught.value)
