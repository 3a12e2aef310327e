"""Each kit is built with a strategy that replies with its time left and the unseen cards."""

import shutil
import subprocess

import pytest

from referee.bot.view import Memory, View
from referee.bots import samples
from referee.bots.kits import KITS
from referee.game.presets import PRESETS, resolve
from referee.protocol import ENCODERS, decode
from tests.samples.test_kits import GAMES, OTHERS, built, conversation

pytestmark = pytest.mark.slow
# Each sleeps for 30 ms on the first turn of a match.
PROBES = {
    "javascript": """
        exports.choose = (hello, turn, memory) => {
          if (turn.id === 1) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);
          return [memory.timeLeftMs(), ...memory.unseen(turn)].join(" ");
        };""",
    "c": """
        #include <stdio.h>
        #include <unistd.h>
        #include "bot.h"
        msgpack_object choose(msgpack_object hello, msgpack_object turn, const Memory *memory) {
            static char text[2000];
            if (get(turn, "id").via.u64 == 1) usleep(30000);
            int size = sprintf(text, "%f", time_left_ms(memory));
            Cards all = unseen(memory, turn);
            for (size_t i = 0; i < all.size; i++) size += sprintf(text + size, " %s", all.card[i]);
            return (msgpack_object){.type = MSGPACK_OBJECT_STR, .via.str = {size, text}};
        }""",
    "rust": """
        use crate::{memory::Memory, messages::{Hello, Turn}};
        pub fn choose(_: &Hello, turn: &Turn, memory: &Memory) -> String {
            if turn.id == 1 { std::thread::sleep(std::time::Duration::from_millis(30)) }
            format!("{} {}", memory.time_left_ms(), memory.unseen(turn).join(" "))
        }""",
    "go": """
        package main
        import ("fmt"; "strings"; "time")
        func choose(hello Hello, turn Turn, memory *Memory) string {
            if turn.ID == 1 { time.Sleep(30 * time.Millisecond) }
            return fmt.Sprint(memory.TimeLeftMS(), " ", strings.Join(memory.Unseen(turn), " "))
        }""",
    "java": """
        final class Strategy {
            static String choose(Message hello, Message turn, Memory memory) {
                try {
                    if (turn.integer("id") == 1) Thread.sleep(30);
                } catch (InterruptedException error) {}
                return memory.timeLeftMs() + " " + String.join(" ", memory.unseen(turn));
            }
        }""",
}


@pytest.fixture(scope="module")
def matches():
    """For each game: its hello and turns as lines, its `move_ms`, and what Python finds unseen."""
    games = [*GAMES, *(resolve(preset, PRESETS[preset].players[0]) for preset in PRESETS)]
    games.append(resolve("last-card", 3, {"ranks": "T987", "decks": 2}))
    games.append(resolve("classic", 2, {"decks": 8}))
    found, reshuffled = [], set()
    for number, rules in enumerate(games, 1):
        lines = [ENCODERS["msgpack"](message) for message in conversation(rules)]
        hello, *turns, _ = (decode("msgpack", line.strip()) for line in lines)
        hello["limits"]["move_ms"] = move_ms = number * 1_000_000
        memory = Memory(hello)
        unseen = [View(memory, turn).unseen for turn in turns]
        found.append(([ENCODERS["msgpack"](hello), *lines[1:-1]], move_ms, unseen))
        if any({"kind": "reshuffle"} in turn["events"] for turn in turns):
            reshuffled.add(rules.decks)
    assert reshuffled >= {1, 2}
    return found


@pytest.mark.parametrize(
    "language",
    [name if name == "c" else pytest.param(name, marks=pytest.mark.slow) for name in OTHERS],
)
def test_it_knows_the_unseen_cards_and_the_time_left(language, matches, tmp_path):
    bot = built(language)
    home = shutil.copytree(samples.home_of(bot), tmp_path / "probe", symlinks=True)
    (home / KITS[language].strategy).write_text(PROBES[language])
    subprocess.run(bot.build, cwd=home, check=True)
    sent = b"".join(line for lines, _, _ in matches for line in lines)
    said = iter(subprocess.check_output(bot.command, cwd=home, input=sent).split())
    for _, move_ms, unseen in matches:
        assert decode("msgpack", next(said))["type"] == "ready"
        replies = [decode("msgpack", next(said))["move"].split() for _ in unseen]
        assert [reply[1:] for reply in replies] == unseen
        slept, *others = (float(reply[0]) for reply in replies)
        assert move_ms - 1_000_000 < slept < move_ms - 25
        assert slept < max(others) <= move_ms
