from zipfile import ZIP_STORED

import pytest
from msgspec.structs import replace

from referee.bots.references import find_bot
from referee.display.narration import Ink
from referee.display.terminal.authoring import a_line_each, in_full
from referee.game.presets import resolve
from referee.host.limits import Limits
from referee.schedule.tournament_file import read_settings
from referee.tools.check.checklist import Exam, bank_warning, exam_for, examine
from referee.tools.check.matches import Notes
from tests.bots.packing import BOT, zipped
from tests.hosted import bot, entry
from tests.support import require_programs

NEWS = "ignores unknown message types and events"
AFRESH = "starts afresh when it is kept running"
QUICK = {"start_ms": 1000, "bank_ms": 400}


def checked(entrant, presets=("classic",), **limits):
    games = [[resolve(preset, 2), resolve(preset, 3)] for preset in presets]
    return examine(
        Exam(read_settings(None, {"limits": limits, "sandbox": False}), games), [entrant]
    )[0]


@pytest.mark.parametrize(
    ("call", "limits", "failures", "advice"),
    [
        ("quits exit start", {}, ["starts"], "last words"),
        ("sends_json", QUICK, ["answers hello"], 'wire = "json"'),
        ("never_flushes", QUICK, ["flushes its output"], "Flush stdout"),
        ("flushes_only_ready", QUICK, ["flushes its output"], "Flush stdout"),
        ("""replies_with '{"move": "x"}'""", {}, ["plays legal moves"], "exactly as it is"),
        ("knows_too_little table", {}, ["plays legal moves"], "at a table of 3"),
        ("knows_too_little key", {}, ["ignores unknown keys"], "added_later"),
        ("knows_too_little event", {}, [NEWS], "added_later"),
        ("sleeps 3 99", {"move_ms": 1}, ["keeps time"], "limits.move_ms"),
        ("stays remembers", {}, [AFRESH], "unlike a fresh process"),
        ("stays leaves", {}, [AFRESH], "read on"),
        ("prints_junk", {}, ["leaves stdout clean"], "Print to stderr"),
        ("ignores_bye", {}, ["exits on bye", "exits at end of input"], "still running"),
    ],
    ids=str,
)
@pytest.mark.slow
def test_a_flaw_fails_its_own_item_with_advice(call, limits, failures, advice):
    checklist = checked(bot(call), **limits)
    assert [item.title for item in checklist.failures] == failures
    assert advice in " ".join(in_full(checklist, Ink(False, False)).split())


def test_a_flaw_in_one_game_fails_that_game_alone():
    checklist = checked(bot("knows_too_little reshuffle"), ["classic", "mau-mau"])
    assert [item.title for item in checklist.failures] == ["copes with mau-mau"]


@pytest.mark.slow
def test_a_bot_written_for_52_cards_fails_only_when_jokers_are_asked_for(referee):
    choose = "lambda view: [RANKS.index(card[0]) for card in view.hand] and view.legal[0]"
    referee.write("old.py", f"from referee.bot import RANKS, run\nrun({choose})")
    shown = referee("check", "old.py", "--table-size=7").stdout
    assert ("WARN copes with uno" in shown, "passed, with 1 warning" in shown) == (True, True)
    assert "ValueError" in referee("check", "old.py", "--rules=uno", status=1).stdout


def test_a_failed_build_leaves_the_rest_untried():
    first, *rest = checked(replace(bot("good"), build=("false",))).items
    assert (first.passed, {item.passed for item in rest}) == (False, {None})


@pytest.mark.slow
def test_a_good_bot_meets_every_situation_of_every_preset(referee):
    shown = referee("check", "sample:random").stdout
    assert "All 20 checks passed" in shown
    assert "never came up" not in shown


def test_a_glob_gives_a_line_an_entry(referee):
    entry(referee.folder / "entries" / "amy", "good")
    entry(referee.folder / "entries" / "bob", "quits exit turn")
    (referee.folder / "entries" / "cat").mkdir()
    rows = referee("check", "entries/*", "--rules", "classic", status=1).stdout.splitlines()[2:5]
    assert [row.split()[:2] for row in rows] == [["amy", "ok"], ["bob", "FAIL"], ["cat", "FAIL"]]


def test_an_unusable_entry_among_several_fails_alone(referee):
    entry(referee.folder / "amy", "good")
    (referee.folder / "empty").mkdir()
    rows = referee("check", "empty", "amy", "--rules", "classic", status=1).stdout.splitlines()[2:4]
    assert [row.split()[:2] for row in rows] == [["amy", "ok"], ["empty", "FAIL"]]
    assert "bot.toml" in rows[1]


