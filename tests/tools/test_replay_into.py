import json
import re

import pytest

from tests.hosted import entry
from tests.support import Referee


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """`records` prints what it is sent, draws on its bank, and makes an illegal 25th move."""
    referee = Referee(tmp_path_factory.mktemp("replay"))
    entry(referee.folder / "records", "records")
    limits = "limits = {move_ms = 10, faults_per_match = 2}"
    referee.write("t.toml", f'bots = ["records", "sample:keeper"]\nseed = 1\nseries = 1\n{limits}')
    referee.said = referee("run", "t.toml", "--jobs=1", "--out", "r.db").stderr
    return referee


def faults(run):
    return run.json("table", "r.db", "--view", "faults")["faults"]


def test_into_sends_exactly_what_the_seat_was_sent_and_reproduces_the_fault(run):
    logged = run("logs", "r.db", "records").stdout.partition("--- match 1")[0]
    sent = [line for line in logged.splitlines() if line.startswith("{")]
    assert len(sent) == 2 * 26
    assert json.loads(sent[26 + 1])["bank_left_ms"] < 5000
    for fault, messages in zip(faults(run), (sent[:26], sent[26:]), strict=False):
        again = run(*fault["replay"].split()[1:], status=1)
        assert again.stderr.splitlines() == messages
        assert "now     illegal: 'resign' is not a legal move" in again.stdout


def test_into_points_out_where_another_bot_differs(run):
    same = run("replay", "r.db", "0.0.9", "--into", "sample:keeper").stdout
    assert "chose the same each time" in same
    other = run("replay", "r.db", "0.0.1", "--into", "sample:dump", "--as", "keeper").stdout
    assert re.search(r"move \d+\n  holds .*\n  top .*\n  then .*\n  now ", other)
    assert "sat out" in run("replay", "r.db", "0.0.9", "--into", "records", status=2).stderr


def test_as_shows_only_what_that_bot_knew(run):
    hand = run.export("r.db")[0]
    seat = hand["bots"].index("keeper")
    known = {hand["starter"], *hand["buried"], *hand["dealt"][seat]}
    known |= {
        event["card"]
        for event in hand["events"]
        if event["kind"] == "play" or (event["kind"] == "draw" and event["seat"] == seat)
    }
    everything = (
        known | {*hand["dealt"][1 - seat]} | {e.get("card") for e in hand["events"]} - {None}
    )

    def cards(*options):
        return set(
            re.findall(r"\b[2-9TJQKA][CDHS]\b", run("replay", "r.db", "0.0.0", *options).stdout)
        )

    assert cards("--as", "keeper") == known < everything == cards()
    assert "*  records" not in run("replay", "r.db", "0.0.0", "--as", "keeper").stdout


def test_a_hand_or_bot_that_is_not_there_is_bad_input(run):
    assert "runs from 0.0.0 to 0.0.9" in run("replay", "r.db", "0.4.0", status=2).stderr
    assert "match.series.number" in run("replay", "r.db", "7", status=2).stderr
    assert "did you mean 'keeper'" in run("replay", "r.db", "0.0.0", "--as=keper", status=2).stderr


def test_a_fault_has_one_move_number_everywhere(run):
    fault = faults(run)[0]
    told = run("replay", "r.db", fault["hand"]).stdout
    move = int(re.search(r"^   !  records: illegal(?s:.*?)^ *(\d+)[ *] ", told, re.M)[1])
    assert fault["move"] == move != json.loads(fault["asked"])["id"]
    place = f"hand {fault['hand']}, move {move}"
    assert f"{place}: illegal" in run("table", "r.db", "--view", "faults").stdout
    assert f"{place}: illegal" in run("logs", "r.db", "records").stdout
    assert f"First fault by records, {place}: illegal" in run.said
    assert f"{place}\n" in run(*fault["replay"].split()[1:], status=1).stdout.lower()


