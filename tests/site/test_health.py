"""What `/health` tells a monitor."""

import os
import shutil
import time

import psutil
import pytest

from referee.site import health
from referee.site.health import LATEST_TRIAL, SILENT_SECONDS, Health, RunnerStatus, upload_subject
from tests.served import bot, open_league, private_of, served
from tests.support import wait_until


def wait_for(site, reason):
    """An empty one is a site that works."""

    def is_said():
        reply = site.get("/health")
        said = reply.json()["reason"] or ""
        assert (reply.status_code, reply.json()["ok"]) == ((503, False) if said else (200, True))
        assert "/" not in said
        assert "r.db" not in said
        return reason in said if reason else not said

    wait_until(is_said)


def test_a_runner_that_says_nothing_is_stuck_until_it_speaks(monkeypatch):
    found, later = Health(), time.monotonic() + SILENT_SECONDS + 60
    assert found.stoppages(needs_runner=True) == []
    monkeypatch.setattr(health.time, "monotonic", lambda: later)
    assert found.stoppages(needs_runner=True) == ["The runner does not answer."]
    assert found.stoppages(needs_runner=False) == []
    found.report_runner(RunnerStatus())
    assert found.stoppages(needs_runner=True) == []


def test_no_trouble_that_one_entrant_can_cause_is_a_stoppage():
    found = Health()
    for subject in (upload_subject(1), LATEST_TRIAL, "entry ann", "unstored uploads", "disk"):
        found.report(subject, "ann did it")
    assert found.stoppages(needs_runner=True) == []


@pytest.mark.slow
def test_it_tells_of_lost_files_and_a_dead_runner_and_recovers(referee):
    [ann] = open_league(referee, "ann").values()
    private = private_of(referee)
    with served(referee, "--submissions") as site:
        assert site.hand_in(ann, bot("import os; os.abort()"))["state"] == "rejected"
        assert site.head("/health").status_code == 200
        for path, reason in ((private.folder, "records"), (private.results, "results cannot")):
            aside = path.rename(path.with_name("aside"))
            wait_for(site, reason)
            aside.rename(path)
            wait_for(site, "")
        [runner] = psutil.Process(site.process.pid).children()
        runner.kill()
        wait_for(site, "The runner has stopped.")
        wait_for(site, "")


@pytest.mark.slow
def test_it_tells_of_a_sandbox_that_breaks_while_an_upload_waits(referee):
    [ann] = open_league(referee, "ann").values()
    (folder := referee.folder / "programs").mkdir()
    (bwrap := folder / "bwrap").symlink_to(real := shutil.which("bwrap"))
    path = ["env", f"PATH={folder}{os.pathsep}{os.environ['PATH']}"]
    with served(referee, "--submissions", under=path) as site:
        bwrap.unlink()
        bwrap.symlink_to(shutil.which("false"))
        site.send_in(ann, bot())
        wait_for(site, "The sandbox does not work.")
        bwrap.unlink()
        bwrap.symlink_to(real)
        wait_for(site, "")
