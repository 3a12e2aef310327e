"""What a game's worker does: it makes the bots ready, and plays until the socket closes.

Trouble that is not the person's is raised.
"""

import gc
import os
import select
import signal
import socket
import threading
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from msgspec import Struct

from referee.bots import samples
from referee.bots.archives.names import stored_name
from referee.bots.copies import kept_builds_of
from referee.bots.manifest import Bot, Excluded
from referee.display.pages.game import play_game
from referee.display.pages.paths import PathHider
from referee.display.text import plain_lines
from referee.errors import CannotContinue
from referee.league.admission import intact
from referee.league.context import Context, Unwatched
from referee.league.trying import admitted
from referee.schedule.settings import Settings
from referee.site.games.live import NotBegun, SocketLine
from referee.site.trials import opponents
from referee.site.trials.answer import refusal_answer
from referee.store.private import PrivateFolder
from referee.store.reader import open_results
from referee.tools.game import GameJob

_NICENESS = 5


class Opening(Struct):
    """The first message that the worker is sent."""

    name: str  # of the person's entry
    against: str  # a sample, a baseline, or `mine`
    label: str = ""
    contents: bytes | None = None  # of a file that stands in for their playing version


def host_game(private: PrivateFolder, folder: str, end: int) -> None:
    _give_way()
    threading.Thread(target=_quit_at_hang_up, args=(end,), daemon=True).start()
    line = SocketLine(socket.socket(fileno=os.dup(end)))
    with suppress(EOFError):
        job, hide = _prepare(private, private.games.path_of(folder), line.recv(Opening))
        if isinstance(job, Excluded):
            told = refusal_answer(job, hide)
            line.tell(NotBegun(plain_lines(f"{told.summary}\n\n{told.log}").strip()))
        else:
            play_game(job, line, hide)


def _prepare(
    private: PrivateFolder, folder: Path, opening: Opening
) -> tuple[GameJob | Excluded, PathHider]:
    """Any other seats are filled as a trial's are."""
    with open_results(private.results) as results:
        league, hide = results.plan.settings.located(results.path), PathHider(results)
        baseline = opponents.baselines(results).get(opening.against)
    if not league.sandbox:
        raise CannotContinue("the league is not sandboxed")
    bot: Bot | Excluded | None = None
    if is_own := opening.against == opponents.MINE:
        bot = _own_bot(private, league, folder, opening)
    elif baseline:
        bot = intact(baseline, league, private.results)
    elif opening.against in opponents.python_samples():
        bot = samples.sample(opening.against.partition(":")[2])
    if not bot:
        raise CannotContinue(f"its opponent, {opening.against}, cannot play")
    if isinstance(bot, Excluded):
        return bot, hide
    company = opponents.company(league.rules.players - 2)
    own = frozenset([1] if is_own else [])
    return GameJob([bot, *company], league.rules, league.limits, league.sandbox, own), hide


def _own_bot(
    private: PrivateFolder, league: Settings, folder: Path, opening: Opening
) -> Bot | Excluded:
    """From a copy of its own, since the league's goes when a newer version is handed in."""
    (folder / "bot").mkdir(parents=True)
    if opening.contents is None:
        file = private.uploads.path_of(opponents.playing_upload(private, opening.name))
    else:
        file = folder / "bot" / stored_name(opening.label, BytesIO(opening.contents))
        file.write_bytes(opening.contents)
        file.chmod(0o644)  # whatever the umask, since a sandboxed bot may be another user
    # No file has this name. It only keeps the game's copy apart from the league's.
    apart = Context(folder / "game", Unwatched())
    return admitted(apart, league, file, "your bot", kept_builds_of(opening.name, private.results))


def _give_way() -> None:
    """When the cores or the memory run short, a game and its bots suffer before the league does."""
    os.nice(_NICENESS)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000", "ascii")
    gc.freeze()  # or a collection would copy every page that is shared with the runner


def _quit_at_hang_up(end: int) -> None:
    """Even in a build or a long move, or a person could leave any number of them running."""
    watch = select.poll()
    watch.register(end, select.POLLRDHUP)
    watch.poll()
    os.kill(os.getpid(), signal.SIGTERM)
