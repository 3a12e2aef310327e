"""What `--max-hands` pays for, and what is said when it is small."""

from msgspec.structs import replace

from referee.results.findings import findings_of
from referee.store.reader import open_results

WENT_ON = "Play went on"


def test_the_budget_for_settling_is_not_spent_on_the_rounds_own_hands(referee):
    referee("run", "sample:random", "sample:random", "--series=3", "--seed=1", "--out=r.db")
    settle = "update", "r.db", "--fresh", "--settle=1", "--margin=0"
    table = referee.json(*settle, "--max-hands=10")  # less than one series
    assert (table["played"], table["settled_by"]) == (60, "max_hands")
    assert WENT_ON not in referee("table", "r.db").stdout
    with open_results(referee.folder / "r.db") as results:
        assert not results.plan.settling.began_with
    assert referee.json(*settle, "--max-hands=40")["played"] == 60 + 40
    assert WENT_ON in referee("resume", "r.db").stdout
    with open_results(referee.folder / "r.db") as results:  # as a resumed round counts them
        assert findings_of(results).league.played_to_settle == 40


def test_a_duel_too_short_for_a_verdict_says_so_and_gives_a_fixed_interval(referee):
    words = "sample:keeper", "sample:random", "--max-hands=200", "--seed=1", "--out=r.db"
    done = referee("duel", *words)
    assert "too few for a verdict" in done.stderr
    assert "fixed-size 95% interval" in " ".join(done.stdout.split())
    found = referee.json("resume", "r.db")
    assert (found["verdict"], found["interval"]) == ("undecided", "fixed")
    assert found["low"] < found["advantage"] < found["high"]
    assert f"{found['low']:+.2f} to" in done.stdout
    with open_results(referee.folder / "r.db") as results:
        design = replace(results.plan.design, max_hands=1000)
        settings = replace(results.plan.settings, design=design, series=50)
        results.plan = replace(results.plan, settings=settings)  # as if it was interrupted
        assert findings_of(results).duel.verdict.interval is None
