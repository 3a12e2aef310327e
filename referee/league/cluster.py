"""Plays matches on a Dask cluster, with the same function that local workers call."""

import io
import logging
import secrets
import tarfile
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from referee import __version__
from referee.bots import folders
from referee.bots.files import own_files
from referee.bots.manifest import Bot, Excluded
from referee.bots.startup_check import StartupCheck, run_check
from referee.errors import BadInput, CannotContinue
from referee.extras import from_extra
from referee.league.context import Watcher
from referee.league.match import MatchJob, Worker
from referee.league.pool import TICK_SECONDS, Done
from referee.store.records import PlayedMatch

with from_extra("cluster", "--cluster needs Dask"):
    import distributed
    from distributed.comm.core import CommClosedError

_CONNECT_SECONDS = 10
_TASKS_A_THREAD = 2
_MATCHES_A_TASK = 16  # at most. Bots are kept for one task only, so that none outlives the run
MAX_SHIPPED_BYTES = 1024**3


class Depot(distributed.WorkerPlugin):
    """Carries the bots' files to every worker, those that join later included."""

    def __init__(self, archives: dict[str, bytes]) -> None:
        self._archives = archives  # by the bot's path on the machine that sent it

    def setup(self, worker: Any) -> None:
        self._root = Path(tempfile.mkdtemp(prefix="referee-", dir=worker.local_directory))
        self._lock = threading.Lock()
        self._homes: dict[str, Path] = {}
        self._tried: set[tuple[object, ...]] = set()

    def teardown(self, worker: Any) -> None:
        folders.remove(self._root)

    def localise(self, bot: Bot, job: MatchJob) -> Bot:
        """The bot as it is on this worker, unpacked and built the first time it is wanted."""
        with self._lock:
            if bot.kind != "sample":
                bot = replace(bot, path=str(self._unpack(bot.path)), copy="")
            if bot.language:  # what was shipped is its copy, with the library in it
                bot = replace(bot, kind="folder", copy=bot.path)
            if bot.kind == "archive":  # what was shipped is its unpacked folder
                bot = replace(bot, kind="folder")
            recipe = bot.path, bot.build, bot.command, bot.install_requirements
            if recipe not in self._tried:
                if job.sandbox and not self._tried:
                    job.sandbox.require()
                (verdict,) = run_check(StartupCheck([bot], job.rules, job.limits, job.sandbox))
                # It passed on the organiser's machine, so this is no fault of the bot's.
                if isinstance(verdict, Excluded):
                    raise CannotContinue(f"{bot.name} fails on a cluster worker: {verdict.reason}")
                self._tried.add(recipe)
        return bot

    def _unpack(self, path: str) -> Path:
        if path not in self._homes:
            folder = self._root / str(len(self._homes))
            with tarfile.open(fileobj=io.BytesIO(self._archives[path])) as archive:
                archive.extraction_filter = lambda member, _: member  # we packed it ourselves
                archive.extractall(folder)
            self._homes[path] = folder.resolve() / Path(path).name
        return self._homes[path]


def _play_remotely(depot: str, version: str, run: list[MatchJob]) -> list[PlayedMatch]:
    if version != __version__:
        raise CannotContinue(f"a cluster worker has referee {__version__}, not {version}")
    plugin = distributed.get_worker().plugins[depot]
    assert isinstance(plugin, Depot)
    jobs = [job._replace(bots=[plugin.localise(bot, job) for bot in job.bots]) for job in run]
    with Worker() as worker:
        return [worker.play(job) for job in jobs]


class Cluster:
    keeps_bots = True

    def __init__(self, address: str, results: Path, watcher: Watcher) -> None:
        # Dask logs a traceback for errors that it also raises, and its client has its own level.
        for logger in ("distributed", "distributed.client"):
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        self._address, self._results, self._watcher = address, results, watcher
        self._shipped: set[str] | None = None  # the paths of the bots
        self._flying: dict[int, Any] = {}  # by ticket
        self._tickets = count()
        self._threads = 0
        self._depot = f"referee-{secrets.token_hex(8)}"
        try:
            self._client: Any = distributed.Client(  # type: ignore[no-untyped-call]
                address, timeout=_CONNECT_SECONDS
            )
        except (OSError, ValueError) as error:
            raise BadInput(f"--cluster: no Dask scheduler answers at {address}: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(Exception):  # the scheduler may be gone, or never have had the depot
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._depot)
        self._client.close()

    def expect(self, bots: Iterable[Bot]) -> None:
        own = [bot for bot in bots if bot.kind != "sample"]
        if self._shipped is not None and self._shipped.issuperset(bot.path for bot in own):
            return
        archives = _pack(own, self._results)
        with self._blamed():
            self._client.register_plugin(Depot(archives), name=self._depot)
            self._count_threads()
        self._shipped = set(archives)
        if not self._threads:
            self._watcher.notice(f"Waiting for a worker to join {self._address}")

    def room(self, tasks: int, waiting: int) -> int:
        most = _TASKS_A_THREAD * max(1, self._threads)
        return 0 if tasks >= most else max(1, min(_MATCHES_A_TASK, waiting // most))

    def start(self, jobs: list[MatchJob]) -> int:
        ticket, given = next(self._tickets), (self._depot, __version__, jobs)
        with self._blamed():
            self._flying[ticket] = self._client.submit(_play_remotely, *given, pure=False)
        return ticket

    def stop(self, ticket: int) -> None:
        del self._flying[ticket]  # which Dask takes as cancelling it

    def finished(self) -> Iterator[Done]:
        with self._blamed():
            with suppress(TimeoutError):
                flying = set(self._flying.values())
                distributed.wait(flying, TICK_SECONDS, "FIRST_COMPLETED")  # type: ignore[no-untyped-call]
            ready = [ticket for ticket, future in self._flying.items() if future.done()]
            done = [Done(ticket, self._flying[ticket].result()) for ticket in ready]
            self._count_threads()
        yield from (one for one in done if self._flying.pop(one.ticket, None))
        self._watcher.tick()

    def dismiss_bots(self) -> None:
        pass

    def _count_threads(self) -> None:
        self._threads = sum(map(int, self._client.nthreads().values()))

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except CannotContinue:
            raise
        except (Exception, distributed.CancelledError) as error:
            raise CannotContinue(self._explained(error)) from None

    def _explained(self, error: BaseException) -> str:
        if self._client.status != "running" or isinstance(error, CommClosedError):
            return f"lost the Dask scheduler at {self._address}"
        # Dask sends some errors as their text, and wraps others in one of its own.
        said = repr(error.__cause__ or error)
        if "ModuleNotFoundError" in said:
            return (
                f"the cluster at {self._address} cannot import what it needs; install referee "
                f"{__version__} on the scheduler and on every worker. It said: {said}"
            )
        return f"the cluster at {self._address} failed: {said}"


def _pack(bots: list[Bot], results: Path) -> dict[str, bytes]:
    homes = {bot.path: Path(bot.copy or bot.path) for bot in bots}
    contents = {path: own_files(home, results) for path, home in homes.items()}
    if sum(f.lstat().st_size for own in contents.values() for f in own) > MAX_SHIPPED_BYTES:
        raise BadInput("--cluster: the bots' files are past the limit of 1 GiB in all")
    archives = {}
    for path, home in homes.items():
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
            for file in dict.fromkeys([home, *contents[path]]):
                archive.add(file, Path(path).name / file.relative_to(home), recursive=False)
        archives[path] = packed.getvalue()
    return archives
