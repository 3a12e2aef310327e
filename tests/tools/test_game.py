"""A person's game, played through the line that a browser's server holds."""

import json
import os
import random
import re
import sys
import time
from copy import deepcopy
from pathlib import Path

import psutil
import pytest

from referee.bots.references import find_bots
from referee.display.pages.game import play_game
from referee.errors import BadInput
from referee.game.match import Deals, Match
from referee.game.presets import PRESETS, resolve
from referee.host.limits import Limits
from referee.host.log import Log
from referee.host.sandbox import Sandbox
from referee.tools.game import PRINTS_A_MOVE, GameJob
from referee.tools.game_state import GameState
from tests.served import bot
from tests.support import require, require_programs, wait_until

PATIENT = Limits(move_ms=600_000)
MINE = frozenset({1})


class Player:
    """Plays at random, and calls `thinking` at each turn."""

    def __init__(self, job, thinking=bool):
        self.state, self.steps = GameState("g"), []
        self._thinking, self._chance = thinking, random.Random(1)
        play_game(job, self)
        self.game = self.state.whole()

    def send(self, update):
        self.state.add(update)
        self.steps.append(self.state.step())

    def recv(self):
        self._thinking(self)
        turn = self.steps[-1]["turn"]
        return self.state.accept({"id": turn["id"], "move": self._chance.choice(turn["legal"])})


def job_for(reference, preset="classic", players=2, hands=2, limits=PATIENT, **more):
    bots = find_bots([str(reference)] * (players - 1), Path(), sandboxed=False).bots
    return GameJob(
        bots,
        resolve(preset, players, {"hands": hands}),
        limits,
        **{"sandbox": None, "seed": "1"} | more,
    )


def leave(_):
    raise EOFError


TABLES = [
    pytest.param(name, size, marks=[pytest.mark.slow] * (size > 2 and size != preset.players[0]))
    for name, preset in PRESETS.items()
    for size in {preset.players[0], preset.players[-1]}
]


@pytest.mark.parametrize(("preset", "players"), TABLES)
def test_a_hand_in_play_shows_only_what_the_seat_knows_and_an_ended_one_shows_all(preset, players):
    played = Player(job_for("sample:keeper", preset, players, 1 if preset == "countdown" else 2))
    game, told = played.game, []
    for step in played.steps[:-1]:
        told += step["events"]
        dealt_at = max(at for at, event in enumerate(told) if event["kind"] == "deal")
        live = step["hand"]
        assert step["events"] == step["turn"]["events"]
        assert [event for move in live["moves"] for event in move[2]] == told[dealt_at + 1 :]
        cards = re.compile(r'"[A2-9TJQKWF][CDHS]"')
        assert {*cards.findall(json.dumps(live))} <= {*cards.findall(json.dumps(told[dealt_at:]))}
        whole = game["hands"][live["number"]]
        for seen, move in zip(live["moves"], whole["moves"], strict=False):
            assert seen[1] == (move[1] and move[0] == 0)
            assert seen[3] == [[line[0], line[-1]] if line[0] else line for line in move[3]]
            assert seen[5] == move[5]
    assert game["events"] == told + played.steps[-1]["events"]
    ends = [event for event in game["events"] if event["kind"] == "end"]
    assert [hand["scores"] for hand in game["hands"]] == [end["scores"] for end in ends]
    assert game["totals"] == [*map(sum, zip(*(end["scores"] for end in ends), strict=True))]
    assert all(card for hand in game["hands"] for cards in hand["dealt"] for card in cards)
    assert (game["turn"], game["hand"], game["ending"]["kind"]) == (None, None, "finished")
    assert game["faults"] == []


def test_each_game_has_secret_deals_of_its_own(monkeypatch):
    seeds = []
    casual = Deals.casual
    monkeypatch.setattr(Deals, "casual", lambda seed: seeds.append(seed) or casual(seed))
    games = [Player(job_for("sample:dump", hands=1, seed=None)).game for _ in range(2)]
    assert games[0]["hands"][0]["dealt"] != games[1]["hands"][0]["dealt"]
    assert all(len(seed) == 32 and seed not in json.dumps(games) for seed in seeds)
    match = Match(resolve(), {}, casual(seeds[0]))
    assert match.jump_to(0, 0).dealt == games[0]["hands"][0]["dealt"]


def test_a_refused_reply_changes_nothing():
    def thinking(player):
        state, turn = player.state, player.steps[-1]["turn"]
        before, move = deepcopy(state.whole()), turn["legal"][0]
        wrong = [{"id": turn["id"], "move": move} for move in ("ZZ", None, [move], {}, 1)]
        wrong += [{"id": number, "move": move} for number in (turn["id"] - 1, True, "1", None)]
        for reply in [*wrong, {}, [], None, {"move": move}]:
            with pytest.raises(BadInput):
                state.accept(reply)
        assert state.whole() == before
        twin = deepcopy(state)
        assert twin.accept({"id": turn["id"], "move": move}) == move
        with pytest.raises(BadInput, match="not the turn"):
            twin.accept({"id": turn["id"], "move": move})

    played = Player(job_for("sample:dump", hands=1), thinking)
    assert played.game["faults"] == []
    with pytest.raises(BadInput, match="over"):
        played.state.accept({"id": 1, "move": "draw"})


