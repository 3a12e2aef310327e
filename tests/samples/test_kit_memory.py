"""Each kit is built with a file that prints, and replies with its time left and unseen cards."""

import json
import shutil
from textwrap import dedent

import pytest

from referee.bot.view import Memory, View
from referee.bots import samples
from referee.bots.build import build
from referee.bots.languages import BUILT_IN
from referee.bots.manifest import from_folder
from referee.game.presets import PRESETS, resolve
from referee.host.limits import Limits
from referee.protocol import ENCODERS
from tests.samples.test_kits import GAMES, OTHERS, built, conversation, staying, talk

pytestmark = pytest.mark.slow
# Each prints "thinking" at every turn. At a match's first, it prints "new" and sleeps for 30 ms.
PROBES = {
    "javascript": """
        require("./referee.js").run((view) => {
          if (view.newMatch) {
            console.log("new");
            Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);
          }
          console.log("thinking");
          return [view.timeLeftMs(), ...view.unseen()].join(" ");
        }, { reuse: true });""",
    "c": """
        #include "referee.h"
        const char *choose(const Hello *hello, const Turn *turn) {
            static char text[2000];
            if (turn->new_match) puts("new"), usleep(30000);
            puts("thinking");
            int size = sprintf(text, "%f", time_left_ms(turn));
            Strings all = unseen(turn);
            for (int i = 0; i < all.size; i++) size += sprintf(text + size, " %s", all.items[i]);
            return text;
        }
        int main(void) { return run(choose, REUSE); }""",
    "cpp": """
        #include "referee.hpp"
        std::string choose(const referee::Hello &, const referee::Turn &turn) {
            if (turn.new_match) puts("new"), usleep(30000);
            std::cout << "thinking ";
            std::string text = std::to_string(turn.time_left_ms());
            for (const std::string &card : turn.unseen()) text += " " + card;
            return text;
        }
        int main() { return referee::run(choose, referee::REUSE); }""",
    "rust": """
        mod referee;
        fn choose(_: &referee::Hello, turn: &referee::Turn) -> String {
            if turn.new_match {
                println!("new");
                std::thread::sleep(std::time::Duration::from_millis(30));
            }
            print!("thinking ");
            format!("{} {}", turn.time_left_ms(), turn.unseen().join(" "))
        }
        fn main() { referee::run(choose, referee::Reuse::Yes) }""",
    "go": """
        package main
        import ("fmt"; "strings"; "time")
        func choose(view *View) string {
            if view.NewMatch { fmt.Println("new"); time.Sleep(30 * time.Millisecond) }
            fmt.Println("thinking")
            return fmt.Sprint(view.TimeLeftMS(), " ", strings.Join(view.Unseen(), " "))
        }
        func main() { Run(choose, Options{Reuse: true}) }""",
    "java": """
        public class Bot {
            static String choose(Referee.View view) {
                if (view.newMatch) {
                    System.out.println("new");
                    try { Thread.sleep(30); } catch (InterruptedException error) {}
                }
                System.out.println("thinking");
                return view.timeLeftMs() + " " + String.join(" ", view.unseen());
            }
            public static void main(String[] args) { Referee.run(Bot::choose, Referee.REUSE); }
        }""",
    "csharp": """
        class Bot {
            static object match;
            static void Main() => Referee.Runner.Run(view => {
                if (match != view.Random) {
                    System.Console.WriteLine("new");
                    System.Threading.Thread.Sleep(30);
                }
                match = view.Random;
                System.Console.WriteLine("thinking");
                return view.TimeLeftMs + " " + string.Join(" ", view.Unseen());
            }, reuse: true);
        }""",
    "ruby": """
        require_relative "referee"
        match = nil
        Referee.run(reuse: true) do |view|
          (puts "new"; sleep 0.03) unless match.equal?(view.random)
          match = view.random
          puts "thinking"
          [view.time_left_ms, *view.unseen].join(" ")
        end""",
    "haskell": """
        import Control.Concurrent (threadDelay)
        import Control.Monad (when)
        import Data.IORef
        import Referee
        main = do
          match <- newIORef 0
          run Reuse $ \\view -> do
            before <- readIORef match
            when (before /= limit "move_ms" view) (putStrLn "new" >> threadDelay 30000)
            writeIORef match (limit "move_ms" view)
            putStrLn "thinking"
            left <- timeLeftMs view
            return (unwords (show left : unseen view))""",
}


@pytest.fixture(scope="module")
def matches():
    """For each game: its messages, its `move_ms`, and what Python finds unseen."""
    games = [*GAMES, *(resolve(preset, PRESETS[preset].players[0]) for preset in PRESETS)]
    games.append(resolve("last-card", 3, {"ranks": "T987", "decks": 2}))
    games.append(resolve("classic", 2, {"decks": 8}))
    found, reshuffled = [], set()
    for number, rules in enumerate(games, 1):
        sent = [json.loads(ENCODERS["json"](message)) for message in conversation(rules)]
        hello, *turns, _ = sent
        hello["limits"]["move_ms"] = move_ms = number * 1_000_000
        memory = Memory(hello)
        unseen = [View(memory, turn).unseen for turn in turns]
        found.append((staying(sent), move_ms, unseen))
        if any({"kind": "reshuffle"} in turn["events"] for turn in turns):
            reshuffled.add(rules.decks)
    assert reshuffled >= {1, 2}
    return found


@pytest.mark.parametrize("language", OTHERS)
def test_it_knows_the_unseen_cards_and_the_time_left_and_logs_printing(language, matches, tmp_path):
    home = shutil.copytree(samples.home_of(built(language)), tmp_path / "probe")
    (home / BUILT_IN[language].file).write_text(dedent(PROBES[language]))
    bot = from_folder(home)
    assert build(bot, Limits(), None) is None
    replies, log = talk(bot, [message for sent, _, _ in matches for message in sent])
    said, printed = iter(replies), []
    for _, move_ms, unseen in matches:
        assert next(said)["type"] == "ready"
        moves = [next(said)["move"].split() for _ in unseen]
        assert [move[1:] for move in moves] == unseen
        slept, *others = (float(move[0]) for move in moves)
        assert move_ms - 1_000_000 < slept < move_ms - 25
        assert slept < max(others) <= move_ms
        printed += ["new", *["thinking"] * len(unseen)]
    assert log.split() == printed
