"""The kits as samples. They are built in the user's own cache, so only the first run is slow."""

import json
import re
import shutil
import subprocess
import tomllib
from functools import cache
from random import Random

import pytest
from msgspec.structs import asdict

from referee.bots import samples
from referee.bots.build import build
from referee.bots.files import digest
from referee.bots.kits import KITS
from referee.game.presets import PRESETS, resolve
from referee.game.series import Series
from referee.game.view import SeatView, hello
from referee.host.launch import launch
from referee.host.limits import Limits
from referee.protocol import ENCODERS, decode
from tests.support import require, require_programs

OTHERS = [language for language in KITS if language != "python"]
GAMES = [resolve(preset, PRESETS[preset].players[-1]) for preset in PRESETS]
GAMES.append(resolve("classic", 2, {"wild": "", "values": {"J": 20}}))
GAMES.append(resolve("last-card", 2, {"ranks": "789T", "hand_size": 3}))  # many wild starters
GAMES.append(resolve("uno", 2))
GAMES.append(resolve("countdown", 3, {"jokers": 3, "draw_four_jokers": 1}))


def built(language):
    kit = KITS[language]
    require_programs(*kit.programs)
    if language == "c":
        found = [subprocess.call(["pkg-config", name]) == 0 for name in ("msgpack", "msgpack-c")]
        require(any(found), "needs msgpack-c")
    bot = samples.sample(kit.sample)
    assert build(bot, Limits(), None) is None
    return bot


def conversation(rules):
    """What the last seat is sent while every seat plays at random, whatever the bot replies."""
    seat, random = rules.players - 1, Random(1)
    view, turns = SeatView(seat), 0
    yield hello(rules, seat, 2**31 - 1, asdict(Limits()))
    for number in range(1000):
        series = Series(rules, "kits", str(number))
        hand = series.deal()
        view.begin(series, hand)
        while hand.legal:
            if hand.seat == seat and len(hand.legal) > 1:
                turns += 1
                yield view.turn(5000)
            hand.play(random.choice([move for move in hand.legal if move != "draw"] or ["draw"]))
        view.finish()
        if turns > 400:
            break
    yield view.bye()


@cache
def lines(game):
    return [ENCODERS["msgpack"](message) for message in conversation(GAMES[game])]


def answers(language, sent):
    how = launch(samples.program_of(built(language)), Limits(), None)
    said = subprocess.check_output(how.argv, cwd=how.folder, input=b"".join(sent))
    return [decode("msgpack", line) for line in said.split()]


@cache
def replies(language, game):
    return answers(language, lines(game))


@pytest.mark.parametrize("language", OTHERS)
@pytest.mark.slow
def test_it_makes_keepers_moves_under_every_preset(language):
    for game, rules in enumerate(GAMES):
        assert len(replies(language, game)) == len(lines(game)) - 1
        assert replies(language, game) == replies("python", game), rules.preset
    moves = {reply["move"] for game in range(len(GAMES)) for reply in replies(language, game)[1:]}
    for form in ("..", "..!", "..:.", "..:.!", "suit:."):
        assert any(re.fullmatch(form, move) for move in moves), form


@pytest.mark.parametrize("language", OTHERS)
def test_it_stays_for_another_match_only_when_asked(language):
    *first, bye = lines(0)
    stay = ENCODERS["msgpack"]({**decode("msgpack", bye.strip()), "reuse": True})
    said = answers(language, [*first, stay, *lines(1), first[0]])
    assert said[0] == {"type": "ready", "reuse": True}
    assert said == replies("python", 0) + replies("python", 1)


@pytest.mark.parametrize("language", OTHERS)
def test_it_exits_at_the_end_of_input(language):
    assert len(answers(language, lines(0)[:2])) == 2


@pytest.mark.parametrize("language", OTHERS)
@pytest.mark.slow
def test_it_passes_the_check(referee, language):
    built(language)
    assert "checks passed" in referee("check", f"sample:{language}", "--rules", "eight-card").stdout


@pytest.mark.parametrize("file", ["go/messages.go", "rust/src/messages.rs"])
def test_typed_messages_have_every_key(file):
    messages = [decode("msgpack", line) for game in range(len(GAMES)) for line in lines(game)]
    keys = set(re.findall(r'"([a-z_]+)":', json.dumps(messages)))
    assert {"why", "card_values", "winner"} <= keys
    assert keys <= set(re.findall(r"\w+", (samples.FOLDER / file).read_text()))


def test_a_sample_is_built_in_the_cache_and_not_in_the_package(referee, monkeypatch, tmp_path):
    built("c")
    before = digest(samples.FOLDER)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    referee("run", "sample:c", "sample:c", "--series", 1, "--jobs", 1, "--strict")
    assert len(list(tmp_path.glob("cache/referee/c-*/bot"))) == 1
    assert digest(samples.FOLDER) == before


@pytest.mark.slow
def test_all_six_play_one_table_in_the_sandbox(referee):
    require_programs("bwrap")
    bots = [f"sample:{built(language).name}" for language in KITS]
    referee.write(
        "six.toml",
        f"bots = {bots}\ntable_size = 6\nseries = 1\nseed = 1\nsandbox = true\n"
        'rules = {preset = "switch", hands = 1}',
    )
    referee("run", "six.toml", "--strict", "--out", "six.db")
    hands = referee.export("six.db")
    assert len({tuple(hand["bots"]) for hand in hands}) == 6
    # Each seating gets the same deal, and nobody can tell the bots apart.
    assert all(hand["events"] == hands[0]["events"] for hand in hands)


@pytest.mark.parametrize(
    ("language", "libraries"), [("c", None), ("javascript", "node_modules"), ("java", "lib")]
)
@pytest.mark.slow
def test_a_new_bot_with_its_libraries_builds_in_the_sandbox(referee, language, libraries):
    """Go and Rust are left out for their cost: about 15 seconds each."""
    require_programs("bwrap")
    home = samples.home_of(built(language))
    referee("new", "my bót", "--language", language)
    if libraries:
        shutil.copytree(home / libraries, referee.folder / "my bót" / libraries)
    referee("run", "my bót", "sample:keeper", "--series", 1, "--jobs", 1, "--sandbox", "--strict")


def with_params(sent, params):
    return [ENCODERS["msgpack"](decode("msgpack", sent[0].strip()) | {"params": params}), *sent[1:]]


@pytest.mark.parametrize("language", KITS)
def test_it_declares_the_same_parameter(language):
    declared = tomllib.loads((samples.FOLDER / KITS[language].sample / "bot.toml").read_text())
    assert declared["params"] == {"suit_weight": {"default": 13.0, "min": 0, "max": 20}}


@cache
def weighted(language):
    """One process plays four matches. The last has no parameters, so none may linger."""
    sent = lines(0)[:-1]
    others = {"greedy": True, "depth": -3, "style": "bold"}
    given = [with_params(sent, others | {"suit_weight": weight}) for weight in (0, 2.5, 13.0)]
    stay = ENCODERS["msgpack"]({"type": "bye", "events": [], "reuse": True})
    said = answers(language, [line for match in [*given, sent] for line in [*match, stay]])
    return [said[start : start + len(sent)] for start in range(0, len(said), len(sent))]


@pytest.mark.parametrize("language", KITS)
def test_it_plays_by_its_parameter(language):
    whole, fraction, default, absent = weighted(language)
    assert whole != fraction != default == absent
    assert weighted(language) == weighted("python")