def test_leaving_ends_the_bots_and_shows_no_cards(referee):
    path = referee.write("b.py", bot("import os, sys; print(os.getpid(), file=sys.stderr)"))
    played = Player(job_for(path, own=MINE), leave)
    assert not psutil.pid_exists(int(played.game["log"]))
    played.state.end("left")
    played.state.add(played.steps[0])
    game = played.state.whole()
    assert (game["turn"], game["hand"], game["hands"]) == (None, None, [])
    assert (game["ending"]["kind"], game["events"]) == ("left", played.game["events"])


def test_prints_lie_beside_their_moves(referee):
    source = bot(each_move="print('I play', view.legal[0], '\\x1b[2J')") + "print('bye')"
    game = Player(job_for(referee.write("b.py", source), own=MINE)).game
    for hand in game["hands"]:
        chosen = [(n, m[2][0]) for n, m in enumerate(hand["moves"], 1) if m[:2] == [1, 0]]
        prints = [one for one in hand["prints"] if one[2] != "bye\n"]
        assert chosen
        assert [(move, seat) for move, seat, _ in prints] == [(n, 1) for n, _ in chosen]
        for (_, _, text), (_, event) in zip(prints, chosen, strict=True):
            assert text.startswith(f"I play {event['card'] if event['kind'] == 'play' else ''}")
    assert game["log"] == "".join(one[2] for hand in game["hands"] for one in hand["prints"])
    assert game["log"].endswith("\\x1b[2J\nbye\n")


def test_a_flood_of_prints_is_bounded(referee, monkeypatch):
    monkeypatch.setattr("referee.tools.game.PRINTS_A_GAME", 3 * PRINTS_A_MOVE)
    path = referee.write("b.py", bot(each_move="print('x' * 100_000)"))
    log = Player(job_for(path, own=MINE)).game["log"]
    assert 3 * PRINTS_A_MOVE < len(log) < 4 * PRINTS_A_MOVE
    assert log.endswith("output is left out]\n")


def test_a_log_gives_what_is_new():
    log = Log()
    log.add(b"abcdef")
    assert [log.since(size, 3) for size in (6, 4, 1)] == [b"", b"ef", b"[2 bytes left out]\ndef"]


@pytest.mark.parametrize("own", [MINE, frozenset()])
@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("crash", bot(each_move="raise ValueError('SECRET')")),
        ("illegal", bot(each_move="print('SECRET'); return 'SECRET'")),
        ("start", bot("raise ValueError('SECRET')")),
    ],
    ids=["crash", "illegal", "start"],
)
def test_a_fault_is_explained_and_only_the_author_reads_the_bots_words(referee, own, kind, source):
    limits = Limits(move_ms=600_000, faults_per_match=1)
    played = Player(job_for(referee.write("b.py", source), limits=limits, own=own))
    game = played.game
    first, second = game["faults"]
    assert [(one["hand"], one["kind"]) for one in (first, second)] == [(0, kind), (1, "out")]
    assert first["text"].startswith("b ")
    assert "100 points" in first["text"]
    assert game["hands"][0]["moves"][first["move"] - 1][4][0][0] == 1
    assert ("SECRET" in first["stderr"]) == ("SECRET" in json.dumps(played.steps)) == bool(own)
    assert not any("SECRET" in json.dumps(step["hand"]["moves"]) for step in played.steps[:-1])
    assert game["totals"][1] >= 200
    assert game["ending"]["winners"] == [0]


SPINNER = """import os, subprocess, sys, threading
def spin():
    while True: pass
threading.Thread(target=spin, daemon=True).start()
subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True)
"""


def our_bots():
    return [one for one in psutil.Process().children(True) if "REFEREE_FAMILY" in one.environ()]


@pytest.mark.slow
@pytest.mark.parametrize("sandboxed", [False, True])
def test_every_process_of_a_bot_is_stopped_while_the_person_thinks(referee, sandboxed):
    require(sys.platform == "linux", "needs Linux")
    require_programs(*["bwrap"] * sandboxed)
    counts = []

    def thinking(_):
        counts.append(len(bots := our_bots()))
        wait_until(lambda: all(one.status() == psutil.STATUS_STOPPED for one in bots))

    job = job_for(
        referee.write("b.py", bot(SPINNER)), hands=1, sandbox=Sandbox() if sandboxed else None
    )
    assert Player(job, thinking).game["faults"] == []
    assert min(counts) >= 2


@pytest.mark.slow
def test_the_wait_costs_a_bot_nothing(referee):
    """The person thinks for longer than all the time that the bot has."""

    def thinking(player):
        time.sleep(1.5 * (len(player.steps) == 2))

    limits = Limits(move_ms=1000, bank_ms=0)
    path = referee.write("b.py", bot(SPINNER))
    assert Player(job_for(path, hands=1, limits=limits), thinking).game["faults"] == []


@pytest.mark.slow
def test_a_bot_that_is_woken_while_it_should_rest_is_ended(referee):
    require(sys.platform == "linux", "needs Linux")
    path = referee.write("b.py", bot(SPINNER + "print(os.getpid(), file=sys.stderr)"))

    def thinking(player):
        if len(player.steps) == 1:
            (spinner := psutil.Process(int(player.steps[0]["log"]))).resume()
            wait_until(
                lambda: os.waitid(os.P_PID, spinner.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            )

    (fault,) = Player(job_for(path, hands=1, own=MINE), thinking).game["faults"]
    assert (fault["kind"], fault["advice"]) == (
        "timeout",
        "went on running while it was suspended.",
    )
