"""What only the JavaScript kit has to cope with. The other files here test all the kits alike."""

import json
import shutil
import subprocess

import pytest

from referee.bots.languages import BUILT_IN, SAMPLES, starter
from tests.support import require_programs

JAVASCRIPT = BUILT_IN["javascript"]


@pytest.fixture(autouse=True)
def _node():
    require_programs("node")


@pytest.mark.parametrize("bot", ["mine.js", "folder"])
@pytest.mark.slow
def test_it_plays_inside_a_package_of_es_modules(referee, monkeypatch, bot):
    referee.write("package.json", '{"type": "module"}')
    monkeypatch.setenv("XDG_CACHE_HOME", str(referee.folder / "cache"))  # lone files run there
    referee.write("mine.js", starter(JAVASCRIPT))
    referee("new", "folder", "--language", "javascript")
    referee("run", bot, "sample:keeper", "--series", 1, "--jobs", 1, "--strict")


def test_the_build_keeps_the_authors_own_package_file(tmp_path):
    package = tmp_path / "package.json"
    package.write_text('{"name": "mine"}')
    subprocess.run(JAVASCRIPT.build, cwd=tmp_path, check=True)
    assert package.read_text() == '{"name": "mine"}'


def test_choose_may_be_async_and_use_what_is_defined_below_run(tmp_path):
    shutil.copy(SAMPLES / "javascript" / "referee.js", tmp_path)
    (tmp_path / "bot.js").write_text(
        """
        require("./referee.js").run(async (view) => {
          process.stdout.write("no end of line, ");
          await new Promise((done) => setTimeout(done));
          console.table([]);
          return view.legal[SECOND];
        });
        const SECOND = 1;"""
    )
    sent = [{"type": "hello"}, {"type": "turn", "id": 7, "legal": ["5D", "draw"], "events": []}]
    done = subprocess.run(
        ["node", "bot.js"],
        cwd=tmp_path,
        input="".join(json.dumps(message) + "\n" for message in sent),
        capture_output=True,
        encoding="utf-8",
    )
    assert [json.loads(line) for line in done.stdout.splitlines()] == [
        {"type": "ready", "reuse": False},
        {"id": 7, "move": "draw"},
    ]
    assert done.stderr.startswith("no end of line, ┌")
