"""A real server of the S3 protocol on 127.0.0.1, over a folder."""

import contextlib
import http.client
import http.server
import os
import shutil
import socket
import subprocess
import threading
import time
import urllib.parse

import pyarrow.fs
import pytest

KEY, SECRET, REGION = "MADEUPKEY", "made/up+secret", "us-east-1"


class S3Server:
    """Files that are written under ``folder`` are the objects of s3://bucket."""

    def __init__(self, root):
        if (rclone := shutil.which("rclone")) is None:
            if os.environ.get("METRICORE_REQUIRE_SERVERS"):
                pytest.fail("METRICORE_REQUIRE_SERVERS is set, but rclone is not installed")
            pytest.skip("rclone is not installed")
        self.folder = root / "bucket"
        self.folder.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = free.getsockname()
        self.endpoint = "http://{}:{}".format(*address)
        command = [rclone, "serve", "s3", root, "--addr", "{}:{}".format(*address)]
        settings = ["--auth-key", f"{KEY},{SECRET}", "--config", "", "--dir-cache-time", "0s"]
        settings += ["--etag-hash", ""]  # Or it would hash a whole object for each range of it.
        self._process = subprocess.Popen([*command, *settings], stderr=subprocess.DEVNULL)
        while not _is_listening(address):
            assert self._process.poll() is None, "rclone did not start"
            time.sleep(0.02)

    @property
    def options(self):
        return {"key": KEY, "secret": SECRET, "endpoint": self.endpoint, "region": REGION}

    def url(self, path, secret=SECRET):
        """With the keys and the endpoint in it."""
        query = urllib.parse.urlencode({"endpoint_override": self.endpoint, "region": REGION})
        return f"s3://{KEY}:{secret}@bucket/{path}?{query}"

    def filesystem(self):
        return pyarrow.fs.S3FileSystem(
            access_key=KEY, secret_key=SECRET, endpoint_override=self.endpoint, region=REGION
        )

    @contextlib.contextmanager
    def with_partial_status(self):
        """rclone answers a range with status 200, and deltalake insists on 206. This relays it."""
        target = urllib.parse.urlsplit(self.endpoint).netloc

        class Relay(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                with contextlib.closing(http.client.HTTPConnection(target)) as connection:
                    connection.request(self.command, self.path, headers=dict(self.headers))
                    answer = connection.getresponse()
                    is_range = answer.status == 200 and answer.getheader("Content-Range")
                    self.send_response_only(206 if is_range else answer.status)
                    for name, value in answer.getheaders():
                        if name != "Transfer-Encoding":
                            self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(answer.read())

            do_HEAD = do_GET

        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
            threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
            self.endpoint = f"http://127.0.0.1:{relay.server_port}"
            try:
                yield
            finally:
                self.endpoint = f"http://{target}"
                relay.shutdown()

    def stop(self):
        self._process.kill()
        self._process.wait()


def _is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0
