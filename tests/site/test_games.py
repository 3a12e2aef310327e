"""A person's games on a site. What a game itself shows and hides is tested in tests/tools."""

import json
from collections import Counter
from contextlib import asynccontextmanager
from types import SimpleNamespace

import psutil
import pytest
import trio
from starlette.exceptions import HTTPException
from trio.testing import memory_stream_pair, wait_all_tasks_blocked

from referee.league.changes import SetStatus
from referee.site.games import lobby
from referee.site.games.hosting import Opening
from referee.site.games.live import IDLE_MINUTES
from referee.site.people.forgetting import forget
from referee.store.private import Invitation
from tests.served import (
    LEAGUE,
    bearer,
    bot,
    change,
    gone,
    invite,
    open_league,
    private_of,
    served,
    status_on,
)
from tests.support import wait_until

# Enough hands that the person and the bot are each sure to be asked.
LONGER = LEAGUE.replace("rules.hands = 2", "rules.hands = 6").replace("series = 2", "series = 1")
FIRST_TURN = {"id": 1, "move": "draw"}


class Tables:
    """A lobby whose workers offer a draw after thinking for so many seconds."""

    def __init__(self, tasks):
        self.seconds, self.thinking, self.closed, self._tasks = {}, Counter(), [], tasks
        links = SimpleNamespace(holder_of_link=lambda link: Invitation(link, link))
        private, league = SimpleNamespace(links=links), SimpleNamespace(out={})
        self.lobby = lobby.Lobby(private, lambda: league, self._connect, workers=2)

    async def begin(self, link):
        return await self.lobby.begin(link, Opening(link, "sample:keeper"))

    def _connect(self, folder):
        ours, theirs = memory_stream_pair()
        self._tasks.start_soon(self._work, theirs, folder.partition("-")[0])
        return ours

    async def _work(self, stream, link):
        number = 0
        async for _ in stream:
            self.thinking[link] += 1
            await trio.sleep(self.seconds.get(link, 0))
            self.thinking[link] -= 1
            news = {"turn": {"id": (number := number + 1), "legal": ["draw"]}}
            await stream.send_all(json.dumps({"type": "Update", "news": news}).encode() + b"\n")
        self.closed.append(link)


@asynccontextmanager
async def tables():
    async with trio.open_nursery() as tasks:
        made = Tables(tasks)
        await tasks.start(made.lobby.run)
        yield made
        tasks.cancel_scope.cancel()


@pytest.fixture
def clock(autojump_clock, monkeypatch):
    """The clock would jump while a thread worked, so there are none."""

    async def at_once(work, *args, **_):
        return work(*args)

    monkeypatch.setattr(trio.to_thread, "run_sync", at_once)
    return autojump_clock


async def status_of(attempt):
    with pytest.raises(HTTPException) as refusal:
        await attempt
    return refusal.value.status_code


async def test_nobody_can_use_up_the_others_places(clock, monkeypatch):
    monkeypatch.setattr(lobby, "GAMES_IN_ALL", 3)
    async with tables() as site:
        anns = [await site.begin("ann") for _ in range(3)]
        assert [one.state.over for one in anns] == [True, False, False]
        bobs, cats = await site.begin("bob"), await site.begin("cat")
        assert [one.state.over for one in (*anns, bobs, cats)] == [True, True, False, False, False]
        assert "make room" in anns[1].state.whole()["ending"]["text"]
        assert await status_of(site.begin("dan")) == 503
        await site.begin("bob")
        assert [one.state.over for one in (anns[2], bobs, cats)] == [False, True, False]
        await wait_all_tasks_blocked()
        assert site.closed == ["ann", "ann", "bob"]


async def test_no_game_begins_past_the_hours_limit_or_without_memory(clock, monkeypatch):
    async with tables() as site:
        for _ in range(lobby.GAMES_AN_HOUR):
            await site.begin("ann")
        assert await status_of(site.begin("ann")) == 429
        monkeypatch.setattr(lobby, "MEMORY_LEFT", 2**60)
        await site.begin("bob")  # in place of one of ann's
        assert await status_of(site.begin("cat")) == 503


