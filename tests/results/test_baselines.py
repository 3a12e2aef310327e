"""Baselines play as ordinary entries, and each entry is told where it stands against them."""

import json

from referee.display.pages import feedback
from referee.results.findings import findings_of
from referee.store.reader import open_results

SETTINGS = 'seed = 2\nseries = 10\nlimits.move_ms = 600000\nbots = ["sample:keeper"]\n'


def test_an_entry_is_ahead_behind_or_too_close_to_call(referee):
    referee.write("t.toml", SETTINGS + 'baselines = ["sample:random", "sample:keeper"]')
    assert "[random]" in referee("run", "t.toml", "--out", "r.db").stdout
    with open_results(referee.folder / "r.db") as results:
        findings = findings_of(results)
        assert findings.baselines == [0, 1]
        assert findings.against_baselines(2) == {0: "ahead", 1: "unsure"}
        assert findings.against_baselines(0) == {0: None, 1: "behind"}
        page = feedback.render(results, "keeper#2")
    assert "It is ahead of the baseline random." in page
    assert "Against the baseline keeper, it is too close to call." in page

    referee.write("t.toml", SETTINGS + 'baselines = ["sample:random"]')
    rows = json.loads(referee("update", "r.db", "--format", "json").stdout)["standings"]
    assert [row["baseline"] for row in rows] == [False, True]


def test_a_mistyped_reference_is_named_by_its_own_key(referee):
    for text, key in (
        ('baselines = ["sample:dump", "x"]', "baselines[1]"),
        ('baselines = ["sample:dump"]\nbots = ["x"]', "bots[0]"),
    ):
        assert key in referee("run", referee.write("t.toml", text), status=2).stderr
