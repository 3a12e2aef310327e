"""A stored match is read under the rules and limits of its own round, whatever came after."""

import pytest

from referee.site.pages.snapshot import Snapshot
from referee.store.private import PrivateFolder
from tests import leaky_league
from tests.display.pages.test_privacy import data

BOTS = 'bots = ["uploads/*", "sample:dump", "sample:keeper"]\nseries = 1\n'
FIRST = BOTS + "rules.hands = 3\nlimits = {move_ms = 10000, bank_ms = 700, faults_per_match = 1}\n"
SECOND = BOTS + 'table_size = 3\nduplicate = false\nrules = {preset = "uno", hands = 1}\n'
SECOND += "limits = {move_ms = 9000, bank_ms = 900, faults_per_match = 5}\n"


@pytest.mark.slow
def test_a_round_reads_the_same_after_one_with_other_rules(referee, tmp_path):
    leaky_league.hand_in(referee, "ann", leaky_league.BOT.format("ANN", "pass", 99))
    referee.write("t.toml", FIRST)
    referee("run", "t.toml", "--out=r.db")
    sat_out = next(
        hand["id"] for hand in referee.export("r.db") if hand["number"] == 2 and hand["faults"]
    )

    def read():
        path = tmp_path / "r.db"
        page = Snapshot(path, PrivateFolder(path), False, in_play=False).hand(sat_out).body.decode()
        assert "after 1 fault" in page
        assert "Same cards, other seating" in page
        (tmp_path / "r.html").unlink(missing_ok=True)
        referee("report", "r.db", "--round=1", f"--hand={sat_out}")
        whole = [data(page, "films"), data((tmp_path / "r.html").read_text("utf-8"), "films")]
        whole.append(referee("replay", "r.db", sat_out, "--logs").stdout)
        growing = ["export"], ["export", "--decisions"], ["logs", "ann"]
        return whole, [referee(name, "r.db", *rest).stdout for name, *rest in growing]

    whole, starts = read()
    referee.write("t.toml", SECOND)
    referee("update", "r.db", "--fresh")
    whole_now, longer = read()
    assert whole_now == whole
    for start, now in zip(starts, longer, strict=True):
        assert start == now[: len(start)] != now
    assert {len(hand["dealt"]) for hand in referee.export("r.db") if hand["round"] == 2} == {3}
    assert "Verified" in referee("verify", "r.db").stdout
    assert "Add --round 1" in referee("report", "r.db", "--out=2.html", f"--hand={sat_out}").stderr
