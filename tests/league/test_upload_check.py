"""An upload plays ten hands before it may take the place of an earlier one."""

import random

import pytest

from referee.bots.references import find_bots
from referee.host.sandbox import PACKAGE
from referee.host.slips import error_line, innermost_call, is_compilers_error
from referee.league import upload_check
from referee.schedule.tournament_file import read_settings
from tests.served import bot

# A bot starts afresh after a fault, so it counts in a file.
CRASHES = """from pathlib import Path
seen = Path(__file__).with_suffix('.count')
seen.touch()
def crash(times):
    if len(seen.read_text()) < times:
        seen.write_text(seen.read_text() + 'x')
        raise ValueError('on purpose')"""


def refusal(referee, source, settings=""):
    settings = read_settings(referee.write("t.toml", settings), {"sandbox": False})
    referee.write("mine.py", source)
    (found,) = find_bots(["mine.py"], referee.folder).bots
    faulted = upload_check.faults_in_test_hands(found, settings)
    return faulted.report if faulted and faulted.too_often else None


def test_five_faults_are_too_many_and_there_is_no_sitting_out(referee):
    settings = "limits.faults_per_match = 1"
    assert refusal(referee, bot(CRASHES, "crash(4)"), settings) is None
    (referee.folder / "mine.count").unlink()
    found = refusal(referee, bot(CRASHES, "crash(5)"), settings)
    assert "ValueError: on purpose" in found.reason
    assert error_line(found.output, "mine.py") == 9


@pytest.mark.parametrize("cap", ["_TEST_SECONDS", "_LONGEST_SECONDS"])
def test_a_slow_bot_passes_but_only_by_playing(referee, monkeypatch, cap):
    monkeypatch.setattr(upload_check, cap, 0)
    notes = "open(__file__ + '.turns', 'a').write(f'{view.history[0]}\\n')"
    assert refusal(referee, bot(each_move=notes), "limits.move_ms = 600000") is None
    deals = (referee.folder / "mine.py.turns").read_text().splitlines()
    assert len(set(deals)) == 1
    assert len(deals) == 3 if cap == "_LONGEST_SECONDS" else len(deals) > 3


@pytest.mark.parametrize(
    ("loop", "lines"),
    [
        ("while True: pass", {5}),
        ("while True: print(view.legal)", {5}),
        ("while True:\n        try: spin()\n        except: pass", {3}),
    ],
)
def test_a_loop_that_outlasts_the_test_is_rejected_with_its_line(referee, monkeypatch, loop, lines):
    monkeypatch.setattr(upload_check, "_TEST_SECONDS", 0)
    monkeypatch.setattr(upload_check, "_LONGEST_SECONDS", 0)
    source = bot("def spin(): any(iter(lambda: 0, 1))", loop)
    found = refusal(referee, source, "limits = {move_ms=50, bank_ms=0}")
    assert found.reason.startswith("it ran out of time in its first test hand: ")
    assert (line := error_line(found.output, "mine.py")) in lines
    assert found.reason.endswith(f"It was stopped on line {line} of mine.py.")
    assert "probably loops" in found.reason or "print" in loop  # which may wait for its reader
    assert "can be raised" not in found.reason


def test_a_bot_is_placed_by_its_own_code_and_not_by_a_library():
    calls = ["/a/bot.py", "/a/helper.py", f"{PACKAGE}/bot/view.py", random.__file__, "<frozen os>"]
    stack = "".join(f'  File "{file}", line {n}, in f\n' for n, file in enumerate(calls, 1))
    assert innermost_call(stack) == "line 2 of helper.py"


@pytest.mark.parametrize(
    ("output", "is_one"),
    [
        ("bot.c:3:5: error: expected ';'", True),
        ("Bot.java:3: error: ';' expected", True),
        ("Bot.cs(3,14): error CS1002: ; expected", True),
        ("Bot.hs:3:1: error:", True),
        ("error[E0425]: cannot find value `x`\n --> bot.rs:3:5", True),
        ("./bot.go:3:5: undefined: x", True),
        ("SyntaxError: invalid syntax", True),
        ("bot.c:1:10: fatal error: /opt/cards.h: No such file or directory", False),
        ("error: failed to get `serde` as a dependency\n\nCaused by:", False),
        ("PermissionError: [Errno 13] Permission denied", False),
    ],
)
def test_a_compilers_error_is_told_from_what_the_sandbox_may_cause(output, is_one):
    assert is_compilers_error(output) == is_one


@pytest.mark.slow
@pytest.mark.parametrize(
    ("move", "said"), [("time.sleep(500)", "no reply"), ("return 'nonsense'", "legal")]
)
def test_hanging_and_illegal_moves_are_faults(referee, move, said):
    assert said in refusal(referee, bot(each_move=move), "limits = {move_ms=9, bank_ms=0}").reason


@pytest.mark.slow
def test_a_bank_need_last_no_longer_than_in_the_league(referee):
    nap = "deal = str(view.history[0]); deal in met or time.sleep(0.3); met.add(deal)"
    uses_it_each_hand = bot("met = set()", nap)
    settings = "series = 1\nrules.hands = 1\nlimits.bank_ms = 400"
    assert refusal(referee, uses_it_each_hand, settings) is None


@pytest.mark.slow
def test_a_clock_that_counts_a_busy_machine_allows_more(referee, monkeypatch):
    monkeypatch.setattr(upload_check, "reports_waits", lambda: False)
    settings = "limits = {move_ms=10, bank_ms=0}"
    as_told = "time.sleep(2 * view._memory.hello['limits']['move_ms'] / 1000)"
    assert refusal(referee, bot(each_move=as_told), settings) is None


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('  File "/a b/mine.py", line 9, in f\n  File "/x/view.py", line 3, in g', 9),
        ('  File "mine.py", line 9, in f\r\n  File "C:\\a\\mine.py", line 4\r\n', 4),
        ('  File "/a/not_mine.py", line 9', None),
    ],
)
def test_an_error_points_into_the_authors_own_file(text, line):
    assert error_line(text, "mine.py") == line
