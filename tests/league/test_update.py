"""A league that goes on."""

import json
import re
import shutil
import subprocess

import pytest

from referee.errors import BadInput
from referee.league.apply import apply
from referee.league.changes import Host, SetStatus
from referee.league.update import check_bots, names_in_use, proposal
from referee.results.versions import recap_of
from referee.site.staff_changes import history
from referee.store.private import PrivateFolder
from referee.store.reader import read_present
from referee.store.writer import open_writer
from tests import held
from tests.support import COMMAND, ROOT, Referee, require_programs, wait_until

BOT = "from referee.bot import run\n{}\nrun(lambda view: view.legal[{}])\n"
LEAGUE = 'bots = ["entries/*", "sample:dump"]\nseries = 1\nseed = 1\nrules.hands = 2\n'
TABLE = 4  # hands


def hand_in(referee, name, move=0, more=""):
    referee.write(f"entries/{name}/bot.toml", 'command = "{python} bot.py"')
    referee.write(f"entries/{name}/bot.py", BOT.format(more, move))


def begin(referee, settings=""):
    hand_in(referee, "ann")
    hand_in(referee, "bob", -1)
    referee.write("t.toml", LEAGUE + settings)
    return referee.json("run", "t.toml", "--out=r.db")


def versions(table):
    return {bot["bot"]: bot["version"] for bot in table["standings"]}


def nothing_to_do(referee, *more):
    before = (referee.folder / "r.db").read_bytes()
    said = referee("update", "r.db", *more).stderr
    return "Nothing to play" in said and (referee.folder / "r.db").read_bytes() == before


def test_nobody_gains_a_place_because_an_entry_above_has_left(referee):
    bots = "sample:keeper", "sample:dump", "sample:random"
    first, *_ = referee.json("run", *bots, "--series=2", "--seed=1", "--out=r.db")["standings"]
    with open_writer(referee.folder / "r.db") as output:
        apply(output, SetStatus(first["bot"], "withdrawn"))
        output.note_recap(2, recap_of(output.path, 2))
    now = referee.json("table", "r.db")["standings"]
    assert [(one["bot"], one["previous_rank"]) for one in now] == [("random", 3), ("dump", 2)]
    moves = re.findall(r"(random|dump) +1 +(\S+)", referee("table", "r.db").stdout)
    assert moves == [("random", "+1"), ("dump", "-1")]


def test_a_changed_entry_plays_its_own_tables_and_its_old_version_can_return(referee):
    first = begin(referee)
    hands = referee.export("r.db")
    assert nothing_to_do(referee)
    hand_in(referee, "ann", -1)
    preview = referee.json("update", "r.db", "--dry-run")
    assert preview == {"round": 2, "tables": 2, "hands": 8, "news": ["Changed: ann, version 2"]}

    second = referee.json("update", "r.db")
    assert (second["round"], second["played"], second["hands"]) == (2, 2 * TABLE, 3 * TABLE)
    assert (versions(second), second["seed"] == "1") == ({"ann": 2, "bob": 1, "dump": 1}, False)
    ranks = {bot["bot"]: bot["rank"] for bot in first["standings"]}
    assert {bot["bot"]: bot["previous_rank"] for bot in second["standings"]} == ranks
    every = referee.export("r.db")
    assert every[: len(hands)] == hands
    assert {(hand["round"], "ann" in hand["bots"]) for hand in every[len(hands) :]} == {(2, True)}
    assert len({hand["id"] for hand in every}) == 5 * TABLE
    assert referee.json("table", "r.db", "--round=1") == first
    assert "played" in referee("replay", "r.db", every[-1]["id"]).stdout

    hand_in(referee, "ann")
    third = referee.json("update", "r.db")
    assert (third["round"], third["played"], versions(third)["ann"]) == (3, 0, 1)
    assert [bot["mean"] for bot in third["standings"]] == [b["mean"] for b in first["standings"]]
    assert "Verified 20 hands" in referee("verify", "r.db").stdout
    assert "only rounds 1 to 3" in referee("table", "r.db", "--round=4", status=2).stderr
    assert [path.name for path in referee.folder.glob("*r.db*")] == ["r.db"]


