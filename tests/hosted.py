"""Plays the bots in tests/broken_bots as real processes."""

import json
import secrets
import shlex
import shutil

import psutil

from referee.bots.manifest import Bot
from referee.bots.samples import program_of
from referee.game.match import Deals
from referee.game.presets import resolve
from referee.host.limits import Limits
from referee.league.match import MatchJob, play_match
from referee.schedule.matches import MatchRecord
from tests.support import ROOT

BOTS = ROOT / "tests" / "broken_bots"


def words(call):
    name, *arguments = shlex.split(call)
    return ("{python}", f"{name}.py", *arguments)


def bot(call):
    """`call` is a script's name and its arguments."""
    return Bot(call.split()[0], "folder", str(BOTS), words(call))


def seat(sit, call):
    """For `hosting`."""
    return sit(program_of(bot(call)), "msgpack")


def match(*bots, hands=3, sandbox=None, pin=False, rules=None, **limits):
    """One series."""
    seated = [bot(one) if isinstance(one, str) else one for one in bots]
    rules = resolve("classic", len(bots), {"hands": hands} | (rules or {}))
    record = MatchRecord(0, 1, 0, 0, 0, 0, 0, 1, tuple(range(len(bots))), (1,) * len(bots))
    job = MatchJob(record, seated, Deals.casual("1"), rules, Limits(**limits), sandbox, pin)
    return play_match(job)


def kinds(played, seat=0):
    return [found.fault.kind for found in played.faults if found.seat == seat]


def entry(folder, call, more=""):
    """Makes a folder into one of these bots."""
    folder.mkdir(parents=True)
    for name in ("wire.py", words(call)[1]):
        shutil.copy(BOTS / name, folder)
    (folder / "bot.toml").write_text(f"command = {json.dumps(words(call))}\n{more}", "utf-8")
    return folder


def new_mark():
    return f"mark-{secrets.token_hex(8)}"


def marked(mark):
    """The living processes with this mark in their command lines."""
    processes = psutil.process_iter(["cmdline"])
    return [one for one in processes if mark in " ".join(one.info["cmdline"] or [])]
