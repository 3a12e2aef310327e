"""What the C#, Ruby and Haskell toolchains would get wrong if their kits let them."""

import os
import shutil
import subprocess

import pytest

from referee.bots.languages import BUILT_IN, SAMPLES
from referee.protocol import ENCODERS, decode
from tests.samples.test_kits import GAMES, conversation
from tests.support import require_programs

pytestmark = pytest.mark.slow
# Each leaves a line unfinished before the library starts, and prints a spade at every turn.
PRINTERS = {
    "csharp": """
        class Bot {
            static void Main() {
                System.Console.Write("early");
                Referee.Runner.Run(view => { System.Console.WriteLine("♠"); return "draw"; });
            }
        }""",
    "ruby": """
        print "early"
        require_relative "referee"
        Referee.run { puts "♠"; "draw" }""",
    "haskell": """
        import Referee
        main = putStr "early" >> run NoReuse (\\_ -> putStrLn "♠" >> return "draw")""",
}


def filled(words, language):
    return [word.replace("{file}", language.file) for word in words]


def build_in(folder, language, source):
    require_programs(*language.programs)
    shutil.copytree(SAMPLES / language.sample, folder, dirs_exist_ok=True)
    (folder / language.file).write_text(source, encoding="utf-8")
    if language.build:
        subprocess.run(filled(language.build, language), cwd=folder, check=True)


@pytest.mark.parametrize("name", PRINTERS)
def test_printing_is_safe_before_run_and_with_no_locale(name, tmp_path):
    language = BUILT_IN[name]
    build_in(tmp_path, language, PRINTERS[name])
    hello, turn, *_ = conversation(GAMES[0])
    done = subprocess.run(
        filled(language.command, language),
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"]},
        input=b"".join(map(ENCODERS[language.wire], [hello, turn])),
        capture_output=True,
    )
    early, *replies = done.stdout.splitlines()
    assert early == b"early"
    assert [decode(language.wire, line) for line in replies] == [
        {"type": "ready", "reuse": False},
        {"id": turn["id"], "move": "draw"},
    ]
    assert done.stderr.decode() == "♠\n"


def test_ghc_does_not_trust_an_object_file_that_is_newer_than_its_source(tmp_path):
    haskell = BUILT_IN["haskell"]
    build_in(tmp_path, haskell, "main = return ()")
    source = tmp_path / haskell.file
    source.write_text("main = undeclared")
    os.utime(source, (1, 1))
    again = subprocess.run(filled(haskell.build, haskell), cwd=tmp_path, capture_output=True)
    assert again.returncode == 1
    assert b"undeclared" in again.stderr