def test_a_sample_is_found_though_an_entrant_took_its_name(referee):
    entry(referee.folder / "entries" / "keeper", "quits exit turn")
    referee.write("t.toml", 'bots = ["entries/*", "sample:keeper"]\nseries = 1\nrules.hands = 1')
    said = referee("run", "t.toml", "--seed=1", "--out=r.db").stderr
    assert "The name keeper is taken, so sample:keeper is keeper#2." in said
    for name, counted in (("sample:keeper", []), ("Sample:Keeper#2", []), ("keeper", ["keeper"])):
        assert [*referee.json("table", "r.db", "--view=faults", "--bot", name)["counts"]] == counted
    seat = referee.export("r.db")[0]["bots"].index("keeper#2")
    again = referee("replay", "r.db", "0.0.0", "--into", "sample:keeper").stdout
    assert f"keeper#2, in seat {seat}," in again


def test_decisions_are_the_turns_as_sent_less_those_that_faulted(run):
    logged = run("logs", "r.db", "records").stdout.splitlines()
    sent = [json.loads(line) for line in logged if line.startswith("{")]
    everyone = [*map(json.loads, run("export", "r.db", "--decisions").stdout.splitlines())]
    own = run("export", "r.db", "--decisions", "--bot", "records").stdout.splitlines()
    assert [*map(json.loads, own)] == [one for one in everyone if one["bot"] == "records"]
    turns = [one for one in sent if one["type"] == "turn" and one["id"] != 25]
    assert [json.loads(line)["turn"] for line in own] == turns
    assert len(everyone) == run.json("table", "r.db")["decisions"]
    assert "neither" in run("export", "r.db", "--decisions", "--public=p.db", status=2).stderr


def test_logs_stand_beside_their_moves_under_into_and_after_the_hand_without(run):
    own = map(json.loads, run("export", "r.db", "--decisions", "--bot=records").stdout.splitlines())
    turns = {one["move_number"]: one["turn"] for one in own if one["id"] == "0.0.0"}
    told = run("replay", "r.db", "0.0.0", "--into", "records", "--logs").stdout
    beside = re.findall(r"^ *(\d+)   records.*\n(?: {6}[^|\n].*\n)* +\| (.*)", told, re.M)
    assert {int(move): json.loads(line) for move, line in beside} == turns != {}
    stored = run("replay", "r.db", "0.0.0", "--logs").stdout
    assert "What records printed in the whole of match 0\n      | {" in stored


def test_export_keeps_the_hands_of_one_bot(referee):
    bots = ["sample:keeper", "sample:dump", "sample:random"]
    referee("run", *bots, "--series=1", "--seed=1", "--out=r.db")
    kept = [*map(json.loads, referee("export", "r.db", "--bot=dump").stdout.splitlines())]
    hands = referee.export("r.db")
    assert kept == [hand for hand in hands if "dump" in hand["bots"]] != hands


def test_move_shows_one_position_and_asks_one_question(run):
    lines = run("export", "r.db", "--decisions", "--bot", "keeper").stdout.splitlines()
    chosen = [one for one in map(json.loads, lines) if one["id"] == "0.0.1"][-1]
    words = "replay", "r.db", "0.0.1", "--move", chosen["move_number"]
    other = run(*words, "--as", "records").stdout
    assert re.search(r"keeper +\d+ cards?  \(to move\)", other)
    assert "legal   " not in other
    asked = run(*words, "--into", "records")
    assert "legal   " in asked.stdout
    hello, turn = map(json.loads, asked.stderr.splitlines())
    assert (hello["type"], turn["id"], turn["events"][0]["number"]) == ("hello", 1, 1)
    assert not {"deal", "end"} & {event["kind"] for event in turn["events"][1:]}
    assert "alone and chose the same" in run(*words, "--into", "keeper").stdout
    assert "not asked" in run(*words, "--into", "keeper", "--as", "records", status=2).stderr
