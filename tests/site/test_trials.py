"""Trials, on a real site."""

import io
import json
import random
import re
import time
import zipfile
from itertools import chain, count, repeat

import pytest

from referee.bots.references import find_bots
from referee.game.match import SeriesTotals
from referee.results.duel import DuelJudge
from referee.schedule.matches import Block, matches_of
from referee.schedule.tournament_file import read_settings
from referee.site.people.forgetting import forget
from referee.site.trials import opponents, playing
from referee.site.trials.answer import CROWDED, FULL, Budget, PlayedTrial, answer_of
from referee.store.private.trials import KEPT_HOURS, KEPT_TRIALS
from referee.store.records import Summary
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


@pytest.mark.slow
def test_a_trial_stops_only_the_one_that_it_replaces(referee):
    settings = f"{LEAGUE}limits.start_ms = 600000"
    ann, bob = open_league(referee, "ann", "bob", settings=settings).values()
    never_starts = bot("time.sleep(500)")
    private = private_of(referee)
    with served(referee, "--submissions") as site:
        for _ in range(3):
            site.try_out(ann, never_starts)
        folder = private.folder / private.trials.trial(1).folder
        wait_until(lambda: len([*folder.iterdir()]) > 1)  # it has begun
        assert site.tried(bob, TYPO, replaces=1)["faults"]
        assert site.try_out(ann, TYPO, replaces=1, against="nobody").status_code == 400
        assert site.try_out(ann, TYPO, replaces="first").status_code == 400
        assert [one.id for one in private.trials.waiting_trials()] == [1, 2, 3]
        for old in (3, 2):
            assert site.try_out(ann, TYPO, replaces=old).status_code == 202
        assert site.trial(ann, 1)["state"] == "waiting"
        assert site.tried(ann, TYPO, replaces=1)["faults"]
        found = site.trial(ann, 1)
        assert (found["state"], "took its place" in found["summary"]) == ("failed", True)
        wait_until(lambda: not folder.exists())
        assert "could not be run" not in site.log.read_text()


def new_trial(referee, source, settings, against="sample:dump"):
    league = read_settings(referee.write("t.toml", settings), {"sandbox": False})
    referee.write("mine.py", source)
    return playing.new_trial(league, *find_bots(["mine.py", against], referee.folder).bots)


def played_out(trial, hands, tell=bool):
    playing.play_first_hands(trial, tell)
    playing.play_long_run(trial, lambda: Budget(hands, 600), tell)
    return answer_of(trial, str)


def trial_of(referee, source, settings, hands=4):
    return played_out(new_trial(referee, source, settings), hands)


def lengths(trial):
    return [series for _, series in trial.own_matches()]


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
    assert found.summary.startswith("Your bot ran out of time on line 5 of mine.py. It was still")
    assert "probably loops" in found.summary
    assert not re.search("quicker|busy|seat|series|bank_left_ms", found.summary)


@pytest.mark.slow
def test_a_bot_that_finishes_no_series_is_told_so(referee):
    (ann,) = open_league(referee, "ann").values()
    with served(referee, "--submissions") as site:
        found = site.tried(ann, bot(each_move="print('thinking'); time.sleep(500)"))
    assert [found[key] for key in ("state", "hands", "advantage", "low")] == ["done", 0, None, None]
    assert "too few hands to compare" in found["summary"]
    assert "no fault" not in found["summary"]
    assert "thinking" in found["log"]


@pytest.mark.slow
def test_a_hand_can_be_watched_while_its_trial_goes_on_and_ever_after(referee):
    (ann,) = open_league(referee, "ann").values()
    stalls = bot(each_move="print('hm'); time.sleep(500 * view.history[0]['number'])")
    with served(referee, "--submissions") as site:
        asked = site.try_out(ann, stalls)
        (link,) = wait_until(lambda: site.trial(ann, 1)["watch"])
        found = site.trial(ann, 1)
        assert (found["state"], found["hands"], found["advantage"]) == ("waiting", 1, None)
        assert "hm" in found["log"]
        ((hand, film),) = films(site.get(link["url"], headers=bearer(ann))).items()
    private = private_of(referee)
    (trial,) = private.trials.waiting_trials()
    (private.folder / trial.folder / trial.file).write_text(TYPO)  # so that it ends at once
    with served(referee, "--submissions") as site:
        found = site.answer_to(ann, asked)
        assert link["url"] not in [one["url"] for one in found["watch"]]
        assert films(site.get(link["url"], headers=bearer(ann)))[hand] == film
    assert [one for one in (private.folder / trial.folder).iterdir() if one.is_dir()] == []