async def test_a_game_ends_when_left_idle_and_is_forgotten_later(clock):
    async with tables() as site:
        game = await site.begin("ann")
        number = game.state.whole()["id"]
        await trio.sleep(IDLE_MINUTES * 60 - 1)
        site.seconds["ann"] = IDLE_MINUTES * 60 + 1  # the bot's time is not the person's
        assert (await game.answer(FIRST_TURN))["turn"]["id"] == 2
        await trio.sleep(IDLE_MINUTES * 60 + 1)
        assert site.lobby.find("ann", number).state.whole()["ending"]["kind"] == "idle"
        assert site.closed == ["ann"]
        await trio.sleep(lobby.KEPT_MINUTES * 60 + 2)
        with pytest.raises(HTTPException, match="404"):
            site.lobby.find("ann", number)


async def test_games_take_turns_at_the_cores_and_a_slow_one_holds_up_nobody(clock):
    async with tables() as site, trio.open_nursery() as moves:
        games = [await site.begin(link) for link in ("ann", "ann", "bob", "cat")]
        site.seconds = dict.fromkeys(("ann", "bob", "cat"), 100)
        for game in games:
            moves.start_soon(game.answer, FIRST_TURN)
            await wait_all_tasks_blocked()
        assert +site.thinking == {"ann": 1, "bob": 1}
        began = trio.current_time()
        dans = await site.begin("dan")
        assert trio.current_time() == began
        await dans.answer(FIRST_TURN)
        assert trio.current_time() - began <= 2


def to_the_end(site, token, game):
    steps = [game]
    while steps[-1]["turn"]:
        steps.append(site.move(token, steps[-1]).raise_for_status().json())
    return steps


def play_file(site, token, source, name="mybot.py"):
    return site.post("/api/games", headers=bearer(token), files={"file": (name, source)})


def sandboxes(site):
    return [one for one in site.descendants() if not gone([one]) and one.name() == "bwrap"]


@pytest.mark.slow
def test_a_baseline_that_is_a_plain_sample_is_listed_once_and_answers_to_both_names(referee):
    settings = f'{LONGER}baselines = ["sample:random", "sample:tracker@stuck=6"]\n'
    (ann,) = open_league(referee, "ann", settings=settings).values()
    with served(referee, "--submissions") as site:
        page = site.get("/play", headers=bearer(ann)).text
        assert 'data-against="random"' not in page
        assert 'data-against="tracker' in page
        assert "<bdi>random</bdi></b> <span>Easiest" in page
        for name in ("random", "sample:random"):
            assert site.begin_game(ann, against=name).status_code == 201


@pytest.mark.slow
def test_people_play_a_baseline_their_own_bot_and_a_file_but_never_a_rival(referee):
    referee.write("teacher.py", bot(first="print('a secret')", each_move="print('a secret')"))
    settings = f'table_size = 3\n{LONGER}baselines = ["teacher.py"]\n'
    ann, bob = open_league(referee, "ann", "bob", settings=settings).values()
    (tess,) = invite(referee, "--staff", "tess").values()
    with served(referee, "--submissions") as site:
        assert "no playing version" in site.begin_game(ann, against="mine").json()["error"]
        site.hand_in(ann, bot(each_move="print('thinking')"))
        for token, against in ((bob, "ann"), (tess, "ann"), (tess, "mine"), (bob, "keeper")):
            assert site.begin_game(token, against=against).status_code == 400
        assert play_file(site, tess, bot()).status_code == 403
        pages = [site.get("/play", headers=bearer(token)).text for token in (ann, bob)]
        assert ["Your playing version" in page for page in pages] == [True, False]

        first = site.begin_game(tess, against=" Teacher")
        assert (first.status_code, first.json()["names"]) == (201, ["You", "teacher", "keeper#2"])
        game = first.json()
        assert site.move(tess, game, id=game["turn"]["id"], move="win").status_code == 400
        assert site.game(tess, game).json() == game
        steps = to_the_end(site, tess, game)
        assert site.move(tess, game).status_code == 400
        whole = site.game(tess, game).json()
        assert (whole["ending"]["kind"], len(whole["hands"]), whole["log"]) == ("finished", 6, "")
        assert whole["events"] == [event for step in steps for event in step["events"]]
        assert "a secret" not in json.dumps(steps)

        steps = to_the_end(site, ann, site.begin_game(ann, against="mine").json())
        assert "thinking" in "".join(step["log"] for step in steps)
        assert site.game(ann, steps[0]).json()["hands"][0]["dealt"] != whole["hands"][0]["dealt"]

        look = f"import os; print('sees', os.path.exists({str(referee.folder / 'r.db')!r}))"
        game = play_file(site, bob, bot(first=look, each_move="view.playz")).json()
        assert "sees False" in game["log"]
        whole = site.game(bob, to_the_end(site, bob, game)[-1]).json()
        assert "playz" in whole["faults"][0]["stderr"]
        assert ".private" not in json.dumps(whole)

        refused = play_file(site, bob, "\ndef choose(:\n")
        assert (refused.status_code, "SyntaxError" in refused.text) == (400, True)
        assert ".private" not in refused.text
        wait_until(lambda: not private_of(referee).games.names())