def test_a_table_size_is_the_only_one_tried(referee):
    shown = referee("check", "sample:dump", "--rules", "classic", "--table-size", "4").stdout
    assert ("at a table of 4" in shown, "tables of" in shown) == (True, False)
    assert "99" in referee("check", "sample:dump", "--table-size", "99", status=2).stderr


@pytest.mark.parametrize(
    ("seconds", "moves", "warned"),
    [
        ([0.2, *[0] * 7] * 10, 401, True),
        ([0.2, *[0] * 7] * 10, 399, False),
        ([0.099] * 80, 10_000, False),
        ([2, *[0] * 79], 10_000, False),
    ],
    ids=["a long match", "a short match", "within the move time", "one slow move"],
)
def test_a_pace_is_warned_of_if_the_bank_would_not_last_a_match(seconds, moves, warned):
    assert bool(bank_warning(Notes(later=seconds), {"classic": moves}, Limits())) == warned


def test_a_bot_that_would_drain_its_bank_passes_with_a_warning():
    games = [[resolve("classic", 2, {"hands": 1000})]]
    exam = Exam(read_settings(None, {"move_ms": 10, "sandbox": False}), games)
    [checklist] = examine(exam, [bot("dawdles 20 8")])
    shown = in_full(checklist, Ink(False, False))
    assert ("WARN keeps time" in shown, "passed, with 1 warning." in shown) == (True, True)
    assert "WARN" in a_line_each([checklist])


def test_a_tournament_file_gives_the_one_game_its_limits_and_the_length_of_a_match(referee):
    file = referee.write("t.toml", "table_size = 3\nseries = 4\nlimits.move_ms = 7")
    settings, games, *_ = exam_for({"preset": str(file)})
    assert [[rules.players for rules in game] for game in games] == [[3]]
    assert (settings.limits.move_ms, settings.series_per_match) == (7, 4)


JSON_BOT = """import json, sys
for line in sys.stdin:
    try:
        json.loads(line)
    except ValueError:
        {}
    print('{{"type": "ready"}}', flush=True)
"""


@pytest.mark.parametrize("on_error", ["raise", pytest.param("continue", marks=pytest.mark.slow)])
def test_a_json_bot_with_no_wire_is_told_so_and_shown_what_it_was_sent(on_error, referee):
    referee.write("mine/bot.py", JSON_BOT.format(on_error))
    referee.write("mine/bot.toml", 'command = ["{python}", "-S", "bot.py"]')
    [failure] = checked(find_bot(str(referee.folder / "mine")), **QUICK).failures
    assert failure.title == "answers hello"
    assert 'Set wire = "json"' in failure.fault.cause
    assert not failure.fault.asked.startswith("{")


@pytest.mark.slow
def test_a_league_gives_the_same_hint_to_a_json_bot(referee):
    referee.write("mine/bot.py", JSON_BOT.format("raise"))
    referee.write("mine/bot.toml", 'command = ["{python}", "-S", "bot.py"]')
    ran = referee("run", "mine", "sample:dump", "sample:keeper", "--series=1", "--no-sandbox")
    assert 'Set wire = "json"' in " ".join((ran.stdout + ran.stderr).split())


@pytest.mark.slow
def test_a_sites_rules_refuse_an_archive_past_its_limit(referee):
    referee.write("rules.toml", "rules.hands = 1\n[site]\nupload_mb = 1")
    files = {"bot.py": BOT, "target/big": "x" * 2**20}
    (referee.folder / "a.zip").write_bytes(zipped(files, method=ZIP_STORED))
    shown = referee("check", "a.zip", "--rules=rules.toml", "--no-sandbox", status=1).stdout
    assert "FAIL can be handed in" in shown
    assert "1 MB; most of it is 'target/'" in " ".join(shown.split())


@pytest.mark.slow
def test_a_sites_rules_sandbox_even_a_trusted_bot(referee):
    require_programs("bwrap")
    referee.write("rules.toml", "rules.hands = 1\n[site]\nupload_mb = 1")
    referee.write("mine/bot.py", f"open('notes', 'w')\n{BOT}")
    shown = referee("check", "mine", "--rules=rules.toml", "--trust", status=1).stdout
    assert "FAIL starts" in shown
    shown = referee("check", "mine", "--rules=rules.toml", "--no-sandbox").stdout
    assert "WARN can be handed in" in shown