def test_entries_come_and_go_and_amendments_last(referee, tmp_path):
    project = Referee(tmp_path / "project")
    begin(project)
    project.write("late.py", BOT.format("", 0))
    done = project("update", "r.db", "--add", "late.py", "--drop", "BOB", "--series", "2")
    assert ("New: late" in done.stderr, "Withdrawn: bob" in done.stderr) == (True, True)
    assert "t, round 2" in done.stdout
    assert [line.split()[3] for line in done.stdout.splitlines() if " late " in line] == ["new"]
    moved = Referee(project.folder.rename(tmp_path / "moved"))
    assert nothing_to_do(moved)
    table = moved.json("table", "r.db")
    assert (table["hands"], table["played"]) == (6 * TABLE, 5 * TABLE)
    shutil.rmtree(moved.folder / "entries" / "ann")
    table = moved.json("update", "r.db", "--add", "entries/bob")
    assert (set(versions(table)), table["played"]) == ({"bob", "late", "dump"}, 3 * TABLE)
    assert "did you mean 'late'" in moved("update", "r.db", "--drop", "lat", status=2).stderr
    moved("verify", "r.db")


def test_some_bots_can_be_ranked_by_their_own_tables(referee):
    begin(referee)
    table = referee.json("table", "r.db", "--without", "dump")
    assert table == referee.json("table", "r.db", "--only", "ann", "--only", "bob")
    own = [hand for hand in referee.export("r.db") if "dump" not in hand["bots"]]
    for bot in table["standings"]:
        assert bot["total"] == sum(hand["scores"][hand["bots"].index(bot["bot"])] for hand in own)
    assert "no table of 2" in referee("table", "r.db", "--only", "ann", status=2).stderr


@pytest.mark.slow
def test_a_fresh_round_has_new_deals_which_follow_only_from_a_seed_that_was_set(referee):
    begin(referee)
    shutil.copy(referee.folder / "r.db", referee.folder / "twin.db")
    table, twin = (referee.json("update", name, "--fresh") for name in ("r.db", "twin.db"))
    assert (table["played"], table["hands"], table["seed"]) == (12, 12, twin["seed"])
    assert len({str(hand["dealt"]) for hand in referee.export("r.db")}) == 12
    referee.write("t.toml", LEAGUE.replace("seed = 1", ""))
    assert len({referee.json("update", n, "--fresh")["seed"] for n in ("r.db", "twin.db")}) == 2


def test_changed_rules_or_limits_are_refused_by_name(referee):
    begin(referee)
    referee.write("t.toml", LEAGUE + "rules.hand_size = 6\nlimits.move_ms = 5")
    said = referee("update", "r.db", status=2).stderr
    assert "hand_size (5 to 6), move_ms (100 to 5)" in said
    assert "--fresh" in said


@pytest.mark.slow
def test_under_new_limits_an_unchanged_entry_has_the_start_up_check_again(referee):
    hand_in(referee, "cy", more="import os; assert os.path.exists('../../still.fine')")
    fine = referee.write("still.fine", "")
    assert "cy" in versions(begin(referee))
    fine.unlink()
    assert "no longer starts" in referee("update", "r.db", "--fresh", status=2).stderr
    referee.write("t.toml", LEAGUE + "limits.move_ms = 500")
    table = referee.json("update", "r.db", "--fresh")
    assert versions(table) == {"ann": 1, "bob": 1, "dump": 1}
    assert [one["bot"] for one in table["excluded"]] == ["cy"]


