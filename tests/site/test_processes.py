"""The site outlasts a child process that fails or hangs, and a change to the inbox wakes it."""

import io
import os
import select
import sys

import psutil
import pytest
import trio

from referee.errors import BadInput, CannotContinue
from referee.site.pages import client
from referee.site.pages.requests import GetEntryPage
from referee.site.supervisor import Supervisor
from referee.store.inbox import Inbox
from referee.store.reader import open_results
from tests.stored_runs import store

TWO = {"ann": 0, "bob": 1}
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and named pipes")
# Each of the page process's snapshots first runs a line of the test's, with its number as n.
PATCH = """
import itertools, time
from referee.site.pages import process
numbers, real = itertools.count(1), process.Snapshot
def snapshot(*given, **named):
    n = next(numbers)
    {line}
    return real(*given, **named)
process.Snapshot = snapshot
"""


@pytest.fixture
def path(tmp_path):
    return store(tmp_path / "r.db", TWO, series=1)


def before_each_snapshot(line, path, monkeypatch):
    (path.parent / "sitecustomize.py").write_text(PATCH.format(line=line))
    monkeypatch.setenv("PYTHONPATH", str(path.parent), prepend=os.pathsep)


def change(path):
    os.replace(store(path.with_name("new.db"), {"ann": 0, "cyd": 1}, series=1), path)


async def until(condition):
    with trio.fail_after(60):
        while not condition():
            await trio.sleep(0.02)


def page_process():
    [child] = [one for one in psutil.Process().children() if "serve-child" in one.cmdline()]
    return child


async def started(nursery, path):
    pages = client.PageClient(Supervisor(path), None)
    await nursery.start(pages.run)
    return pages


async def test_the_standings_move_on_after_a_bug_in_making_them(nursery, path, monkeypatch, capfd):
    before_each_snapshot("1 / (n - 2)", path, monkeypatch)
    pages = await started(nursery, path)
    await trio.to_thread.run_sync(change, path)
    await until(lambda: b"cyd" in pages.front.table_json.body)
    assert pages.problem == ""
    assert "out of date: a bug in referee: ZeroDivisionError" in capfd.readouterr().err


@pytest.mark.slow
async def test_a_snapshot_that_hangs_is_made_by_a_new_process(nursery, path, monkeypatch):
    before_each_snapshot("time.sleep(600 * (n - 1))", path, monkeypatch)
    pages = await started(nursery, path)
    with monkeypatch.context() as patch:
        patch.setattr(client, "_SNAPSHOT_SECONDS", 3)
        pages.problem = "cleared by the next status, which starts the shorter wait"
        await until(lambda: not pages.problem)
        await trio.to_thread.run_sync(change, path)
        await until(lambda: pages.problem)
    await until(lambda: b"cyd" in pages.front.table_json.body)


async def test_a_page_that_takes_too_long_fails_and_the_next_is_made(nursery, path, monkeypatch):
    pages = await started(nursery, path)
    (stuck := page_process()).suspend()
    with monkeypatch.context() as patch:
        patch.setattr(client, "_PAGE_SECONDS", 0.1)
        with pytest.raises(CannotContinue, match="did not answer"):
            await pages.make(GetEntryPage("ann"))
    await until(lambda: not stuck.is_running())
    assert b"ann" in (await pages.make(GetEntryPage("ann"))).body


@pytest.mark.slow
async def test_a_site_with_no_first_snapshot_does_not_start(tmp_path):
    with pytest.RaisesGroup(pytest.RaisesExc(BadInput, match="no such"), flatten_subgroups=True):
        async with trio.open_nursery() as nursery:
            await started(nursery, tmp_path / "missing.db")


async def test_a_child_is_killed_when_its_time_is_up(path):
    assert await Supervisor(path).run("pages", seconds=0.05) == "took too long"


def test_every_change_to_the_inbox_wakes_the_site_and_no_reading_does(path):
    with open_results(path) as results:
        site, other = Inbox(results), Inbox(results)
    site.prepare()
    other.invite(["early"], "")  # with no site to wake
    with site.changes() as pipe:

        def woken():
            return bool(select.select([pipe], [], [], 0)[0] and os.read(pipe, 100))

        for act in (
            lambda: other.invite(["cyd"], ""),
            lambda: other.add("cyd", "a.py", io.BytesIO(b"pass")),
            lambda: other.accept(other.waiting()[0]),
            lambda: other.revoke(["cyd"]),
        ):
            other.playing()
            assert not woken()
            act()
            assert woken()
    assert not any(file.is_fifo() for file in site.folder.iterdir())
