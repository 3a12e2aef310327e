"""What the report computes, against the same figures worked out from every exported hand."""

import json
from collections import defaultdict
from itertools import combinations

import pytest

from referee.game.presets import PRESETS, resolve
from referee.results.findings.details import history, profiles
from referee.results.hands import highlights
from referee.results.hands.export import lines
from referee.results.hands.replay import replay
from referee.results.standings import League
from referee.store.reader import open_results
from tests.stored_runs import store

BOTS = {"ann": 0, "bob": 0.2, "cat": 0.4, "dan": 0.1}
SHORT = resolve("classic", 3, {"hands": 3})


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "r.db"
    with open_results(store(path, BOTS, SHORT, series=4, crashes={"dan": 0.01})) as opened:
        yield opened


def exported(results):
    return [json.loads(line) for line in lines(results)]


def swings_by_brute_force(results, names):
    hands = exported(results)
    spoilt = {(hand["table"], hand["series"]) for hand in hands if hand["faults"]}
    assert spoilt
    deals = defaultdict(list)
    for hand in hands:
        if (hand["table"], hand["series"]) not in spoilt:
            deals[hand["table"], hand["series"], hand["number"]].append(hand)
    sizes = [
        max(
            (
                abs(one["penalties"][seat] - other["penalties"][seat])
                for one, other in combinations(seatings, 2)
                for seat in range(3)
                if {one["bots"][seat], other["bots"][seat]} <= names
            ),
            default=0,
        )
        for seatings in deals.values()
    ]
    return sorted(sizes, reverse=True)


@pytest.mark.parametrize("names", [set(BOTS), {"ann", "cat"}])
def test_swings_are_the_biggest_between_bots_with_the_same_cards(results, names):
    found = highlights.swings(
        results, results.summaries(), 5, {results.find_bot(name) for name in names}
    )
    assert [swing.size for swing in found] == swings_by_brute_force(results, names)[:5]
    hands = {hand["id"]: hand for hand in exported(results)}
    for swing in found:
        best, worst = (hands[str(side.hand)] for side in swing)
        assert best["dealt"] == worst["dealt"]
        assert swing.best.seat == swing.worst.seat
        assert best["bots"][swing.best.seat] == results.names[swing.best.bot]


def test_a_long_run_is_searched_only_in_part(results, monkeypatch):
    monkeypatch.setattr(highlights, "_DEALS_SEARCHED", SHORT.hands)
    found = highlights.swings(results, results.summaries(), 100, range(4))
    assert len({(swing.best.hand.match // 3, swing.best.hand.series) for swing in found}) == 1


def test_without_duplicate_deals_a_swing_is_within_one_hand(tmp_path):
    with open_results(store(tmp_path / "r.db", BOTS, SHORT, duplicate=False)) as results:
        (swing,) = highlights.swings(results, results.summaries(), 1, range(4))
        gaps = [max(hand["penalties"]) - min(hand["penalties"]) for hand in exported(results)]
    assert swing.best.hand == swing.worst.hand
    assert swing.size == max(gaps)


def test_each_bot_has_an_ordinary_hand_of_its_own(results):
    chosen = highlights.ordinary(results, results.summaries(), [3, 2, 1, 0], 4)
    seated = {hand["id"]: hand["bots"] for hand in exported(results)}
    assert [bot for bot, _ in chosen] == [3, 2, 1, 0]
    assert all(results.names[bot] in seated[str(hand)] for bot, hand in chosen)


def test_history_follows_the_order_of_finishing(tmp_path):
    path = store(tmp_path / "r.db", BOTS, SHORT, matches=[11, 0, 9, 10])
    with open_results(path) as results:
        final, summaries = League.of(results), list(results.summaries())
        moments = history(results, final, summaries, 60)
        assert [moment.hands for moment in moments] == [6, 12, 18, 24]
        assert set(moments[2].means.values()) == {None}
        played = {bot for bot, mean in moments[3].means.items() if mean is not None}
        assert played == set(results.match(11).entries)
        assert moments[-1].means == {bot.entry: bot.mean for bot in final.bots}
        assert history(results, final, summaries, 2) == moments[1::2]


def test_profiles_give_time_and_results_by_seat(results):
    hands = exported(results)
    for place, profile in profiles(results.plan, results.summaries()).items():
        for seat, mean in enumerate(profile.by_seat):
            scores = [h["scores"][seat] for h in hands if h["bots"][seat] == results.names[place]]
            assert mean == pytest.approx(sum(scores) / len(scores))
        assert profile.usual == pytest.approx((place + 1) / 1000)
        last = max(h["match"] for h in hands if results.names[place] in h["bots"])
        assert profile.slowest == last / 10


@pytest.mark.parametrize("preset", PRESETS)
def test_a_replay_is_the_stored_hand(tmp_path, preset):
    rules = resolve(preset, 4, {"hands": 3})
    path = store(tmp_path / "r.db", BOTS, rules, series=1, matches=[1], crashes={"bob": 0.2})
    with open_results(path) as results:
        for hand in exported(results):
            made = replay(results, results.find_hand(hand["id"]))
            events = [event.full for frame in made.frames for event in frame.events]
            at_fault = [fault.seat for frame in made.frames for fault in frame.faults]
            assert (made.hand.dealt, events) == (hand["dealt"], hand["events"])
            assert made.scores == hand["scores"]
            assert at_fault == [fault["seat"] for fault in hand["faults"]]