def test_a_fresh_round_takes_new_rules_and_limits_and_each_round_keeps_its_own(referee):
    first, hands = begin(referee), referee.export("r.db")
    referee.write("t.toml", f"table_size = 3\nduplicate = false\n{LEAGUE}limits.move_ms = 900")
    assert referee.json("update", "r.db", "--fresh")["hands"] == 3 * 2
    assert [len(hand["bots"]) for hand in referee.export("r.db")[len(hands) :]] == [3] * 6
    assert referee.json("table", "r.db", "--round=1") == first
    assert "Verified 18 hands" in referee("verify", "r.db").stdout
    assert nothing_to_do(referee)


def test_flags_of_the_first_run_still_hold_and_a_duel_cannot_go_on(referee):
    bots = ["sample:dump", "sample:keeper", "--series=1", "--rules=mau-mau"]
    referee("run", *bots, "--out=r.db")
    assert nothing_to_do(referee)
    referee("duel", *bots, "--out=duel.db")
    assert "a duel has one round" in referee("update", "duel.db", status=2).stderr


@pytest.mark.slow
def test_what_a_build_or_play_wrote_makes_no_new_version(referee):
    begin(referee)
    writes = "import os, time\nfor name in 'old.log', f'{os.getpid()}.tmp':\n"
    hand_in(referee, "ann", more=writes + "    print(time.time(), file=open(name, 'a'))")
    referee.write("entries/ann/old.log", "")
    build = "sh -c 'date +%N > built; date +%N >> lock.toml'"
    referee.write("entries/bob/bot.toml", f'command = "{{python}} bot.py"\nbuild = "{build}"')
    referee.write("entries/bob/lock.toml", "")
    assert versions(referee.json("update", "r.db")) == {"ann": 2, "bob": 2, "dump": 1}
    assert versions(referee.json("update", "r.db", "--series=2")) == {"ann": 2, "bob": 2, "dump": 1}
    assert nothing_to_do(referee)
    referee.write("entries/ann/old.log", "by hand")
    referee.write("entries/bob/lock.toml", "by hand")
    assert versions(referee.json("update", "r.db")) == {"ann": 3, "bob": 3, "dump": 1}


@pytest.mark.slow
def test_an_edit_during_play_is_a_new_version_at_the_next_update(project, gate):
    with held.held_run(project, gate):
        held.write_bot(project, gate, move=-1)
    table = project.json("update", "r.db")
    assert (versions(table)["mine"], table["changed"]) == (2, [])


def test_an_unsandboxed_entry_whose_new_version_fails_is_excluded(referee):
    begin(referee)
    hand_in(referee, "ann", more="raise SystemExit('oops')")
    table = referee.json("update", "r.db")
    assert (set(versions(table)), table["excluded"][0]["bot"]) == ({"bob", "dump"}, "ann")
    assert nothing_to_do(referee)


@pytest.mark.slow
def test_files_that_were_slow_to_fail_are_not_tried_again(referee):
    hand_in(referee, "cat", more="import time\nopen('../../tries', 'a').write('x')\ntime.sleep(60)")
    begin(referee, "limits.start_ms = 1100")
    assert nothing_to_do(referee)
    assert (referee.folder / "tries").read_text() == "x"


@pytest.mark.slow
def test_a_sandboxed_entrys_earlier_version_plays_on_when_a_new_one_fails(referee):
    require_programs("bwrap")
    begin(referee, "sandbox = true")
    shutil.copy(referee.folder / "r.db", referee.folder / "twin.db")
    hand_in(referee, "ann", more="raise SystemExit('oops')")
    shown = " ".join(referee("update", "r.db").stdout.split())
    assert ("A new version of ann" in shown, "oops" in shown, "round" in shown) == (
        True,
        True,
        False,
    )
    hand_in(referee, "cat")
    table = referee.json("update", "r.db")
    assert (versions(table)["ann"], table["turned_away"][0]["bot"]) == (1, "ann")
    assert (table["played"], sum(bot["faults"] for bot in table["standings"])) == (3 * TABLE, 0)
    assert referee.json("update", "twin.db")["seed"] != table["seed"]


