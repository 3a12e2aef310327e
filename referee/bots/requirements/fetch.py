"""A script that fetches wheels and unpacks them, without running anything that is in them.

It runs in an empty folder, and leaves there either `packages` or a `reason`. It also leaves `asked`
if it turned to an index, `refused` if one would not give something, and `outage` if one failed it.
Its arguments are the referee's own working folder, the most bytes allowed, and the requirements.
"""

import compileall
import hashlib
import importlib
import os
import re
import runpy
import sys
import tempfile
import threading
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

MAX_FILES = 100_000
_NOT_FOUND = 404, 410
_OUR_TROUBLE = 401, 407, 408, 429  # and every 5xx. Any other 4xx may be about the one package


def give_up(reason: str) -> NoReturn:
    Path("reason").write_text(reason, encoding="utf-8")
    os._exit(1)  # from any thread, and past pip's handlers


def too_large(max_bytes: int) -> NoReturn:
    give_up(
        f"its packages are past the limit of {max_bytes / 1024**2:,.0f} MiB or {MAX_FILES:,} "
        "files; list only what the bot imports"
    )


def watch_downloads(max_bytes: int) -> None:
    while True:
        with suppress(OSError):  # pip removes files as we count
            if sum(file.stat().st_size for file in Path("scratch").rglob("*")) > max_bytes:
                too_large(max_bytes)
        time.sleep(0.1)


def refuse_urls() -> None:
    """pip fetches and builds a dependency that a wheel gives as a URL, even with --only-binary.

    It has no option against that, so this steps in where it makes each requirement.
    """
    made = importlib.import_module("pip._internal.req.req_install").InstallRequirement
    make = made.__init__

    def checked(self: Any, req: Any, comes_from: Any, *args: Any, **options: Any) -> None:
        make(self, req, comes_from, *args, **options)
        if req is not None and req.url:
            give_up(
                f"{getattr(comes_from, 'name', 'a package')} needs {req.name} from a URL, which "
                "is not fetched; use another package or version"
            )

    made.__init__ = checked


def note_outages() -> None:
    """pip reports an index that is down just as it reports a package that does not exist."""
    session = importlib.import_module("pip._internal.network.session").PipSession
    send = session.request

    def ask(self: Any, method: str, url: str, *args: Any, **options: Any) -> Any:
        if url.startswith("http"):
            Path("asked").touch()
        try:
            return send(self, method, url, *args, **options)
        except Exception as error:
            said = re.search(r"too many (\d+) error", str(error))
            Path("outage").write_text(f"answered {said[1]}" if said else "did not answer")
            raise

    def watched(self: Any, method: str, url: str, *args: Any, **options: Any) -> Any:
        def status_of(address: str) -> int:
            return int(ask(self, method, address, *args, **options).status_code)

        reply = ask(self, method, url, *args, **options)
        status, (index, _, name) = reply.status_code, url.rstrip("/").rpartition("/")
        # The last package that each index served is noted beside the sets, which are in `..`.
        served = Path("..", f"{hashlib.sha256(index.encode()).hexdigest()[:24]}.served")
        if status < 400:
            if url.startswith("http") and url.endswith("/"):  # a package's page
                Path("served").write_text(name)
                Path("served").replace(served)
        elif status >= 500 or status in _OUR_TROUBLE:
            Path("outage").write_text(f"answered {status}")
        elif status not in _NOT_FOUND:
            # Some indexes answer 403 for a name that they lack, and others when we are shut out.
            shut_out = served.exists() and status_of(f"{index}/{served.read_text()}/") == status
            Path("outage" if shut_out else "refused").write_text(f"answered {status}")
        return reply

    session.request = watched


def download(wanted: list[str], origin: Path) -> None:
    if links := os.environ.get("PIP_FIND_LINKS"):
        os.environ["PIP_FIND_LINKS"] = " ".join(
            (origin / link).as_uri() if os.path.exists(origin / link) else link
            for link in links.split()
        )
    Path("scratch").mkdir()
    tempfile.tempdir = os.path.abspath("scratch")
    refuse_urls()
    note_outages()
    os.environ.setdefault("PIP_RETRIES", "1")  # so that a silent index is known within a minute
    sys.argv = ["pip", "download", "--only-binary=:all:", "--dest=wheels", "--quiet", "--no-input"]
    sys.argv += ["--disable-pip-version-check", "--no-color", "--", *wanted]
    try:
        runpy.run_module("pip", run_name="__main__")
    except SystemExit as ended:
        if ended.code:
            raise


def unpack(max_bytes: int) -> None:
    """Not by `pip install`, which has no limit on size, and writes scripts where a wheel says."""
    size = count = 0
    for wheel in sorted(Path("wheels").iterdir()):
        try:
            with zipfile.ZipFile(wheel) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
                size += sum(member.file_size for member in members)  # zipfile stops at this size
                count += len(members)
                if size > max_bytes or count > MAX_FILES:
                    too_large(max_bytes)
                for member in members:
                    member.filename = re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", member.filename)
                    # Another project of our name must not hide `referee.bot`.
                    if not re.match(r"referee[/.]", member.filename):
                        # `extract` makes no links, and drops ".." and a leading "/".
                        file = archive.extract(member, "packages")
                        os.chmod(file, 0o755 if member.external_attr >> 16 & 0o111 else 0o644)
        except zipfile.BadZipFile:
            give_up(f"{wheel.name} is damaged; use another version")


def main(origin: str, max_bytes: str, *wanted: str) -> None:
    threading.Thread(target=watch_downloads, args=[int(max_bytes)], daemon=True).start()
    download(list(wanted), Path(origin))
    Path("packages").mkdir()
    unpack(int(max_bytes))
    # A confined bot cannot save bytecode, and would compile everything at each start.
    compileall.compile_dir("packages", quiet=2)
    for file in Path("packages").rglob("*"):
        if file.is_file():
            file.chmod(file.stat().st_mode & 0o555)


if __name__ == "__main__":
    main(*sys.argv[1:])