ROOMY = "series = 4\nlimits.move_ms = 600000\n"


@pytest.fixture
def unhurried(monkeypatch):
    """However busy the machine is, it has no say in how long a match is."""
    ticks = count()
    monkeypatch.setattr(playing, "monotonic", lambda: next(ticks) / 1e7)


@pytest.mark.slow
def test_a_trial_fills_in_and_its_verdict_comes_last(referee, unhurried):
    told, trial = [], new_trial(referee, bot(), ROOMY)
    last = played_out(trial, 1000, lambda trial: told.append(answer_of(trial, str)))
    assert [(one.hands, one.low is not None) for one in told] == [(1, 0), (20, 0), (500, 1)]
    assert all((one.advantage is None) == (one.low is None) for one in told)
    assert {(one.state, one.verdict) for one in told} == {("waiting", None)}
    assert (last.state, last.hands, bool(last.verdict)) == ("done", 1000, True)
    assert lengths(trial) == [1, 1, 24, 24, 25, 25]


@pytest.mark.slow
def test_a_fault_is_told_with_its_own_hand(referee):
    told, trial = (
        [],
        new_trial(referee, bot(each_move="assert view.history[0]['number'] != 2"), ROOMY),
    )
    playing.play_first_hands(trial, lambda trial: told.append(answer_of(trial, str)))
    first = next(one for one in told if one.faults)
    assert (first.state, first.hands, "AssertionError" in first.reason) == ("waiting", 3, True)
    assert first.fault_text == "Your bot crashed on line 5 of mine.py: AssertionError."
    trial.ending = "hands"
    assert answer_of(trial, str).summary.startswith(first.fault_text)


@pytest.mark.slow
def test_a_bot_is_blamed_for_a_short_trial_only_by_its_own_time_or_printing(referee, unhurried):
    def out_of_time(source):
        trial = new_trial(referee, source, ROOMY)
        played_out(trial, 40)
        trial.ending, trial.shortened = "time", False
        return trial

    quick = out_of_time(bot(each_move="print(view.hand)"))
    said = answer_of(quick, str).summary
    assert said.endswith("allowed 40 hands. The site was busy, which is no fault of your bot.")
    quick.tryout._earlier_seconds = quick.tryout._earlier_charges = 12
    assert "a quicker one would play more hands" in answer_of(quick, str).summary
    said = answer_of(out_of_time(bot(each_move="print('x' * 5000)")), str).summary
    assert said.endswith("characters a move, which slowed it. Print less.")
    assert "busy" not in said


@pytest.mark.slow
def test_a_short_trial_that_cannot_tell_says_that_a_later_one_is_longer(referee, unhurried):
    trial = new_trial(referee, bot(), ROOMY, against="mine.py")
    found = played_out(trial, 100)
    assert (found.verdict, "will be longer" in found.summary) == ("unsure", True)
    assert re.search(r"likely to be [\d.]+ behind to [\d.]+ ahead\.", found.summary)


@pytest.mark.slow
def test_a_slow_bots_first_hands_are_few_and_cost_it_no_time(referee):
    trial = new_trial(referee, bot("naps = [0.6]", "naps and time.sleep(naps.pop())"), ROOMY)
    playing.play_first_hands(trial, bool)
    assert (trial.own_hands(), trial.series, trial.seconds, trial.ending) == ((1, 0), 0, 0, None)


