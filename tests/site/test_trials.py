"""Trials, on a real site."""

import io
import json
import re
import time
import zipfile
from itertools import chain, repeat

import pytest

from referee.bots.references import find_bots
from referee.schedule.tournament_file import read_settings
from referee.site.people.forgetting import forget
from referee.site.trials import playing
from referee.site.trials.answer import Budget, answer_of
from referee.store.private.trials import KEPT_HOURS, KEPT_TRIALS
from tests.served import LEAGUE, bearer, bot, open_league, private_of, served
from tests.support import wait_until

ONE_SERIES = LEAGUE.replace("rules.hands = 2", "rules.hands = 20").replace("series = 2", "")
ONE_SERIES += "series = 1\n"
TYPO = bot(each_move="view.playz")


def films(page):
    return json.loads(re.search(r'id="films">(.*?)</script>', page.text, re.S)[1])["hands"]


def test_entrants_take_turns_and_old_trials_are_cleared_away(referee):
    referee("run", "sample:keeper", "sample:dump", "--series", "1", "--out", "r.db")
    private = private_of(referee)
    private.links.invite(["ann", "bob"])

    def add(name):
        return private.trials.trial(
            private.trials.add_trial(name, "a.py", io.BytesIO(b"pass"), "mine")
        )

    first, second, bobs = add("ann"), add("ann"), add("bob")
    assert private.trials.waiting_trials() == [first, bobs, second]
    private.trials.end_trial(first, "answered")
    assert private.trials.waiting_trials() == [bobs, second]
    assert not (private.folder / first.folder / first.file).exists()
    for _ in range(KEPT_TRIALS):
        private.trials.end_trial(add("ann"), "answered")
    assert private.trials.trial(first.id).state == "cleared"
    assert not (private.folder / first.folder).exists()

    private.trials.clear_old_trials(time.time() + KEPT_HOURS * 3600 + 1)
    assert private.trials.trials_of("ann") == [second]
    assert len([*private.folder.glob("trials/*")]) == 2


@pytest.mark.slow
def test_a_trial_compares_points_to_errors_and_is_private(referee):
    loud = bot(first="print('a secret')", each_move="print('a secret')")
    referee.write("teacher.py", loud)
    settings = f'{ONE_SERIES}baselines = ["teacher.py"]\n'
    tokens = open_league(referee, "ann", "bob", settings=settings)
    ann, bob = tokens.values()
    with served(referee, "--submissions") as site:
        before = site.table()
        found = site.tried(ann, bot(each_move="print(*view.legal)"), against=" Teacher")
        assert (found["state"], found["faults"], found["advantage"]) == ("done", 0, 0)
        assert 40 <= found["hands"] <= 2000
        page = site.get(found["watch"][0]["url"], headers=bearer(ann))
        assert "a secret" not in json.dumps(found) + page.text
        checked = 0
        for film in films(page).values():
            for number, (seat, forced, events, *_) in enumerate(film["moves"], 1):
                said = film["printed"].get(str(number))
                assert bool(said) == (film["bots"][seat] == "your bot" and not forced)
                if said and events[0]["kind"] == "play":
                    assert said.startswith(events[0]["card"])
                    checked += 1
        assert checked
        assert site.get(found["watch"][0]["url"], headers=bearer(bob)).status_code == 404

        found = site.tried(ann, TYPO)
        assert (found["line"], found["hands"], found["verdict"]) == (5, 20, None)
        assert "playz" in found["reason"]
        assert str(referee.folder) not in json.dumps(found)
        found = site.tried(ann, "\ndef choose(:\n")
        assert (found["state"], found["line"]) == ("failed", 2)
        for against in ("bob", "mine", "keeper", "sample:nobody", "teacher.py"):
            assert site.try_out(ann, bot(), against=against).status_code == 400
        assert site.table()["hands"] == before["hands"]

        private = private_of(referee)
        forget(private, "ann", by="tess")
        assert (private.trials.trials_of("ann"), [*private.folder.glob("trials/*")]) == ([], [])


