"""Serves a league until it is stopped."""

import gc
import logging
import signal
import socket
import sys
import time
from contextlib import ExitStack, suppress
from datetime import datetime
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

import trio

from referee.display.pages.paths import PathHider
from referee.display.pages.templating import templates
from referee.display.text import command, plain
from referee.errors import BadInput, CannotContinue
from referee.extras import from_extra
from referee.host.event_loop import run_async
from referee.host.sandbox import Sandbox
from referee.league import vouching
from referee.site import people
from referee.site.pages.taking_part import has_passed
from referee.site.runner import Runner
from referee.site.staff_changes import follow_until_flag
from referee.site.times import with_zone
from referee.store.files import InUse, sole_writer
from referee.store.private import PrivateFolder
from referee.store.reader import Results, open_results, read_present
from referee.store.writer import open_writer

with from_extra("serve", "serve needs Starlette and Hypercorn"):
    import python_multipart  # noqa: F401  # which Starlette would miss only at the first upload

    from referee.site.connections import Connections, room_for_connections
    from referee.site.routes.application import application
    from referee.site.state import Site
    from referee.site.uploads import UploadLimits

_FIRST_STAFF = "organiser"
_IN_CLEAR = "Tokens and uploads cross the network unencrypted. Put a proxy with TLS in front."
_SWITCH_SECONDS = 0.0002
_BETWEEN_COLLECTIONS = 1000  # times as long as the last one took


class Hosting(NamedTuple):
    """What `serve --submissions` was told."""

    megabytes: int
    an_hour: int
    until: datetime | None
    until_given: bool  # for `--until none` lifts the deadline


def serve(
    path: Path,
    host: str,
    port: int,
    hosting: Hosting | None,
    jobs: int | None,
    first_round: bool = False,
    trust: bool = False,
) -> None:
    """With `first_round`, even a site that takes no uploads plays what round 1 lacks."""
    takes_uploads = hosting is not None
    with ExitStack() as stack:
        with open_results(path) as results:
            environment = templates(results, PathHider(results), site=True)
            first_round = first_round and results.plan.round == 1 and not results.complete
            sandbox = _sandbox_of(results) if hosting else None
        if hosting or first_round:
            vouching.vouch(path, trust, lambda said: print(plain(said), file=sys.stderr))
            with open_writer(path) as output:
                vouching.convert(output)
        if sandbox:  # only now, since trying it runs programs from the folders that it shows
            sandbox.require()
        private = PrivateFolder(path)
        if hosting:
            people.host(private)
            try:
                stack.enter_context(sole_writer(private.folder / "site"))
            except InUse:
                raise BadInput(f"{path}: another site is taking its uploads") from None
        listener = stack.enter_context(_listen(host, port))
        if hosting:  # only now, so that a site which cannot start changes no deadline
            _tell_deadline(private, hosting)
            with suppress(CannotContinue):  # a full disk must not keep the site from starting
                private.keep_local_url(_local_url(host, listener))
        runner = Runner(path, jobs, takes_uploads, first_round)
        limits = UploadLimits(hosting.megabytes, hosting.an_hour) if hosting else None
        site = Site(path, private, runner, environment, limits)
        most = room_for_connections()
        logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes what was sent

        async def run() -> None:
            async with trio.open_nursery() as tasks:
                await tasks.start(_stop_at_signal, tasks.cancel_scope)
                await tasks.start(_keep_readers_moving)
                await tasks.start(site.pages.run)
                await tasks.start(runner.run)
                tasks.start_soon(site.audit_finals)
                if takes_uploads:
                    await tasks.start(site.watch_disk)
                    tasks.start_soon(site.watch_sandbox)
                    await tasks.start(site.games.run)
                _announce(path, host, listener, takes_uploads)
                if takes_uploads and not private.links.staff_names():
                    _offer_staff_link(path, private.public_url() or _local_url(host, listener))
                await Connections(application(site), most).serve(listener)

        run_async(run)
    raise KeyboardInterrupt


def _sandbox_of(results: Results) -> Sandbox:
    people.require_league(results)
    if not (sandbox := results.plan.settings.located(results.path).sandbox):
        raise BadInput(
            f"{results.path}: --submissions runs strangers' code, so the league must be "
            "sandboxed; have everybody play again with `referee update --fresh --sandbox`"
        )
    return sandbox


def _tell_deadline(private: PrivateFolder, hosting: Hosting) -> None:
    if hosting.until_given:
        follow_until_flag(private, hosting.until)
    if (until := read_present(private.results).state.deadline) is None:
        said = "Uploads have no deadline."
    elif has_passed(until):
        said = f"Uploads closed at {with_zone(until)}. To open them again, give a new --until."
    else:
        said = f"Uploads close at {with_zone(until)}."
    if hosting.until_given and until != hosting.until:
        said += " --until is the same as last time, so it does not undo the change made since."
    print(said, file=sys.stderr, flush=True)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        why = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise BadInput(f"cannot listen at {host}:{port}: {why}; see --host and --port") from None


def _announce(path: Path, host: str, listener: socket.socket, takes_uploads: bool) -> None:
    address, port = listener.getsockname()[:2]
    print(f"Serving {plain(path)} at {_url(host or address, port)}/ until Ctrl-C.", flush=True)
    if takes_uploads and not ip_address(address).is_loopback:
        print(_IN_CLEAR, file=sys.stderr)


def _local_url(host: str, listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    return _url(socket.gethostname() if ip_address(address).is_unspecified else host, port)


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _offer_staff_link(path: Path, url: str) -> None:
    """Only a terminal is shown a token, since anything else may be a log."""
    again = command("invite", path, "--staff", _FIRST_STAFF)
    if sys.stdout.isatty():
        token = people.invite_staff(path, [_FIRST_STAFF], None).tokens[_FIRST_STAFF]
        print("This link opens the staff page. Keep it to yourself. It is shown only once:")
        print(f"  {plain(url)}/join/{token}\nIf you lose it, make another:\n  {again}", flush=True)
    else:
        print(f"To make a link to the staff page:\n  {again}", file=sys.stderr, flush=True)


async def _stop_at_signal(scope: trio.CancelScope, task_status: trio.TaskStatus[None]) -> None:
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        task_status.started()
        await anext(signals)
    scope.cancel()


async def _keep_readers_moving(task_status: trio.TaskStatus[None]) -> None:
    """Requests share Python's lock with the threads that make snapshots and pages."""
    # A request lets go of the lock at each system call, and then waits this long for a busy thread
    # to give it back. With the usual 5 ms, those waits would be most of its time.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # A full collection holds the lock throughout, and a large snapshot would set off several. They
    # find little, since a snapshot has no cycles, so they are made here and seldom.
    gc.set_threshold(*gc.get_threshold()[:2], 2**31 - 1)
    task_status.started()
    while True:
        began = time.thread_time()
        gc.collect()
        await trio.sleep(_BETWEEN_COLLECTIONS * max(time.thread_time() - began, 0.01))