@pytest.mark.parametrize("how", ["resume", "update", "change"])
@pytest.mark.slow
def test_an_interrupted_update_goes_on(project, gate, how):
    project("run", "t.toml", "--out=r.db")
    held.write_bot(project, gate, move=-1)
    shutil.copy(project.folder / "r.db", project.folder / "unbroken.db")
    project("update", "unbroken.db")
    (gate / "hold").touch()
    with subprocess.Popen([*COMMAND, "update", "r.db", "--jobs=2"], cwd=project.folder) as run:
        wait_until(lambda: held.stored(project.folder / "r.db") > 6)
        run.kill()
    (gate / "hold").unlink()
    if how == "change":
        table = project.json("update", "r.db", "--add", "sample:random")
        assert (table["round"], table["complete"], table["hands"]) == (3, True, 6 * 6)
    else:
        assert project.json(how, "r.db")["round"] == 2
        assert project.export("r.db") == project.export("unbroken.db")
    project("verify", "r.db")


def test_a_file_of_format_1_goes_on(referee):
    shutil.copy(ROOT / "tests/fixtures/format-1-unfinished.db", referee.folder / "r.db")
    assert referee.json("update", "r.db")["round"] == 1
    table = referee.json("update", "r.db", "--add", "sample:tracker")
    assert (table["round"], table["played"], set(versions(table).values())) == (2, 120, {1})
    assert nothing_to_do(referee)
    referee("verify", "r.db")


def test_a_newcomer_with_a_taken_name_does_not_become_the_bot_that_had_it(referee):
    begin(referee)
    hand_in(referee, "dump")
    table = referee.json("update", "r.db")
    assert (versions(table)["dump"], versions(table)["dump#2"], table["played"]) == (1, 1, 12)


@pytest.mark.slow
def test_settling_plays_on_until_it_can_say_why_it_stopped(referee):
    bots = json.dumps(["sample:keeper", "sample:random", "sample:random"])
    referee.write("t.toml", f"bots = {bots}\nseries = 2\nseed = 1")
    referee("run", "t.toml", "--out=r.db")
    table = referee.json("update", "r.db", "--settle=1", "--max-hands=90")
    assert (table["settled"], table["settled_by"], table["played"]) == (False, "max_hands", 80)
    assert "Still in doubt: " in referee("table", "r.db").stdout
    table = referee.json("update", "r.db", "--settle=1")
    assert (table["settled"], table["settled_by"], table["round"]) == (True, "separation", 3)
    assert (table["standings"][0]["bot"], table["standings"][0]["worst_rank"]) == ("keeper", 1)
    assert nothing_to_do(referee, "--settle=1")
    assert "go with --settle" in referee("update", "r.db", "--margin=1", status=2).stderr
    referee("verify", "r.db")


def hosted(referee, *invited, settings=""):
    begin(referee, settings)
    private = PrivateFolder(referee.folder / "r.db")
    private.links.invite(invited)
    by_the_staff(private, Host())
    return private


def by_the_staff(private, *changes):
    with open_writer(private.results) as output:
        apply(output, *changes)
    return read_present(private.results)


def test_the_staff_and_the_command_undo_each_others_withdrawals(referee):
    private = hosted(referee)
    assert "bob" not in versions(referee.json("update", "r.db", "--drop=bob"))
    by_the_staff(private, SetStatus("bob", "playing"), SetStatus("ann", "withdrawn"))
    assert set(versions(referee.json("update", "r.db"))) == {"bob", "dump"}
    table = referee.json("update", "r.db", "--add=Ann")
    assert (len(versions(table)), table["played"]) == (3, 0)
    assert [(line.by, line.what.split()[-1]) for line in history(private)] == [
        ("referee update", "bob"),
        ("referee update", "ann"),
    ]

    by_the_staff(private, SetStatus("ann", "disqualified"))
    for option in ("--drop=ann", "--add=ann", "--add=entries/ann"):
        assert "ann is disqualified" in referee("update", "r.db", option).stderr
    assert read_present(private.results).entries["ann"].status == "disqualified"


