"""Real processes that misbehave. What needs no process is in test_dialogue.py."""

import os
import select
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from referee.host import log
from referee.host.limits import Limits
from referee.host.player import hosting
from tests.hosted import bot, entry, kinds, marked, match, new_mark, seat

QUICK = {"move_ms": 100, "bank_ms": 50}
NO_GREETING = {"start_ms": 500}

# The bot, its limits, and the kind of its first fault with words from the explanation.
BROKEN = [
    ("never_ends_a_line", {}, "protocol", "over 1 MiB"),
    ("never_stops_printing", QUICK, "timeout", "chatter"),
    ("floods_stdout", QUICK, "timeout", "held no message"),
    ("never_flushes", NO_GREETING, "start", "not flushed"),
    ("replies_twice", {}, "protocol", "twice"),
    ("""replies_with '{"move": "5d"}'""", {}, "illegal", "'5d' is not a legal move"),
    ("stops_reading", QUICK, "timeout", "idle"),
    ("quits segfault turn", {}, "crash", "SIGSEGV"),
    *((f"quits exit {when}", {}, "start", "status 3") for when in ("start", "hello")),
    *((f"quits exit {when}", {}, "crash", "last words") for when in ("ready", "turn", "move")),
    *(
        (f"quits {pipe} {when}", {}, kind, "closed its pipes")
        for pipe in ("stdin", "stdout")
        for when, kind in [("start", "start"), ("hello", "start")]
        + [(when, "crash") for when in ("ready", "turn", "move")]
    ),
    ("hoards_memory 150 0 own 4", {"memory_mb": 100}, "memory", "100 MB"),
    ("hoards_memory 30 4 own 4", {"memory_mb": 100}, "memory", "all its processes"),
]
# The bot, and what its log should hold.
HARMLESS = [
    ("floods_stderr", [b"FIRST", b"bytes left out", b"LAST"]),
    ("prints_junk", [b"thinking\n\xff\xfe\n\x1b[2J"]),
    ("replies_bytewise", []),
    ("ignores_bye", []),
    ("saves_on_exit", [b"saved"]),
    ("hoards_memory 60 4 shared 0.3", []),
]


@pytest.fixture(scope="module")
def fair_play():
    return match("good", "good", hands=2).hands


@pytest.fixture
def plain_trio(monkeypatch):
    monkeypatch.delattr(select, "poll")
    monkeypatch.delattr(os, "sched_setaffinity", raising=False)


@pytest.mark.parametrize(("call", "limits", "kind", "explanation"), BROKEN, ids=str)
def test_a_broken_bot_has_its_own_fault_and_the_match_goes_on(
    call, limits, kind, explanation, fair_play
):
    played = match(call, "good", hands=2, faults_per_match=1, **limits)
    assert (kinds(played), kinds(played, 1)) == ([kind, "out"], [])
    fault = played.faults[0].fault
    assert explanation in " ".join([fault.detail, fault.cause, fault.got, fault.stderr])
    assert len(played.logs[0]) <= log.LIMIT
    # The stand-in makes the first legal move, as `good` does, and each hand costs the penalty.
    for hand, fair in zip(played.hands, fair_play, strict=True):
        mine, theirs = map(int, fair.scores.split(","))
        assert hand == fair._replace(scores=f"{mine + 100},{theirs}")


@pytest.mark.parametrize(("call", "logged"), HARMLESS, ids=str)
def test_an_odd_bot_plays_without_a_fault(call, logged, fair_play):
    played = match(call, "good", hands=2, memory_mb=150)
    assert (played.faults, played.hands) == ([], fair_play)
    assert all(text in played.logs[0] for text in logged)
    assert len(played.logs[0]) <= log.LIMIT


@pytest.mark.usefixtures("plain_trio")
@pytest.mark.parametrize(
    ("call", "faults"),
    [
        ("prints_junk", []),
        ("floods_stderr", []),
        ("quits exit turn", ["crash"] * 2),
        ("quits stdout move", ["crash"] * 2),
        ("replies_twice", ["protocol"] * 2),
        ("stops_reading", ["timeout"] * 2),
    ],
)
def test_a_system_with_no_poll_or_pinning_plays_the_same(call, faults, fair_play):
    played = match(call, "good", hands=2, pin=True, bank_ms=200 if "timeout" in faults else 5000)
    assert (kinds(played), kinds(played, 1)) == (faults, [])
    assert [hand.events for hand in played.hands] == [hand.events for hand in fair_play]


