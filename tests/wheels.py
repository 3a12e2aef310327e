"""A folder of wheels that stands in for an index, and bots that need them."""

import os
import threading
import zipfile
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

PLAYS = "from referee.bot import run\nrun(lambda view: view.legal[0])\n"


def offer(folder, monkeypatch):
    """An empty folder, which is now all that pip knows of. The cache is empty too."""
    wheels = folder / "wheels"
    wheels.mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", wheels.as_uri())
    return wheels


@contextmanager
def index(folder, monkeypatch):
    """An index on loopback with the one package `a`. Its `trouble` is a status, or "silent".

    It answers `unknown` for whatever it lacks, and 403 for any path that ends in `barred`.
    """
    wheels, over = offer(folder, monkeypatch), threading.Event()
    (wheels / "a").mkdir()
    wheel(wheels / "a", "a", "1")

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if server.trouble == "silent":
                over.wait()
            elif server.trouble:
                self.send_error(server.trouble)
            elif self.path.endswith(server.barred):
                self.send_error(403)
            elif not self.path.startswith("/a/"):
                self.send_error(server.unknown)
            else:
                super().do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), lambda *a: Handler(*a, directory=wheels)) as server:
        server.trouble, server.unknown, server.barred = None, 404, ()
        for name in ("PIP_NO_INDEX", "PIP_FIND_LINKS", "PIP_EXTRA_INDEX_URL"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            over.set()
            server.shutdown()


def wheel(folder, name, version, needs=(), files=None):
    about = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nProvides-Extra: more"]
    about += [f"Requires-Dist: {need}" for need in needs]
    info = f"{name}-{version}.dist-info"
    contents = {
        f"{name}.py": f"VERSION = {version!r}",
        f"{info}/METADATA": "\n".join(about) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    file = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in (contents | (files or {})).items():
            archive.writestr(path, text)


def needing(folder, wanted, code=""):
    folder.mkdir(exist_ok=True)
    (folder / "bot.toml").write_text('command = ["{python}", "bot.py"]')
    (folder / "bot.py").write_text(f"{code}\n{PLAYS}")
    (folder / "requirements.txt").write_text(wanted)
