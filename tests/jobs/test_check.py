import pytest
from msgspec.structs import replace

from referee.display.checklist import in_full
from referee.display.narration import Ink
from referee.game.presets import resolve
from referee.host.limits import Limits
from referee.jobs.check import Exam, examine
from tests.hosted import bot, entry

NEWS = "ignores unknown message types and events"
QUICK = {"start_ms": 1000, "bank_ms": 400}


def checked(entrant, presets=("classic",), **limits):
    games = [[resolve(preset, 2), resolve(preset, 3)] for preset in presets]
    return examine(Exam([entrant], games, Limits(**limits), None))[0]


@pytest.mark.parametrize(
    ("call", "limits", "failures", "advice"),
    [
        ("quits exit start", {}, ["starts"], "last words"),
        ("sends_json", QUICK, ["greets"], 'wire = "json"'),
        ("never_flushes", QUICK, ["flushes"], "Flush stdout"),
        ("flushes_only_ready", QUICK, ["flushes"], "Flush stdout"),
        ("""replies_with '{"move": "x"}'""", {}, ["plays legal moves"], "exactly as it is"),
        ("knows_too_little table", {}, ["plays legal moves"], "at a table of 3"),
        ("knows_too_little key", {}, ["ignores unknown keys"], "added_later"),
        ("knows_too_little event", {}, [NEWS], "added_later"),
        ("sleeps 3 99", {"move_ms": 1}, ["keeps time"], "limits.move_ms"),
        ("prints_junk", {}, ["leaves stdout clean"], "Print to stderr"),
        ("ignores_bye", {}, ["exits on bye", "exits at end of input"], "still running"),
    ],
    ids=str,
)
def test_a_flaw_fails_its_own_item_with_advice(call, limits, failures, advice):
    checklist = checked(bot(call), **limits)
    assert [item.title for item in checklist.failures] == failures
    assert advice in " ".join(in_full(checklist, Ink(False, False)).split())


def test_a_flaw_in_one_game_fails_that_game_alone():
    checklist = checked(bot("knows_too_little reshuffle"), ["classic", "mau-mau"])
    assert [item.title for item in checklist.failures] == ["copes with mau-mau"]


def test_a_failed_build_leaves_the_rest_untried():
    first, *rest = checked(replace(bot("good"), build=("false",))).items
    assert (first.passed, {item.passed for item in rest}) == (False, {None})


def test_a_good_bot_meets_every_situation_of_every_preset(referee):
    shown = referee("check", "sample:random").stdout
    assert "All 18 checks passed" in shown
    assert "never came up" not in shown


def test_a_glob_gives_a_line_an_entry(referee):
    entry(referee.folder / "entries" / "amy", "good")
    entry(referee.folder / "entries" / "bob", "quits exit turn")
    (referee.folder / "entries" / "cat").mkdir()
    rows = referee("check", "entries/*", "--rules", "classic", status=1).stdout.splitlines()[2:5]
    assert [row.split()[:2] for row in rows] == [["amy", "ok"], ["bob", "FAIL"], ["cat", "FAIL"]]
