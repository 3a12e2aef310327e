"""Names and bot output stay text everywhere."""

import csv
import html
import io
import json
import os
import re
import subprocess
from contextlib import suppress
from random import Random

import pytest
from wcwidth import wcswidth

from referee.display import text
from referee.display.terminal import faults, league, pairs
from referee.store.reader import open_results
from referee.store.records import PlayedMatch
from tests.hosted import BOTS
from tests.results import simulation
from tests.stored_runs import write
from tests.support import COMMAND, Referee

ESCAPE = "\x1b]0;x\x07\x1b[31m\u202e\nred"
NAMES = ["<img src=x onerror=alert(1)>", "</script>", "=1+1", "a|b", "007", "[red]", "李雷", ESCAPE]
CONTROL = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Each bot prints its name and plays it as a move. The run is watched on a terminal."""
    referee = Referee(tmp_path_factory.mktemp("hostile"))
    script = 'printf %s "$1" >&2; sleep 0.1; exec "$0" "$2" "$3"'
    bots = [
        "{name = %s, command = %s}"  # noqa: UP031
        % (
            json.dumps(name),
            json.dumps(["sh", "-c", script, "{python}", name, str(BOTS / "replies_with.py"), move]),
        )
        for name in NAMES
        for move in [json.dumps({"move": name})]
    ]
    settings = 'table_size = 4\nmax_tables = 2\nseries = 1\nrules.hands = 2\nname = "<b>\\u001b"'
    referee.write("t.toml", f"bots = [{', '.join(bots)}]\nseed = 1\n{settings}")
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [*COMMAND, "run", "t.toml", "--out=r.db", "--jobs=2"]
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=referee.folder, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        seen = b""
        with suppress(OSError):
            while output := os.read(ours, 65536):
                seen += output
    os.close(ours)
    with open_results(referee.folder / "r.db") as results:
        yield results, seen.decode()


def views(results, style):
    return [league.show(results, style)] + [
        view.show(results, style, None) for view in (pairs, faults)
    ]


@pytest.mark.slow
def test_the_progress_display(hostile):
    seen = hostile[1]
    assert re.search(r"Playing.*\d/8 +0:00:\d\d left", seen)
    assert all(f"First fault by {text.plain(name)}" in seen for name in NAMES)
    assert "\x1b]0" not in seen


def test_text(hostile):
    table, *others = views(hostile[0], "text")
    logs = "".join(faults.logs(hostile[0], ESCAPE))
    assert not CONTROL.search("".join([table, *others, logs]))
    assert all(f" {name} " in table for name in NAMES[1:-1])
    rows = table.split("\n\n")[1].splitlines()[2:]
    assert {wcswidth(row) for row in rows if row[3] != " "} == {wcswidth(rows[0])}
    assert wcswidth(rows[0]) <= 80


def test_markdown(hostile):
    for shown in views(hostile[0], "markdown"):
        assert not CONTROL.search(shown)
        assert not re.search(r"[<\[]", re.sub(r"\\.", "", shown))
        assert ("a\\|b" in shown, " 007 " in shown) == (True, True)


def test_html(hostile):
    for shown in views(hostile[0], "html"):
        tags = set(re.findall(r"</?(\w+)", shown))
        assert tags <= {"h2", "p", "table", "thead", "tbody", "tr", "th", "td"}
        assert all(text.plain(name) in html.unescape(shown) for name in NAMES)


def test_csv(hostile):
    for shown in views(hostile[0], "csv"):
        cells = {cell for row in csv.reader(io.StringIO(shown)) for cell in row}
        assert {"'=1+1", "007", "李雷", "a|b"} <= cells
        assert not CONTROL.search(shown)
        assert not any(cell.startswith("=") for cell in cells)


def test_json_keeps_names_exactly(hostile):
    shown = league.show(hostile[0], "json")
    assert {bot["bot"] for bot in json.loads(shown)["standings"]} == set(NAMES)
    assert not CONTROL.search(shown)


def test_a_printed_command_passes_each_name_as_one_word():
    names = [*NAMES, "$(touch x)", "it's", "`x`"]
    script = 'referee() { printf "%s\\0" "$@"; }; ' + text.command(*names)
    assert not CONTROL.search(script)
    words = subprocess.run(["bash", "-c", script], capture_output=True, check=True).stdout
    assert words.decode().split("\0")[:-1] == names


@pytest.mark.parametrize("preset", ["classic", "target"])
@pytest.mark.slow
def test_sixty_bots_fit_eighty_columns(tmp_path, preset):
    plan = simulation.plan_for(60, 2, preset, series=2)
    names = [f"a-rather-long-name-of-bot{entry}" for entry in plan.lineup]
    summaries = simulation.league(simulation.blocks_of(plan), lambda b, _: 1000 + b, Random(1))
    write(tmp_path / "r.db", plan, names, [PlayedMatch(s, [], [], [b"", b""]) for s in summaries])
    with open_results(tmp_path / "r.db") as results:
        table, chart, _ = views(results, "text")
        assert pairs.show(results, "csv", names[7]).count("\n") == 60
    lines = [line for line in (table + chart).splitlines() if not line.startswith("Results")]
    assert max(map(len, lines)) <= 80
    assert len(chart.splitlines()) < 200
