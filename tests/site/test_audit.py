"""The audit that follows a final."""

import pytest

from referee.league.changes import Conclude, SetStatus, StartFinal
from referee.site.people import invite_staff
from referee.site.runner.supervising import AuditEnded, Audits
from referee.store.reader import read_present
from referee.store.writer import open_writer
from tests.results.simulation import plan_for
from tests.served import bearer, served
from tests.simulated_rounds import begin, change, made_up, play, unplayed
from tests.support import wait_until


def test_a_final_is_audited_once_for_each_way_that_it_stands():
    audits = Audits()
    audits.follow(None)
    assert not audits.latest.running
    for final in ("first", "without ann"):
        audits.follow(final)
        assert (audits.latest.running, audits.latest.of_final) == (True, True)
        audits.end(AuditEnded({"lopsided": []}))
        audits.follow(final)
        assert (audits.latest.running, audits.latest.of_final) == (False, True)
    audits.follow(None)
    assert not audits.latest.of_final


def test_an_audit_that_began_before_the_final_ended_is_not_its_audit():
    audits = Audits()
    audits.start()
    audits.follow("played")
    audits.end(AuditEnded({"lopsided": []}))
    assert not audits.latest.of_final
    audits.follow("played")
    assert (audits.latest.running, audits.latest.of_final) == (True, True)


def play_with_a_feeder(path):
    """bot4 gives bot3 55 points a hand."""
    played = made_up(unplayed(path))
    for summary in (one.summary for one in played if {*one.summary.match.entries} == {3, 4}):
        for series in summary.series:
            series.totals[summary.match.entries.index(4)] += 55 * series.hands
    with open_writer(path) as output:
        output.store(played)


@pytest.mark.slow
def test_the_staff_alone_see_the_feeder_beside_the_final_even_after_a_restart(referee):
    path = referee.folder / "r.db"
    begin(path, plan_for(8, 2, series=4))
    play(path)
    staff = bearer(invite_staff(path, ["tess"], None).tokens["tess"])
    change(path, StartFinal(1))
    play_with_a_feeder(path)

    def shows(words):
        return words in site.get("/staff/contest", headers=staff).text

    with served(referee) as site:
        assert "Run the audit<" in site.get("/staff/audit", headers=staff).text
        before = site.table()["standings"]
        change(path, Conclude(read_present(path).event))
        wait_until(lambda: shows("The audit found 1 lopsided pair"))
    with served(referee) as site:
        wait_until(lambda: shows("The audit found 1 lopsided pair"))
        assert shows('<bdi>bot3</bdi></a> against <a href="../staff/bots/bot4">')
        ranks = [(one["bot"], one["rank"]) for one in site.table()["standings"]]
        assert ranks == [(one["bot"], one["rank"]) for one in before]
        for page in ("/", "/api/table", "/bots/bot3", "/bots/bot4"):
            assert "lopsided" not in site.get(page).text.lower()
        change(path, SetStatus("bot4", "disqualified"))
        change(path, Conclude(read_present(path).event))
        wait_until(lambda: shows("The audit found no lopsided pair"))
