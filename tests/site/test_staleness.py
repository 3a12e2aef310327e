"""What the server tells an open page, so that it is current or says that it is not."""

import json
import re
import subprocess
import sys

import pytest

from referee.site.pages.entrant import Account, own_page, own_status
from referee.site.pages.snapshot import Snapshot
from referee.store.private import PrivateFolder
from tests.served import served
from tests.stored_runs import store
from tests.support import wait_until

TWO = {"ann": 0, "bob": 1}
PART = r'<(?=[^<>]* data-part)[^<>]* id="([\w-]+)"'
WRITER = """
import pathlib, sys
from referee.store.files import sole_writer
with sole_writer(pathlib.Path(sys.argv[1])):
    input()
"""


@pytest.mark.slow
def test_pages_follow_the_writer_and_tell_when_the_file_has_gone(referee):
    path = store(referee.folder / "r.db", TWO, series_per_match=1, matches=[0, 1])
    with served(referee) as site:

        def tags():
            return {re.search('"tag">(.*?)<', site.get(url).text)[1] for url in ("/", "/bots/ann")}

        def stale_seconds():
            known = {"If-None-Match": site.get("/").headers["etag"]}
            return int(site.get("/", headers=known).headers["Referee-Stale-Seconds"])

        assert (tags(), stale_seconds()) == ({"Play has stopped"}, 0)
        assert not path.with_name("r.db.lock").exists()
        with subprocess.Popen([sys.executable, "-c", WRITER, path], stdin=subprocess.PIPE) as run:
            wait_until(lambda: tags() == {"In play"}, 20)
            run.kill()
        assert path.with_name("r.db.lock").exists()
        wait_until(lambda: tags() == {"Play has stopped"}, 20)

        away = path.rename(path.with_name("away"))
        wait_until(stale_seconds, 20)
        away.rename(path)
        wait_until(lambda: not stale_seconds(), 20)


def test_an_entrants_status_has_every_part_of_their_page(tmp_path):
    account = Account("ann", [])
    summaries, series = set(), []
    for number, matches in enumerate(([0, 1], None)):
        path = store(tmp_path / f"{number}.db", TWO, series_per_match=1, matches=matches)
        snapshot = Snapshot(path, PrivateFolder(path), False, in_play=False)
        both = [page(snapshot, account).body.decode() for page in (own_page, own_status)]
        parts, again = (set(re.findall(PART, one)) for one in both)
        assert parts == again >= {"headline", "uploads", "gaps", "conditions"}
        [summary] = {re.search(r'data-contents="(\w+)"', one)[1] for one in both}
        [gaps] = {re.search('id="gaps">(.*?)<', one)[1] for one in both}
        [[row]] = json.loads(gaps)["met"].values()
        summaries.add(summary)
        series.append(row[4])
    assert len(summaries) == 2
    assert series[1] == 2 * series[0]