@pytest.mark.parametrize("key", ["baselines = ['solution.py']", "baselines = ['sol*.py']"])
def test_a_baseline_may_not_have_an_entrants_name(referee, key):
    private = hosted(referee, "Solutión")
    referee.write("solution.py", BOT.format("", 0))
    referee.write("t.toml", f"{key}\n{LEAGUE}")
    assert "Solutión is the name of an entrant" in referee("update", "r.db", status=2).stderr
    with pytest.raises(BadInput, match="the baseline solution"):
        proposal(private.results)
    names = names_in_use(private.results)
    assert (set(names.present) - names.matched) == {"solution", "dump"}


def test_an_entrants_name_is_refused_to_a_named_bot_but_not_to_one_that_a_pattern_found(referee):
    hosted(referee, "cy")
    referee.write("cy.py", BOT.format("", 0))
    assert "name of an entrant" in referee("update", "r.db", "--add=cy.py", status=2).stderr
    hand_in(referee, "cy")
    assert "cy" in versions(referee.json("update", "r.db"))


def test_a_sites_settings_and_bots_change_only_as_the_staff_applied_them(referee):
    private = hosted(referee)
    path = private.results
    assert proposal(path) is None
    hand_in(referee, "ann", -1)
    first = proposal(path)
    assert (first.changes, first.news, first.hands) == ([], ["Changed: ann, version 2"], 2 * TABLE)
    hand_in(referee, "ann", more="raise SystemExit")
    assert proposal(path).digest != first.digest
    hand_in(referee, "cy")
    referee.write("t.toml", LEAGUE.replace("series = 1", "series = 2"))
    found = proposal(path)
    assert (found.changes, found.replays) == ([("series", 1, 2, False)], False)

    assert by_the_staff(private, *found.to_apply).state.unchecked
    referee.write("t.toml", "series = 9\nbots = ['sample:keeper']")
    now = by_the_staff(private, *check_bots(path))
    assert (now.settings.series, now.state.unchecked) == (2, "")
    assert {name for name, entry in now.entries.items() if entry.plays} == {"bob", "cy", "dump"}
    referee.write("t.toml", LEAGUE.replace("series = 1", "series = 2"))
    assert proposal(path) is None  # though ann's files are still refused


def test_an_update_of_a_site_is_in_its_history_and_needs_its_private_folder(referee):
    private = hosted(referee)
    assert nothing_to_do(referee)
    referee("update", "r.db", "--series=2")
    assert [line.what for line in history(private)] == ["Applied the tournament file's series"]
    shutil.rmtree(referee.folder / "r.db.private")
    assert "r.db.private" in referee("update", "r.db", status=2).stderr


@pytest.mark.slow
def test_an_upload_that_mistaken_limits_shut_out_comes_back_when_they_are_mended(referee, gate):
    require_programs("bwrap")
    gate.chmod(0o755)
    sandboxed = f"sandbox = true\nsandbox_read = ['{gate}']\n"
    hosted(referee, "cy", settings=sandboxed)
    (gate / "fine").touch()
    referee.write("cy.py", BOT.format(f"open('{gate}/fine')", 0))
    assert "newest upload of cy" in referee("update", "r.db", "--add=cy.py").stderr
    (gate / "fine").unlink()
    assert "Excluded cy" in referee("update", "r.db", "--fresh", "--move-ms=500").stderr
    (gate / "fine").touch()
    assert "Back: cy, version 1" in referee("update", "r.db", "--fresh", "--move-ms=600").stderr
    assert read_present(referee.folder / "r.db").entries["cy"].origin == "upload"