@pytest.mark.slow
def test_an_upload_is_tried_against_the_playing_version_at_a_larger_table(referee):
    settings = ONE_SERIES.replace('"sample:dump"', '"sample:dump", "sample:random"')
    settings = "table_size = 3\n" + settings
    ann, bob = open_league(referee, "ann", "bob", settings=settings).values()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("bot.py", bot())
    with served(referee, "--submissions") as site:
        upload = site.hand_in(ann, packed.getvalue(), "bot.zip")
        fields = {"submission": upload["id"], "against": "mine"}
        assert site.post("/api/trials", headers=bearer(bob), data=fields).status_code == 404
        found = site.answer_to(ann, site.post("/api/trials", headers=bearer(ann), data=fields))
        assert (found["state"], found["advantage"], found["faults"]) == ("done", 0, 0), found
        assert "your playing version" in found["summary"]


@pytest.mark.slow
def test_the_bank_is_whole_and_trials_outlast_a_restart(referee):
    settings = LEAGUE.replace("600000", "200\nlimits.bank_ms = 1000\nlimits.faults_per_match = 1")
    (ann,) = open_league(referee, "ann", settings=settings).values()
    with served(referee, "--submissions") as site:
        asked = [site.try_out(ann, bot(each_move="time.sleep(60)")) for _ in range(4)]
        assert [one.status_code for one in asked] == [202, 202, 202, 429]
    private = private_of(referee)
    lost = private.trials.waiting_trials()[-1]
    (private.folder / lost.folder / lost.file).unlink()
    with served(referee, "--submissions") as site:
        found = site.answer_to(ann, asked[0])
        assert "1,000 ms in the bank" in found["reason"]
        assert (found["line"], "can be raised" in str(found)) == (5, False)
        found = site.answer_to(ann, asked[2])
        assert found["state"] == "failed"
        assert "no fault of your bot" in found["reason"]
        wait_until(lambda: "trial 3 could not be run" in site.log.read_text())


def trial_of(referee, source, settings, hands=4, tell=bool):
    league = read_settings(referee.write("t.toml", settings), {"sandbox": False})
    referee.write("mine.py", source)
    bots = find_bots(["mine.py", "sample:dump"], referee.folder).bots
    trial = playing.new_trial(league, *bots)
    playing.play_first_hands(trial, tell)
    playing.play_long_run(trial, lambda: Budget(hands, 600), tell)
    return answer_of(trial, str)


LONG_MATCHES = "series = 50\nrules.hands = 1\nlimits = {move_ms=20, bank_ms=1000}"


@pytest.mark.slow
def test_a_bot_that_is_slow_once_has_no_fault_in_a_trial(referee):
    found = trial_of(referee, bot("naps = [0.2]", "naps and time.sleep(naps.pop())"), LONG_MATCHES)
    assert (found.faults, found.hands, "bank" in found.summary) == (0, 4, False)


@pytest.mark.slow
def test_a_bot_that_would_drain_its_bank_in_the_league_is_warned(referee):
    found = trial_of(
        referee, bot("naps = [0.1] * 3", "naps and time.sleep(naps.pop())"), LONG_MATCHES
    )
    assert (found.faults, "would use up its bank" in found.summary) == (0, True)


@pytest.mark.slow
def test_a_loop_is_found_though_the_trials_time_runs_out_during_it(referee, monkeypatch):
    late = repeat(14.99)  # a busy machine has left it a hundredth of a second
    monkeypatch.setattr(playing, "monotonic", chain([0], late).__next__)
    found = trial_of(referee, bot(each_move="while True: pass"), LONG_MATCHES, hands=2)
    assert "probably loops" in found.summary
    assert "line 5 of mine.py" in found.summary


@pytest.mark.slow
def test_a_bot_that_finishes_no_series_is_told_so(referee):
    (ann,) = open_league(referee, "ann").values()
    with served(referee, "--submissions") as site:
        found = site.tried(ann, bot(each_move="print('thinking'); time.sleep(500)"))
    assert [found[key] for key in ("state", "hands", "advantage", "low")] == ["done", 0, None, None]
    assert "did not finish one series" in found["summary"]
    assert "thinking" in found["log"]
