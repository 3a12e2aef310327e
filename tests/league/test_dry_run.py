"""What a run says of its size before it starts, and what it says instead of starting."""

import pytest

from referee.bots.trust import trusted_list

SAMPLES = ["sample:keeper", "sample:dump", "sample:random"]


def test_eight_bots_at_tables_of_four_are_56000_hands(referee):
    words = ["run", *["sample:keeper"] * 8, "--table-size=4", "--dry-run"]
    said = referee(*words).stdout
    assert "This would play 70 tables, 56,000 hands." in said
    assert not any(word in said for word in ("New", "Round", "version"))
    assert referee(*words, "--format=csv").stdout.split() == ["round,tables,hands", "1,70,56000"]


@pytest.mark.parametrize(
    ("words", "tables", "hands"),
    [
        (["run", *SAMPLES, "--series=2"], 3, 120),
        (["run", *SAMPLES, *SAMPLES, "--series=1", "--opponents=4"], 12, 240),
        (["gauntlet", *SAMPLES[:2], "--against", SAMPLES[2], "--series=1"], 2, 40),
    ],
)
def test_a_run_plays_the_hands_that_it_and_its_dry_run_said(referee, words, tables, hands):
    words = [*words, "--seed=1", "--out=r.db"]
    foreseen = referee.json(*words, "--dry-run")
    assert (foreseen["tables"], foreseen["hands"]) == (tables, hands)
    assert referee(*words).stderr.endswith(f"Playing {tables} tables, {hands} hands.\n")
    assert len(referee.export("r.db")) == hands
    assert "already exists" in referee(*words, "--dry-run", status=2).stderr


def test_the_count_comes_before_play_and_leaves_out_an_excluded_bot(referee):
    referee.write("broken.py", "def choose(:\n")
    referee.write("faulty.py", "from referee.bot import run\nrun(lambda view: 'no')\n")
    said = referee("run", "broken.py", "faulty.py", "sample:dump", "--series=1").stderr
    assert said.index("Excluded") < said.index("Playing 1 table, 20 hands.") < said.index("First f")


def test_a_duel_or_a_series_to_a_target_may_be_shorter(referee):
    duel = ["duel", *SAMPLES[:2], "--dry-run"]
    assert "1 table, at most 100,000 hands." in referee(*duel).stdout
    assert "1 table, at most 600 hands." in referee(*duel, "--series=30").stdout
    referee.write("t.toml", f"bots = {SAMPLES}\nseries = 1\nrules = {{target = 50, hands = 30}}")
    assert "3 tables, at most 180 hands." in referee("run", "t.toml", "--dry-run").stdout


def test_a_dry_run_writes_builds_starts_and_trusts_nothing(referee, real_default):
    referee.write("ann.py", "open('started', 'w')")
    referee.write("bob/bot.toml", 'command = ["./bot"]\nbuild = ["touch", "built"]')
    before = sorted(referee.folder.rglob("*"))
    for options in (["--trust"], ["--sandbox", "--out=new/r.db"]):
        foreseen = referee.json("run", "ann.py", "bob", "--dry-run", *options)
        assert foreseen["news"] == ["New: ann", "New: bob"]
    assert sorted(referee.folder.rglob("*")) == before
    assert not trusted_list().exists()


def test_a_dry_run_refuses_too_few_bots_and_says_why_there_are_no_more(referee):
    referee.write("class/ann.py", "")
    referee.write("class/bob/bot.toml", "command = 8")
    said = referee("run", "class/*", "--dry-run", status=2).stderr
    assert "Excluded bob" in said
    assert "a table needs 2, and 1 can play" in said
