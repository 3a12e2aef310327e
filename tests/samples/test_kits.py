"""The kits as samples. They are built in the user's own cache, so only the first run is slow."""

import json
import re
import subprocess
import tomllib
from functools import cache
from random import Random

import pytest
from msgspec.structs import asdict

from referee.bots import samples
from referee.bots.build import build
from referee.bots.files import digest
from referee.bots.languages import BUILT_IN
from referee.game.presets import PRESETS, resolve
from referee.game.series import Series
from referee.game.view import SeatView, hello
from referee.host.launch import launch
from referee.host.limits import Limits
from referee.protocol import ENCODERS, decode
from tests.support import require_programs

OTHERS = [language for language in BUILT_IN if language != "python"]
# These take over a second to build.
SLOW = {"cpp", "rust", "go", "java", "csharp", "haskell"}
KITS = [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in BUILT_IN]
GAMES = [resolve(preset, PRESETS[preset].players[-1]) for preset in PRESETS]
GAMES.append(resolve("classic", 2, {"wild": "", "values": {"J": 20}}))
GAMES.append(resolve("last-card", 2, {"ranks": "789T", "hand_size": 3}))  # many wild starters
GAMES.append(resolve("uno", 2))
GAMES.append(resolve("countdown", 3, {"jokers": 3, "draw_four_jokers": 1}))


def built(language):
    require_programs(*BUILT_IN[language].programs)
    bot = samples.sample(BUILT_IN[language].sample)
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
def messages(game):
    """As a bot would decode them."""
    encode = ENCODERS["json"]
    return [json.loads(encode(message)) for message in conversation(GAMES[game])]


def talk(bot, sent):
    """A bot's replies and its log, with all the messages sent to one process."""
    how = launch(samples.program_of(bot), Limits(), None)
    lines = b"".join(map(ENCODERS[bot.wire], sent))
    done = subprocess.run(how.argv, cwd=how.folder, input=lines, capture_output=True)
    assert done.returncode == 0, done.stderr
    said = [decode(bot.wire, line) for line in done.stdout.splitlines() if line]
    return said, done.stderr.decode()


def answers(language, sent):
    said, log = talk(built(language), sent)
    assert not log
    return said


def staying(match):
    *start, bye = match
    return [*start, bye | {"reuse": True}]


@cache
def every_game(language):
    return answers(language, [one for game in range(len(GAMES)) for one in staying(messages(game))])


@pytest.mark.parametrize("language", OTHERS)
@pytest.mark.slow
def test_it_makes_keepers_moves_under_every_preset(language):
    said = every_game(language)
    assert len(said) == sum(len(messages(game)) - 1 for game in range(len(GAMES)))
    assert said == every_game("python")
    moves = {reply.get("move", "") for reply in said}
    for form in ("..", "..!", "..:.", "..:.!", "suit:."):
        assert any(re.fullmatch(form, move) for move in moves), form


@cache
def afresh(game):
    return answers("python", messages(game))


@pytest.mark.parametrize("language", KITS)
def test_it_stays_for_another_match_only_when_asked(language):
    said = answers(language, [*staying(messages(0)), *messages(1), messages(0)[0]])
    assert said[0] == {"type": "ready", "reuse": True}
    assert said == afresh(0) + afresh(1)


@pytest.mark.parametrize("language", KITS)
def test_it_ignores_what_it_does_not_know_and_exits_at_the_end_of_input(language):
    """The new key holds every size of value that the protocol allows, in a very long line."""
    numbers = [sign * (2**bits - 1) for bits in (5, 7, 8, 15, 16, 31) for sign in (1, -1)]
    sizes = (0, 15, 16, 31, 32, 256, 2**16)
    values = [None, True, False, numbers, ["x" * size for size in sizes], [0] * 2**16]
    new = {"later": {f"key{place}": value for place, value in enumerate(values + [{}] * 16)}}
    hello, turn = messages(0)[:2]
    events = [{"kind": "later", "who": [1]}, *({"later": [1]} | one for one in turn["events"])]
    hello = new | hello | {key: {"later": 1} | hello[key] for key in ("rules", "limits")}
    sent = [hello, {"type": "later"} | new, new | turn | {"events": events}]
    assert answers(language, sent) == afresh(0)[:2]


