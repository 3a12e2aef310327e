import pytest

from referee.results.gate import ORGANISER, PUBLIC, Gate, Withheld
from referee.store.reader import open_results
from referee.store.records import HandId
from tests.stored_runs import store

THREE = dict.fromkeys("abc", 0)


def quoted(results):
    gate, matches = Gate(results, PUBLIC), [*map(results.match, results.match_ids())]
    return {
        entry: {
            m.id for m in matches if entry in m.entries and gate.for_entrant(entry).quotes(entry, m)
        }
        for entry in results.names
    }


def test_a_bots_words_are_held_back_from_the_first_deal_that_it_may_meet_again(tmp_path):
    """Tables 0-1, 0-2 and 1-2 have two matches each, and that of 0-2 is half played."""
    with open_results(store(tmp_path / "r.db", THREE, matches=[0, 1, 2, 4, 5])) as results:
        assert quoted(results) == {0: {0, 1}, 1: {0, 1, 4, 5}, 2: set()}


def test_the_gate_refuses_what_a_page_should_not_have_asked_for(tmp_path):
    with open_results(store(tmp_path / "r.db", THREE, matches=[0, 1, 2])) as results:
        gate, secret = Gate(results, ORGANISER), HandId(2, 0, 0)
        for read in (gate.hand, gate.replay, gate.moments, gate.twins):
            with pytest.raises(Withheld):
                read(secret)
        with pytest.raises(Withheld):
            gate.hands(2)
        with pytest.raises(Withheld):
            gate.for_entrant(0).log(1, results.match(0))
        assert gate.seed is None
        assert gate.twins(HandId(0, 0, 0)) == [HandId(1, 0, 0)]
