"""Downloads, against a server of the test's own on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from wzgrid.core.errors import WzgridError
from wzgrid.data import download

NAME, CONTENT = "owner/repo/commit/a+b.txt", b"0.5 13.5\n" * 100


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("WZGRID_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "registry", lambda: {NAME: hashlib.sha256(CONTENT).hexdigest()})
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.3)
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mode, path = self.path[1:].split("/", 1)
            self.send_response(200 if mode != "missing" and path.endswith("a%2Bb.txt") else 404)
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
    path = download.Store(tmp_path, server + "good/")("a+b.txt")
    assert download.Store(tmp_path, server + "missing/")("a+b.txt").read_bytes() == CONTENT
    path.write_bytes(CONTENT[:10])
    assert download.Store(tmp_path, server + "good/")("a+b.txt").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("missing", "answered 404"),
        ("altered", "sha256 is wrong"),
        ("truncated", "no complete answer"),
        ("stalls", "no complete answer"),
    ],
)
def test_a_failed_download_names_the_file_and_both_ways_out(server, tmp_path, mode, cause):
    with pytest.raises(WzgridError, match=f"(?s){cause}.*WZGRID_MIRROR.*a\\+b.txt.*quickstart"):
        download.Store(tmp_path, f"{server}{mode}/")("a+b.txt")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_mirror_is_checked_too(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WZGRID_MIRROR", str(tmp_path))
    store = download.Store(tmp_path / "unused", server + "missing/")
    with pytest.raises(WzgridError, match="lacks"):
        store("a+b.txt")
    (tmp_path / NAME).parent.mkdir(parents=True)
    (tmp_path / NAME).write_bytes(CONTENT[:-1])
    with pytest.raises(WzgridError, match="cut short or altered"):
        store("a+b.txt")
