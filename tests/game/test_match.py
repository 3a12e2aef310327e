"""The steps of a match, answered with no bots."""

import pytest

from referee.game import events
from referee.game.faults import Fault
from referee.game.match import Ask, Deals, Finished, Forced, Greet, Match
from referee.game.presets import resolve
from referee.game.rules import Rules, RulesError
from referee.store import records

FAULT = Fault("illegal", "made up")


def new_match(hands=4, series=1, faults_per_match=3, every_move=False, **options):
    rules = resolve("classic", 2, {"hands": hands} | options)
    limits = {"faults_per_match": faults_per_match, "fault_penalty": 100}
    return Match(rules, limits, Deals.casual("steps", series), every_move=every_move)


def play(match, faulty=(), steps=None):
    """Both seats make the first legal move, but seat 0 errs in the hands numbered in `faulty`."""
    taken = []
    for step in steps or match.steps():
        taken.append(step)
        if isinstance(step, Ask):
            errs = step.seat == 0 and match.series.number in faulty
            match.answer(FAULT if errs else match.hand.legal[0])
    return taken


def only(kind, steps):
    return [step for step in steps if isinstance(step, kind)]


def by_hand(steps):
    ends = [place + 1 for place, step in enumerate(steps) if isinstance(step, Finished)]
    return [steps[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def story(finished):
    return finished.hand.dealer, finished.hand.dealt, finished.hand.log


def test_seats_are_greeted_once_for_all_the_series():
    steps = play(new_match(hands=2, series=2))
    assert only(Greet, steps) == steps[:1] == [Greet([0, 1])]
    numbers = [(step.series, step.number) for step in only(Finished, steps)]
    assert numbers == [(0, 0), (0, 1), (1, 0), (1, 1)]


def test_each_seat_is_greeted_with_a_seed_of_its_own():
    hellos = [new_match().hello(seat) for seat in (0, 1, 0)]
    assert [hello["seat"] for hello in hellos] == [0, 1, 0]
    assert hellos[0]["seed"] == hellos[2]["seed"] != hellos[1]["seed"]


def test_a_seat_is_asked_only_when_it_has_a_choice():
    match, kinds = new_match(every_move=True), set()
    for step in match.steps():
        kinds.add(type(step))
        if isinstance(step, Ask):
            assert (step.seat, len(match.hand.legal) > 1) == (match.hand.seat, True)
            match.answer(match.hand.legal[0])
        elif isinstance(step, Forced):
            assert (step.seat, [step.move]) == (match.hand.seat, match.hand.legal)
    assert kinds == {Greet, Ask, Forced, Finished}


def test_forced_moves_are_shown_only_on_request():
    brief, full = play(new_match()), play(new_match(every_move=True))
    assert (only(Forced, brief), only(Ask, brief)) == ([], only(Ask, full))


def test_after_a_fault_the_first_legal_move_stands_in_for_the_rest_of_that_hand():
    fair, faulty = by_hand(play(new_match())), by_hand(play(new_match(), faulty=[1]))
    assert [story(hand[-1]) for hand in faulty] == [story(hand[-1]) for hand in fair]
    asked = [hand.count(Ask(0)) for hand in fair]
    assert asked[1] > 1
    assert [hand.count(Ask(0)) for hand in faulty] == [asked[0], 1, *asked[2:]]


def test_a_fault_is_recorded_with_its_place():
    match = new_match(hands=2)
    for step in match.steps():
        if step == Ask(0) and match.series.number == 1:
            at = len(match.hand.log)
            match.answer(FAULT)
        elif isinstance(step, Ask):
            match.answer(match.hand.legal[0])
    assert step.faults == [(0, 1, 0, at, FAULT)]


@pytest.mark.parametrize(("scoring", "cost"), [("penalty", 100), ("winner", -100)])
def test_a_fault_costs_the_penalty_which_no_bot_is_shown(scoring, cost):
    fair, match = new_match(scoring=scoring), new_match(scoring=scoring)
    hands = only(Finished, play(fair))
    scores = [list(hand.scores) for hand in hands]
    scores[1][0] += cost
    assert [list(hand.scores) for hand in only(Finished, play(match, faulty=[1]))] == scores
    [totals] = match.totals
    assert (totals.hands, totals.faults) == (4, [1, 0])
    assert totals.totals == [sum(column) for column in zip(*scores, strict=True)]
    assert totals.won == [sum(hand.outcome.winner == seat for hand in hands) for seat in (0, 1)]
    assert match.series.totals == fair.series.totals


def test_a_seat_starts_afresh_at_the_deal_after_its_fault():
    match, greeted, first_turns = new_match(hands=2), [], {}
    for step in match.steps():
        if isinstance(step, Greet):
            greeted.append((match.series.number, step.seats))
        elif isinstance(step, Ask):
            turn = match.turn(0)
            first_turns.setdefault((match.series.number, step.seat), turn)
            errs = (match.series.number, step.seat) == (0, 0)
            match.answer(FAULT if errs else turn["legal"][0])
    assert greeted == [(0, [0, 1]), (1, [0])]
    fresh, other = first_turns[1, 0], first_turns[1, 1]
    assert (fresh["id"], fresh["events"][0]["kind"], fresh["events"][0]["number"]) == (1, "deal", 1)
    assert other["id"] > 1
    assert "end" in [event["kind"] for event in other["events"]]


def test_a_seat_that_cannot_be_greeted_is_not_asked_in_that_hand():
    match = new_match(hands=2)
    steps = match.steps()
    next(steps)
    match.fail(1, FAULT)
    first, second = by_hand(play(match, steps=steps))
    assert (set(only(Ask, first)), first[-1].faults) == ({Ask(0)}, [(0, 0, 1, None, FAULT)])
    assert (second[0], Ask(1) in second, second[-1].faults) == (Greet([1]), True, [])


def test_a_seat_with_too_many_faults_sits_out_the_match_and_pays_for_each_hand():
    match = new_match(hands=3, series=2, faults_per_match=2)
    hands = by_hand(play(match, faulty=[0, 1]))
    kinds = [found.fault.kind for hand in hands for found in hand[-1].faults]
    assert kinds == ["illegal"] * 2 + ["out"] * 4
    assert [(len(only(Greet, hand)), Ask(0) in hand) for hand in hands] == (
        [(1, True)] * 2 + [(0, False)] * 4
    )
    assert {hand[-1].scores[0] - hand[-1].outcome.scores[0] for hand in hands} == {100}
    assert match.sitting_out == {0}


def test_the_faults_of_an_abandoned_hand_still_count():
    match = new_match(faults_per_match=1)
    hands = match.hands()
    next(hands)
    match.abandon([1])
    next(hands)
    greet, *_, finished = play(match, steps=match.hand_steps())
    assert (greet, finished.number, match.sitting_out) == (Greet([0]), 1, {1})


def test_a_jump_deals_the_hand_that_play_would_have_reached():
    hands = only(Finished, play(new_match(hands=3, series=2)))
    assert len({str(hand.hand.dealt) for hand in hands}) == 6
    for reached in hands:
        match = new_match(hands=3, series=2)
        match.jump_to(reached.series, reached.number)
        greet, *_, finished = play(match, steps=match.hand_steps())
        assert (greet, finished[:2]) == (Greet([0, 1]), reached[:2])
        assert story(finished) == story(reached)


def test_a_ninth_seat_is_refused_by_the_rules_and_by_the_results_format():
    assert Rules("classic", 8).players == 8
    with pytest.raises(RulesError, match="2 to 8 seats, not 9"):
        Rules("classic", 9)
    eighth = events.passed(7)
    assert records.unpack_events(records.pack_events([eighth])) == [eighth.full]
    with pytest.raises(OverflowError, match="no room"):
        records.pack_events([events.passed(8)])


def test_a_thirty_third_form_of_event_is_refused_by_the_results_format(monkeypatch):
    monkeypatch.setattr(records, "FORMS", [{"kind": f"new {number}"} for number in range(33)])
    last, extra = (events.Event(form | {"seat": 7}) for form in records.FORMS[-2:])
    assert records.pack_events([last])[0] == 255
    with pytest.raises(OverflowError, match="no room"):
        records.pack_events([extra])
