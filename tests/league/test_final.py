"""A final's life cycle in a stored league whose scores are made up."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from referee.bots.manifest import Excluded
from referee.host.sandbox import Sandbox
from referee.league import changes
from referee.league.admission import present_versions
from referee.league.play import further_change
from referee.league.survey import _known
from referee.results.final import final_progress, late_results, with_final_result
from referee.results.findings import findings_of
from referee.store.reader import open_results, read_present
from tests import simulated_rounds
from tests.results.simulation import plan_for
from tests.simulated_rounds import bot

PAST, FUTURE = (datetime.now(UTC) + timedelta(days=days) for days in (-1, 1))
SMALL = {"series": 2, "series_per_match": 2, "sandbox": Sandbox(), "baselines": ["bot0"]}
LEAGUES = {
    "everybody": plan_for(4, 2, **SMALL),
    "opponents": plan_for(12, 2, opponents=4, **SMALL),
}
ADA, NEW = 20, 21  # these two upload, and their entries are numbered otherwise


class Contest:
    def __init__(self, path, kind):
        self.path, self._uploads = path, 0
        simulated_rounds.begin(path, LEAGUES[kind])
        self.play()
        self.upload(ADA, 1)
        self.play()

    def change(self, *wanted):
        return simulated_rounds.change(self.path, *wanted)

    def upload(self, who, number):
        self._uploads += 1
        return self.change(changes.Enter(bot(who, number), "upload", self._uploads))

    def play(self):
        simulated_rounds.play(self.path)
        while read_present(self.path).state.deciding:
            self.change(further_change(self.path))
            simulated_rounds.play(self.path)

    def start(self):
        return self.change(changes.StartFinal(1), changes.Settle(1, max_hands=400))

    def play_final(self):
        self.start()
        self.play()

    def hand_in_late(self, who, number):
        self.change(changes.Extend(f"bot{who}", FUTURE))
        self.upload(who, number)
        self.change(changes.Extend(f"bot{who}", PAST), changes.SeatLate())
        self.play()

    def read(self, reading):
        with open_results(self.path) as results:
            return reading(results)

    def figures(self):
        found = self.read(findings_of)
        return {
            one.bot: (
                one.version,
                one.rank,
                one.mean,
                one.low,
                one.high,
                one.hands,
                one.previous_rank,
                found.against_baselines(one.entry),
            )
            for one in found.standings
        }

    def final_for(self):
        return self.read(lambda results: {results.names[e] for e in with_final_result(results)})

    def late(self):
        found = self.read(lambda results: late_results(results, findings_of(results)))
        return {one.standing.bot: one.standing for one in found.values()}


@pytest.fixture
def contest(tmp_path):
    return Contest(tmp_path / "r.db", "everybody")


@pytest.fixture(params=LEAGUES)
def any_contest(request, tmp_path):
    return Contest(tmp_path / "r.db", request.param)


def test_the_total_is_known_beforehand_and_stays(any_contest):
    contest = any_contest
    contest.change(changes.SetDeadline(FUTURE), changes.Extend("bot1", FUTURE))
    foreseen = contest.read(final_progress)
    assert foreseen[:2] == ("none", 0)
    contest.change(changes.SetDeadline(PAST), changes.Extend("bot1", None), changes.StartFinal(2))
    assert contest.read(final_progress) == ("playing", 0, foreseen.most_hands)
    simulated_rounds.play(contest.path)
    hands = contest.read(findings_of).league.hands
    contest.change(further_change(contest.path))
    assert contest.read(final_progress) == ("playing", hands, foreseen.most_hands)
    assert foreseen.most_hands == hands + changes.SETTLING_HANDS


def test_a_survey_overlooks_an_entry_that_came_after_the_league_was_read(any_contest):
    with open_results(any_contest.path) as results:
        before = _known(results)
        any_contest.upload(NEW, 1)
        assert _known(results) == before


def test_stopping_brings_back_the_standings_and_the_deadline(any_contest):
    contest = any_contest
    before = contest.figures()
    contest.start()
    simulated_rounds.play(contest.path, simulated_rounds.unplayed(contest.path)[:9])
    plan = contest.change(changes.StopFinal())
    assert (contest.figures(), plan.final) == (before, None)
    assert (simulated_rounds.unplayed(contest.path), read_present(contest.path).state.deadline) == (
        [],
        None,
    )
    with pytest.raises(changes.Conflict, match="No final"):
        contest.change(changes.StopFinal())


def test_stopping_a_second_final_brings_back_the_first_with_its_late_entries(any_contest):
    contest = any_contest
    contest.play_final()
    contest.hand_in_late(ADA, 2)
    before = contest.figures(), contest.late(), contest.final_for()
    assert contest.start().late == {}
    kept = {(one.bot.name, one.number) for one in contest.read(present_versions)}
    assert {(f"bot{ADA}", 1), (f"bot{ADA}", 2)} <= kept
    assert contest.change(changes.StopFinal()).final_state == "played"
    assert (contest.figures(), contest.late(), contest.final_for()) == before


@pytest.mark.parametrize("who", [ADA, NEW])
def test_a_late_entry_plays_once_and_changes_nobody_else(any_contest, who):
    contest, name = any_contest, f"bot{who}"
    contest.play_final()
    before, progress = contest.figures(), contest.read(final_progress)
    contest.change(changes.Extend(name, FUTURE))
    assert contest.final_for() == {*before}
    for number in (2, 3):
        contest.upload(who, number)
    assert contest.change(changes.SeatLate()).late_tables == []
    assert contest.change(changes.Extend(name, PAST), changes.SeatLate({name})).late_tables == []
    plan = contest.change(changes.SeatLate())
    assert len(plan.late_tables) >= 4
    assert (contest.final_for(), contest.late()) == ({*before} - {name}, {})
    contest.play()
    assert (contest.figures(), contest.read(final_progress)) == (before, progress)
    assert contest.final_for() == {*before, name}
    late = contest.late()[name]
    others = [figures[2] for other, figures in before.items() if other != name]
    assert contest.read(lambda now: now.version(late.entry, late.version)).bot.digest == "3"
    assert late.low < late.mean < late.high
    assert late.rank == 1 + sorted([*others, late.mean], reverse=plan.measure.sign > 0).index(
        late.mean
    )


def test_late_entries_do_not_meet_each_other(contest):
    contest.play_final()
    contest.hand_in_late(ADA, 2)
    first = contest.late()[f"bot{ADA}"]
    contest.hand_in_late(NEW, 1)
    assert contest.late()[f"bot{ADA}"] == first


def test_going_back_to_the_finals_version_is_not_late(contest):
    contest.play_final()
    contest.change(changes.Extend(f"bot{ADA}", FUTURE))
    contest.upload(ADA, 2)
    assert contest.upload(ADA, 1).late == {}
    assert f"bot{ADA}" in contest.final_for()


def test_a_late_version_that_no_longer_starts_leaves_the_field_alone(contest):
    contest.play_final()
    before = contest.figures()
    contest.upload(ADA, 2)
    plan = contest.change(changes.Refuse(Excluded(f"bot{ADA}", "no", digest="2"), upload=2))
    assert (plan.late, plan.final_state, contest.figures()) == ({}, "played", before)


def test_taking_an_entry_out_and_back_draws_nothing_again(any_contest):
    contest = any_contest
    contest.play_final()
    before, was = contest.figures(), contest.change()
    plan = contest.change(changes.SetStatus("bot2", "disqualified"))
    assert plan.tables == [table for table in was.tables if 2 not in table.entries]
    assert (plan.final_state, contest.final_for()) == ("playing", set())
    assert contest.change(changes.SetStatus("bot2", "playing")).tables == was.tables
    assert [one[:6] for one in contest.figures().values()] == [one[:6] for one in before.values()]
    contest.play()
    assert contest.final_for() == {*before}


def test_the_prize_is_settled_again_without_the_winner(contest):
    contest.play_final()
    winner = next(name for name in contest.figures() if name != "bot0")
    contest.change(changes.SetStatus(winner, "disqualified"))
    hands = contest.read(final_progress).hands
    contest.play()
    assert contest.read(final_progress).hands > hands
    assert contest.final_for() == {*contest.figures()}
    assert winner not in contest.figures()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "ends"),
    [
        (lambda _: changes.SetDeadline(FUTURE), True),
        (lambda _: changes.SetDeadline(None), True),
        (lambda _: changes.SetDeadline(PAST), False),
        (lambda _: changes.StartAfresh(), True),
        (lambda _: changes.Enter(bot(0, 2)), True),
        (lambda was: changes.PutSettings(replace(was, series=3)), True),
        (lambda was: changes.PutSettings(replace(was, series=1, about="Over")), False),
        (lambda was: changes.PutSettings(replace(was, opponents=30)), False),
    ],
)
def test_what_ends_a_final(contest, change, ends):
    contest.play_final()
    contest.upload(ADA, 2)
    plan = contest.change(change(read_present(contest.path).settings))
    contest.play()
    assert (plan.final is None, not contest.final_for()) == (ends, ends)
    assert contest.figures()[f"bot{ADA}"][0] == (2 if ends else 1)
    contest.change(changes.SetDeadline(PAST))
    contest.play_final()
    assert contest.final_for() == {*contest.figures()}


def test_there_is_no_final_of_no_hands(contest):
    contest.play_final()
    contest.change(*(changes.SetStatus(f"bot{entry}", "withdrawn") for entry in range(4)))
    contest.play()
    assert (contest.read(final_progress), contest.final_for()) == (("none", 0, 0), set())
    with pytest.raises(changes.Conflict, match="a table needs 2, and 1 can play"):
        contest.start()
