from referee.analysis.secrecy import quotable
from referee.store.reader import open_results
from tests.stored_runs import store


def test_a_bots_words_are_held_back_from_the_first_deal_that_it_may_meet_again(tmp_path):
    """Tables 0-1, 0-2 and 1-2 have two matches each, and that of 0-2 is half played."""
    path = store(tmp_path / "r.db", dict.fromkeys("abc", 0), matches=[0, 1, 2, 4, 5])
    with open_results(path) as results:
        assert quotable(results, list(results.summaries())) == {0: {0, 1}, 1: {0, 1, 4, 5}}
