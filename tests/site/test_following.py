"""The web process makes its own pages, and no reader or upload waits for them."""

import gc
import threading
import weakref
from functools import partial

import pytest
import trio

from referee.errors import CannotContinue
from referee.league.apply import apply
from referee.league.changes import SetFrozen
from referee.site.health import Health
from referee.site.pages import following
from referee.site.pages.entrant import Account, own_page
from referee.site.pages.following import Pages
from referee.site.pages.snapshot import Snapshot
from referee.store.private import PrivateFolder
from referee.store.writer import open_writer
from tests.served import open_league, served
from tests.stored_runs import store
from tests.support import wait_until

TWO = {"ann": 0, "bob": 1}


@pytest.fixture
async def pages(tmp_path, nursery):
    path = await trio.to_thread.run_sync(store, tmp_path / "r.db", TWO)
    started = Pages(path, PrivateFolder(path), Health(), False)
    await nursery.start(started.run)
    return started


async def test_many_asking_for_a_slow_page_hold_up_no_other(pages):
    began, released = threading.Event(), threading.Event()

    def slow(snapshot):
        with snapshot.results.reopened():
            began.set()
            released.wait()
            return snapshot.results.match_ids()

    async with trio.open_nursery() as tasks:
        for _ in range(50):
            tasks.start_soon(partial(pages.make, slow, turn="ann"))
        await trio.to_thread.run_sync(began.wait)
        try:
            with trio.fail_after(60):
                page = await pages.make(
                    lambda shown: own_page(shown, Account("bob", [])), turn="bob"
                )
        finally:
            released.set()
    assert b"Feedback" in page.body


async def test_a_freeze_whose_snapshot_fails_shows_no_later_hand(pages, tmp_path, monkeypatch):
    def full(*given, **named):
        raise OSError("the disk has failed")

    with open_writer(tmp_path / "r.db") as output:
        apply(output, SetFrozen(True))
    monkeypatch.setattr(Snapshot, "__init__", full)
    await pages.refresh()
    assert pages.stale_seconds()
    with pytest.raises(CannotContinue):
        await pages.make(lambda shown: shown.hand("0.0.0"), turn="hands")


async def test_a_page_that_takes_too_long_fails_and_the_next_is_made(pages, monkeypatch):
    released = threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(following, "_PAGE_SECONDS", 0.1)
        with pytest.raises(CannotContinue, match="took more than"):
            await pages.make(lambda _: released.wait(), turn="ann")
    released.set()
    assert b"ann" in (await pages.make(lambda shown: shown.entry("ann"), turn="ann")).body


async def test_the_standings_move_on_after_a_bug_in_making_them(
    pages, tmp_path, monkeypatch, capfd
):
    def buggy(*given, **named):
        monkeypatch.setattr(following, "Snapshot", Snapshot)
        return 1 / 0

    monkeypatch.setattr(following, "Snapshot", buggy)
    other = await trio.to_thread.run_sync(store, tmp_path / "new.db", {"ann": 0, "cyd": 1})
    other.replace(tmp_path / "r.db")
    await trio.to_thread.run_sync(wait_until, lambda: b"cyd" in pages.front.table_json.body)
    assert not pages.stale_seconds()
    assert "out of date: a bug in referee: ZeroDivisionError" in capfd.readouterr().err


async def test_play_is_followed_at_a_steady_pace_but_its_start_and_end_at_once(
    pages, tmp_path, monkeypatch
):
    async def until(condition):
        await trio.to_thread.run_sync(wait_until, condition)

    looks, before = [], pages.live_results()
    monkeypatch.setattr(following, "_IN_PLAY_SECONDS", 3600)
    monkeypatch.setattr(following, "_REST", 0)
    monkeypatch.setattr(following, "_LOOK_SECONDS", 0.01)
    monkeypatch.setattr(following, "has_writer", lambda path: looks.append(path) or True)
    await until(lambda: pages.live_results() is not before)
    other = await trio.to_thread.run_sync(store, tmp_path / "new.db", {"ann": 0, "cyd": 1})
    other.replace(tmp_path / "r.db")
    looks.clear()
    await until(lambda: len(looks) > 20)
    assert b"cyd" not in pages.front.table_json.body
    monkeypatch.setattr(following, "has_writer", lambda path: False)
    await until(lambda: b"cyd" in pages.front.table_json.body)


def test_a_snapshot_is_freed_without_a_collection(tmp_path):
    path = store(tmp_path / "r.db", TWO)
    gc.disable()
    try:
        snapshot = Snapshot(path, PrivateFolder(path), False, in_play=False)
        own_page(snapshot, Account("ann", []))
        assert snapshot.entry("ann")
        assert snapshot.hand("0.0.0")
        held = [*map(weakref.ref, (snapshot, snapshot.visitors, snapshot.versions))]
        del snapshot
        assert [one() for one in held] == [None] * 3
    finally:
        gc.enable()


@pytest.mark.slow
def test_an_upload_is_taken_while_the_results_cannot_be_read(referee):
    [token], path = open_league(referee, "ann").values(), referee.folder / "r.db"
    with served(referee, "--submissions") as site:
        away = path.rename(path.with_name("away"))
        assert site.send_in(token, "", "a.txt").status_code == 202
        assert len(site.submissions(token)) == 1
        away.rename(path)