def test_a_bot_is_restarted_after_each_fault_until_it_sits_out():
    played = match("records", "good", hands=14)
    faults = kinds(played)
    assert faults[:4] == ["illegal"] * 3 + ["out"]
    assert set(faults[4:]) == {"out"}
    assert played.logs[0].count(b'"hello"') == 3
    assert played.summary.seats[0].decisions == 3 * 24


def test_a_fault_lowers_a_score_where_the_highest_wins():
    played = match("quits exit turn", "good", hands=1, rules={"scoring": "wins"}, fault_penalty=7)
    assert played.summary.series[0].totals[0] == played.summary.series[0].won[0] - 7


async def test_a_bot_that_stops_reading_cannot_block_a_long_write():
    async with hosting(Limits(move_ms=50, bank_ms=0), None) as sit:
        player = seat(sit, "stops_reading")
        assert await player.start({"type": "hello"}) is None
        fault = await player.choose({"type": "turn", "id": 1, "legal": [], "events": [0] * 10**6})
    assert fault.kind == "timeout"


def test_no_child_is_left_behind_a_wrapper_script():
    mark = new_mark()
    wrapper = ("sh", "-c", '"$0" leaves_children.py "$1"; :', "{python}", mark)
    played = match(replace(bot("leaves_children"), command=wrapper), "good")
    assert (played.faults, marked(mark)) == ([], [])


def test_a_bot_inherits_none_of_our_files(tmp_path):
    with open(tmp_path / "secret", "w") as file:
        os.set_inheritable(file.fileno(), True)
        assert match("lists_files", "good").logs[0] == b"[]\n"


def test_a_bot_in_an_awkward_path_entered_twice_under_a_low_limit_on_open_files(referee):
    resource = pytest.importorskip("resource")
    entry(referee.folder / "mes bots" / "Zoë à l'œuvre", "good")
    result = referee.json(
        *("run", "mes bots/Zoë à l'œuvre", "mes bots/*", "--series", "3", "--jobs", "2"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48)),
    )
    standings = [(bot["bot"], bot["rank"], bot["faults"]) for bot in result["standings"]]
    assert standings == [("Zoë à l'œuvre", 1, 0), ("Zoë à l'œuvre#2", 1, 0)]


def test_bots_that_cannot_play_are_excluded_with_the_reason(referee):
    entries, mark = referee.folder / "entries", new_mark()
    entry(entries / "fine", "good", 'name = "keeper"\nbuild = "cp good.py built.py"')
    entry(entries / "fails", "good", """build = "sh -c 'echo error: no semicolon; exit 2'" """)
    entry(entries / "hangs", "good", f"""build = "sh -c 'sleep 600; :' {mark}" """)
    entry(entries / "exits", "quits exit start")
    referee.write("entries/missing/bot.toml", 'command = "no-such-program"')
    referee.write("entries/typo/bot.toml", 'comand = "x"')
    referee.write("entries/empty/notes.txt", "")
    crlf = referee.write("entries/crlf/run", "#!/bin/sh\r\n")
    crlf.chmod(0o755)
    referee.write("entries/crlf/bot.toml", 'command = "./run"')
    referee.write(
        "t.toml", 'bots = ["entries/*", "sample:dump"]\nseries = 1\nlimits.build_ms = 700'
    )
    result = referee.json("run", "t.toml", "--out", "r.db")
    assert {bot["bot"] for bot in result["standings"]} == {"fine", "dump"}
    reasons = {gone["bot"]: gone["reason"] for gone in result["excluded"]}
    for name, words in {
        "fails": "no semicolon",
        "hangs": "more than 700 ms",
        "exits": "last words",
        "missing": "no-such-program was not found",
        "typo": "did you mean 'command'",
        "empty": "no bot.toml",
        "crlf": "CRLF",
    }.items():
        assert words in reasons.pop(name)
    assert (reasons, marked(mark)) == ({}, [])
    assert Path(entries, "fine", "built.py").exists()
    assert "no semicolon" in referee("logs", "r.db", "fails").stdout
    shutil.rmtree(entries / "hangs")
    assert "--strict" in referee("run", "t.toml", "--strict", status=1).stderr
    assert not (referee.folder / "results").exists()
