"""Downloads, against a server of the test's own on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from wzgrid.core.errors import WzgridError
from wzgrid.data import download

NAME, CONTENT = "owner/repo/commit/a+b.txt", b"0.5 13.5\n" * 100
PINS = {NAME: hashlib.sha256(CONTENT).hexdigest()}


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(download, "sleep", taken.append)
    return taken


@pytest.fixture
def server(monkeypatch, pauses):
    """The address starts with its answers to each attempt in turn. The last one repeats."""
    monkeypatch.delenv("WZGRID_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.3)
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            script, path = self.path[1:].split("/", 1)
            modes = script.split(",")
            mode, _, wait = modes[min(len(pauses), len(modes) - 1)].partition("~")
            status = int(mode) if mode.isdigit() else 200
            self.send_response(status if path.endswith("a%2Bb.txt") else 404)
            if wait:
                self.send_header("Retry-After", wait)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            bodies = {"good": CONTENT, "altered": CONTENT[::-1]}
            self.wfile.write(bodies.get(mode, CONTENT[:50]))
            if mode == "stalls":
                finished.wait(5)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}/"
        finished.set()
        running.shutdown()


def test_a_download_is_kept_and_fetched_again_only_if_damaged(server, tmp_path):
    path = download.Store(tmp_path, server + "good/", PINS)("a+b.txt")
    assert download.Store(tmp_path, server + "404/", PINS)("a+b.txt").read_bytes() == CONTENT
    path.write_bytes(CONTENT[:10])
    assert download.Store(tmp_path, server + "good/", PINS)("a+b.txt").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("mode", "cause", "retries"),
    [
        ("404", "answered 404", 0),
        ("403", "answered 403", 0),
        ("503", "answered 503", 4),
        ("altered", "sha256 is wrong", 0),
        ("truncated", "no complete answer", 4),
        ("stalls", "no complete answer", 0),
    ],
)
def test_a_failed_download_names_the_file_and_both_ways_out(
    server, pauses, tmp_path, mode, cause, retries
):
    with pytest.raises(WzgridError, match=f"(?s){cause}.*WZGRID_MIRROR.*a\\+b.txt.*quickstart"):
        download.Store(tmp_path, f"{server}{mode}/", PINS)("a+b.txt")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(pauses) == retries


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ("429,good", [1]),
        ("500,502,503,504,good", [1, 2, 4, 8]),
        ("truncated,good", [1]),
        ("429~7,503~86400,429~soon,good", [7, 60, 4]),
    ],
)
def test_a_busy_or_failing_server_is_tried_again(server, pauses, tmp_path, answers, expected):
    path = download.Store(tmp_path, f"{server}{answers}/", PINS)("a+b.txt")
    assert (path.read_bytes(), pauses) == (CONTENT, expected)


def test_a_mirror_is_checked_too(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WZGRID_MIRROR", str(tmp_path))
    store = download.Store(tmp_path / "unused", server + "404/", PINS)
    with pytest.raises(WzgridError, match="lacks"):
        store("a+b.txt")
    (tmp_path / NAME).parent.mkdir(parents=True)
    (tmp_path / NAME).write_bytes(CONTENT[:-1])
    with pytest.raises(WzgridError, match="cut short or altered"):
        store("a+b.txt")
