"""An entrant's versions: their results, and the way back to one."""

import shutil

import pytest

from referee.league.changes import Enter
from referee.site.pages.entrant import uploads_as_json
from referee.site.pages.snapshot import Snapshot
from referee.store.reader import open_results
from tests.served import bearer, bot, change, open_league, private_of, served
from tests.support import ROOT, wait_until


def figures(one):
    return one["version"], one["mean"], one["low"], one["high"]


def test_uploads_that_an_earlier_release_accepted_have_their_versions(referee):
    shutil.unpack_archive(ROOT / "tests/fixtures/format-2-site.tar.gz", referee.folder)
    private = private_of(referee)
    uploads, path = private.uploads, referee.folder / "r.db"
    private.prepare()
    first = uploads.of("ann")[0]
    with uploads.path_of(first).open("rb") as file:
        again = uploads.get(uploads.add("ann", first.label, file))
    with open_results(path) as results:
        (version,) = results.versions_of(results.find_bot("ann"))
    change(referee, Enter(version.bot, "upload", again.id))
    uploads.accept(again, version.bot.digest)
    snapshot = Snapshot(path, private, False, in_play=False)
    told = uploads_as_json(snapshot, uploads.of("ann"))
    (row,) = (one for one in referee.json("table", "r.db")["standings"] if one["bot"] == "ann")
    assert [*map(figures, told)] == [figures(row), (None,) * 4, figures(row)]
    assert [one["playing"] for one in told] == [False, False, True]
    path.unlink()
    assert uploads_as_json(snapshot, uploads.of("ann")) == told


@pytest.mark.slow
def test_a_version_keeps_its_result_and_can_be_restored(referee):
    tokens = open_league(referee, "ann", "bob")
    ann, had = tokens["ann"], []

    def restore(upload, token=ann):
        return site.post(f"/api/submissions/{upload['id']}/restore", headers=bearer(token))

    with served(referee, "--submissions", "--uploads-an-hour", 4) as site:
        for number in (1, 2):
            site.hand_in(ann, bot(f"number = {number}"))
            site.wait_for("ann", number)
            had.append(figures(site.standing("ann")))
        rejected = site.hand_in(ann, "not a bot", "a.txt")
        first, second, _ = told = site.submissions(ann)
        assert [*map(figures, told)] == [*had, (None,) * 4]
        assert "version 1.</b>" in site.get("/bots/ann").text
        for after, status in ((second["id"], 409), ("soon", 400)):
            sent = {"files": {"file": ("a.py", bot())}, "data": {"after": after}}
            assert site.post("/api/submissions", headers=bearer(ann), **sent).status_code == status
        assert restore(first, tokens["bob"]).status_code == 404
        assert "Only an accepted one" in restore(rejected).json()["error"]
        assert restore(first).status_code == 202
        site.wait_for("ann", 1)
        wait_until(lambda: site.submissions(ann)[-1]["playing"])
        assert [one["version"] for one in site.submissions(ann)] == [1, 2, None, 1]
        assert figures(site.submissions(ann)[1]) == had[1]
        assert restore(second).status_code == 429
        private = private_of(referee)
        private.uploads._delete(private.uploads.get(second["id"]))
        assert restore(second).status_code == 410
