"""An upload plays ten hands before it may take the place of an earlier one."""

import pytest

from referee.bots.references import find_bots
from referee.host.slips import error_line
from referee.league import trying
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
    return trying.refusal_after_test_hands(found, settings)


def test_five_faults_are_too_many_and_there_is_no_sitting_out(referee):
    settings = "limits.faults_per_match = 1"
    assert refusal(referee, bot(CRASHES, "crash(4)"), settings) is None
    (referee.folder / "mine.count").unlink()
    found = refusal(referee, bot(CRASHES, "crash(5)"), settings)
    assert "ValueError: on purpose" in found.reason
    assert error_line(found.output, "mine.py") == 9


def test_the_cap_is_not_held_against_a_slow_bot(referee, monkeypatch):
    monkeypatch.setattr(trying, "_TEST_SECONDS", 0.3)
    assert refusal(referee, bot(each_move="time.sleep(500)"), "limits.move_ms = 600000") is None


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
    monkeypatch.setattr(trying, "reports_waits", lambda: False)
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
