import http.server
import os
import re
import shutil
import subprocess
import threading

import pytest
from report_pages import Parsed, hostile_tables

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
ATTACK = """"'></title></svg><img src=/image><script>document.title='ran'</script>$\\x$&amp;"""


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, BROWSERS)), None)
    if found is None:
        if os.environ.get("METRICORE_REQUIRE_BROWSER"):
            pytest.fail("METRICORE_REQUIRE_BROWSER is set, but Chromium is not installed")
        pytest.skip("Chromium is not installed")
    return found


@pytest.fixture
def load(browser, tmp_path):
    """A function from a page to its document once loaded, and the other paths that it asked for."""

    def loaded(page):
        asked = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.end_headers()
                self.wfile.write(page.encode() if self.path == "/" else b"")

            def log_message(self, *message):
                pass

        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever).start()
            command = [
                browser,
                "--headless",
                "--no-sandbox",  # Containers run as root, where it cannot start.
                "--disable-background-networking",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                f"--user-data-dir={tmp_path}",
                "--dump-dom",
                f"http://127.0.0.1:{server.server_port}/",
            ]
            try:
                run = subprocess.run(command, capture_output=True, check=True, timeout=300)
            finally:
                server.shutdown()
        return Parsed(run.stdout.decode()), set(asked) - {"/", "/favicon.ico"}

    return loaded


def test_the_attack_works_on_a_page_that_does_not_escape_it(load):
    document, fetched = load(f"<title>quiet</title><p>{ATTACK}</p>")
    assert (document.texts[0], fetched) == ("ran", {"/image"})


@pytest.mark.parametrize("kind", ["plain", "evaluate", "compare", "monitor"])
def test_text_from_the_data_stays_text_and_nothing_is_fetched(load, kind):
    page = hostile_tables(ATTACK)[kind].to_html(title=ATTACK)
    # The policy is a second line of defence, and would hide a hole in the first.
    page, policies = re.subn('<meta http-equiv="Content-Security-Policy"[^>]*>', "", page)
    document, fetched = load(page)
    assert (policies, fetched) == (1, set())
    assert not {"img", "script", "link", "iframe"} & {*document.tags}
    assert document.text.lstrip().startswith(ATTACK)
    assert any(ATTACK in cell for row in document.rows for cell in row)
    assert document.tags.count("svg") == page.count("<svg") >= (kind != "plain")
    assert "Made with metricore" in document.text