@pytest.mark.slow
def test_a_limit_met_only_in_a_lengthened_match_is_no_fault(referee, unhurried):
    # It fails only in a match that is longer than the league's, and soon has to sit out.
    source = bot(each_move="assert view._memory.hello['series'] <= 4")
    trial = new_trial(referee, source, ROOMY)
    found = played_out(trial, 180)
    assert (found.hands, found.faults, found.log) == (180, 0, "")
    assert (lengths(trial), trial.blocks, trial.dealt) == ([1, 1, 4, 4, 4, 4], 4, 9)


@pytest.mark.slow
def test_a_bot_that_uses_its_bank_gets_matches_of_the_leagues_length(referee, unhurried):
    source = bot("naps = [0.03]", "naps and time.sleep(naps.pop())")
    trial = new_trial(referee, source, "series = 2\nrules.hands = 1\nlimits.move_ms = 20")
    played_out(trial, 10)
    assert (lengths(trial), trial.blocks) == ([1, 1, 2, 2, 2, 2], 3)


@pytest.mark.slow
def test_a_long_run_is_cut_short_by_a_crowd_that_comes_later(referee, unhurried):
    trial, budgets = new_trial(referee, bot(), ROOMY), chain([FULL], repeat(CROWDED))
    playing.play_first_hands(trial, bool)
    playing.play_long_run(trial, budgets.__next__, bool)
    found = answer_of(trial, str)
    assert (found.hands, found.most_hands, "kept short" in found.summary) == (500, 500, True)


@pytest.mark.slow
@pytest.mark.parametrize("against", ["sample:random", "sample:dump", "sample:keeper@suit_weight=1"])
def test_a_simple_sample_plays_the_same_without_a_process(referee, monkeypatch, against):
    monkeypatch.setattr(playing.secrets, "token_hex", lambda size: "seed")
    monkeypatch.setattr(playing, "_FIRST_SECONDS", 600)

    def play():
        trial = new_trial(referee, bot(), f'{ROOMY}rules.preset = "uno"', against)
        playing.play_first_hands(trial, bool)
        seats = [seat for one in trial.tryout.matches for seat in one.summary.seats]
        return trial.tryout.finished, sum(bool(seat.decisions) for seat in seats)

    here, processes = play()
    monkeypatch.setattr(opponents, "_SIMPLE", ())
    assert (processes, play()) == (2, (here, 4))


@pytest.mark.slow
def test_equal_bots_seldom_seem_to_differ_however_often_one_looks(referee):
    model, chance, misled = new_trial(referee, bot(), ROOMY), random.Random(1), 0
    plan, trials = model.plan, 3000
    records = [*matches_of([(plan.tables[0], Block(0, 0, 1))], plan.seed)]

    def series():
        # Far wider than real totals, so that the judge's guard against outliers is no help.
        totals = [round(chance.gauss(0, 10_000)) for _ in range(2)]
        return [SeriesTotals(10, totals, [5, 5], [0, 0])]

    for _ in range(trials):
        trial, shown = PlayedTrial(plan, model.tryout, DuelJudge(plan, plan.settings.design)), []
        for _ in range(10):
            trial.count_block([Summary(record, [], series(), 0) for record in records])
            shown.append(trial.interval())
        trial.ending = "hands"
        shown.append(trial.interval())
        misled += any(low > 0 or high < 0 for low, high in filter(None, shown))
    assert 0.03 < misled / trials <= 0.05


@pytest.mark.slow
def test_a_short_trial_is_cut_by_its_bots_time_and_not_by_a_busy_machine(referee, monkeypatch):
    def in_a_crowd(source, budget):
        trial = new_trial(referee, source, ROOMY)
        playing.play_first_hands(trial, bool)
        trial.seconds = 5  # as if it had waited that long for a core
        playing.play_long_run(trial, lambda: budget, bool)
        return trial.judge.hands, trial.ending

    monkeypatch.setattr(playing, "monotonic", lambda: 0)
    assert in_a_crowd(bot(), CROWDED._replace(hands=100)) == (100, "hands")
    assert in_a_crowd(bot(), CROWDED._replace(charges=0.001)) == (40, "time")