@pytest.mark.parametrize("language", OTHERS)
@pytest.mark.slow
def test_it_passes_the_check(referee, language):
    built(language)
    assert "checks passed" in referee("check", f"sample:{language}", "--rules", "eight-card").stdout


@pytest.mark.parametrize("language", ["c", "cpp", "rust", "go", "java"])
def test_typed_messages_have_every_key(language):
    sent = json.dumps([messages(game) for game in range(len(GAMES))])
    keys = set(re.findall(r'"([a-z_]+)":', sent))
    assert {"why", "card_values", "winner"} <= keys
    [library] = BUILT_IN[language].library
    assert keys <= set(re.findall(r"\w+", (samples.FOLDER / language / library).read_text()))


@pytest.mark.parametrize("language", OTHERS)
def test_it_is_only_its_file_and_library_and_is_built_as_a_lone_file_is(language):
    row, bot = BUILT_IN[language], samples.sample(language)
    ignore = samples.FOLDER / language / ".gitignore"
    products = ignore.read_text().replace("/", "").split() if ignore.exists() else []
    files = {file.name for file in ignore.parent.iterdir()} - {ignore.name, *products}
    assert files == {row.file, *row.library, "bot.toml"}
    for words, general in ((bot.build, row.build), (bot.command, row.command)):
        filled = [word.replace("{file}", row.file).replace("{class}", "Bot") for word in general]
        assert list(words) == filled
    assert bot.wire == row.wire


def test_a_sample_is_built_in_the_cache_and_not_in_the_package(referee, monkeypatch, tmp_path):
    built("c")
    before = digest(samples.FOLDER)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    referee("run", "sample:c", "sample:c", "--series", 1, "--jobs", 1, "--strict")
    assert len(list(tmp_path.glob("cache/referee/c-*/bot"))) == 1
    assert digest(samples.FOLDER) == before


@pytest.mark.parametrize("languages", [OTHERS[:5], OTHERS[5:]], ids="-".join)
@pytest.mark.slow
def test_they_play_the_same_hands_as_keeper_in_the_sandbox(referee, languages):
    require_programs("bwrap")
    bots = [f"sample:{built(language).name}" for language in ["python", *languages]]
    referee.write(
        "kits.toml",
        f"bots = {bots}\ntable_size = {len(bots)}\nseries = 1\nseed = 1\nsandbox = true\n"
        'rules = {preset = "switch", hands = 1}',
    )
    referee("run", "kits.toml", "--strict", "--out", "kits.db")
    hands = referee.export("kits.db")
    assert len({tuple(hand["bots"]) for hand in hands}) >= len(bots)
    # Each seating gets the same deal, and nobody can tell the bots apart.
    assert all(hand["events"] == hands[0]["events"] for hand in hands)


@pytest.mark.slow
def test_a_new_bot_builds_in_the_sandbox(referee):
    require_programs("bwrap", "cc")
    referee("new", "my bót", "--language", "c")
    referee("run", "my bót", "sample:keeper", "--series", 1, "--jobs", 1, "--sandbox", "--strict")


@pytest.mark.parametrize("language", BUILT_IN)
def test_it_declares_the_same_parameter(language):
    declared = tomllib.loads((samples.FOLDER / BUILT_IN[language].sample / "bot.toml").read_text())
    assert declared["params"] == {"suit_weight": {"default": 13.0, "min": 0, "max": 20}}


@cache
def weighted(language):
    """One process plays four matches. The last has no parameters, so none may linger."""
    hello, *rest = staying(messages(0))
    others = {"greedy": True, "depth": -3, "style": "bold"}
    hellos = [hello | {"params": others | {"suit_weight": weight}} for weight in (0, 2.5, 13.0)]
    said = answers(language, [one for first in [*hellos, hello] for one in [first, *rest]])
    return [said[start : start + len(rest)] for start in range(0, len(said), len(rest))]


@pytest.mark.parametrize("language", KITS)
def test_it_plays_by_its_parameter(language):
    whole, fraction, default, absent = weighted(language)
    assert whole != fraction != default == absent
    assert weighted(language) == weighted("python")