@pytest.mark.slow
def test_a_game_follows_its_person_and_leaves_nothing_behind(referee):
    ann, bob, cat = open_league(referee, "ann", "bob", "cat", settings=LONGER).values()
    (tess,) = invite(referee, "--staff", "tess").values()
    private = private_of(referee)
    with served(referee, "--submissions") as site:
        site.hand_in(bob, bot())
        site.wait_for("bob", 1)
        site.wait_for_languages()
        anns, bobs, cats = (play_file(site, token, bot()).json() for token in (ann, bob, cat))
        assert len(private.games.names()) == 3
        bots = sandboxes(site)

        site.post("/api/staff/entries/ann", headers=bearer(tess), json={"name": "anne"})
        assert site.get("/api/me", headers=bearer(ann)).json()["name"] == "anne"
        assert site.move(ann, anns).status_code == 200
        forget(private, "anne", by="tess")
        assert (len(private.games.names()), site.game(ann, anns).status_code) == (2, 401)

        change(referee, SetStatus("bob", "withdrawn"))
        assert "withdrawn" in wait_until(lambda: site.game(bob, bobs).json()["ending"])["text"]
        assert site.begin_game(bob).status_code == 403

        assert site.move(cat, cats, leave=True).json()["ending"]["kind"] == "left"
        assert bots
        wait_until(lambda: gone(bots) and not private.games.names())


@pytest.mark.slow
def test_a_start_that_hangs_can_be_replaced_and_a_restart_ends_games_clearly(referee):
    (ann,) = open_league(referee, "ann", settings=f"{LONGER}limits.start_ms = 600000\n").values()
    private = private_of(referee)
    with served(referee, "--submissions") as site:
        site.wait_for_languages()
        files = {"file": ("mybot.py", bot(first="time.sleep(600)"))}
        with site.connect(site.bytes_of("/api/games", ann, files)) as hung:
            bots = wait_until(lambda: sandboxes(site))
            site.begin_game(ann)
            game = play_file(site, ann, bot()).json()
            assert status_on(hung) == 409
        wait_until(lambda: gone(bots))

        bots, (runner,) = sandboxes(site), psutil.Process(site.process.pid).children()
        runner.kill()
        assert wait_until(lambda: site.game(ann, game).json()["ending"])["kind"] == "failed"
        assert site.move(ann, game).status_code == 400
        statuses = []
        wait_until(lambda: statuses.append(site.begin_game(ann).status_code) or 201 in statuses)
        assert set(statuses) <= {503, 201}
        wait_until(lambda: gone(bots) and not private.games.names())

    with served(referee) as site:
        assert site.game(ann, game).status_code == 404
        for reply in (site.begin_game(ann), site.get("/play", headers=bearer(ann))):
            assert (reply.status_code, "has no games" in reply.text) == (403, True)
