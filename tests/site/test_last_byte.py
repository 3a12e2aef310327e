"""An upload is on time by the moment of its last byte, however long the site then takes."""

import socket
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import trio
import trio.testing
from filelock import FileLock

from referee.league.changes import SetDeadline
from referee.site import connections
from tests.served import bot, change, invite, open_league, private_of, served, status_on
from tests.support import Referee


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("league"))
    open_league(referee, "ann")
    with served(referee, "--submissions") as site:
        yield referee, site


@pytest.fixture
def site(league):
    change(league[0], SetDeadline(None))
    return league[1]


def close_uploads(referee, site):
    assert site.get("/nothing").status_code == 404  # by when it has met all that was sent before
    change(referee, SetDeadline(until := datetime.now(UTC)))
    return until.timestamp()


def behind_another_upload(private):
    return FileLock(private.folder / "uploads.lock")


@contextmanager
def before_its_token_is_read(private):
    with closing(sqlite3.connect(private.file, 60)) as database:
        database.execute("BEGIN EXCLUSIVE")
        yield


@pytest.mark.slow
@pytest.mark.parametrize("waiting", [behind_another_upload, before_its_token_is_read])
def test_a_crowd_that_the_site_keeps_waiting_is_on_time(league, site, waiting):
    referee, private = league[0], private_of(league[0])
    tokens = invite(referee, *(f"{waiting.__name__} {number}" for number in range(10)))
    large, *small = [*tokens.values()] * 5  # which is more than each may send at once
    with waiting(private):
        sent = [site.connect(site.upload_bytes(token, "x")) for token in small]
        sent.append(site.connect(site.upload_bytes(large, "x" * 900_000)))
        until = close_uploads(referee, site)
    assert [*map(status_on, sent)] == [202] * 50
    assert max(one.at for name in tokens for one in private.uploads.of(name)) < until


@pytest.mark.slow
def test_one_that_began_in_time_is_late_if_its_last_byte_is(league, site):
    [token] = invite(league[0], "slow").values()
    whole = site.upload_bytes(token, "x")
    sent = [site.connect(whole[:-1]) for _ in range(4)]
    close_uploads(league[0], site)
    for connection in sent:
        connection.sendall(whole[-1:])
    assert [*map(status_on, sent)] == [403] * 4


@pytest.mark.slow
def test_a_restore_that_is_kept_waiting_is_on_time(league, site):
    [token] = invite(league[0], "restorer").values()
    path = f"/api/submissions/{site.hand_in(token, bot())['id']}/restore"
    request = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n\r\n".encode()
    with before_its_token_is_read(private_of(league[0])):
        sent = site.connect(request)
        close_uploads(league[0], site)
    assert (status_on(sent), status_on(site.connect(request))) == (202, 403)


@pytest.mark.slow
def test_an_upload_follows_an_entry_that_is_renamed_as_it_arrives(league, site):
    [token], private = invite(league[0], "old").values(), private_of(league[0])
    whole = site.upload_bytes(token, "x")
    sent = site.connect(whole[:-1])
    assert site.submissions(token) == []
    with private.transaction():
        private.rename("old", "new")
        private.renamed("old")
    sent.sendall(whole[-1:])
    assert (status_on(sent), len(private.uploads.of("new"))) == (202, 1)


async def test_bytes_that_lay_unread_are_dated_back_but_not_far(monkeypatch):
    clock = SimpleNamespace(time=lambda: now)
    monkeypatch.setattr(connections, "time", clock)
    ours, theirs = socket.socketpair()
    connection = connections.Connection(ours, 100)
    with ours, theirs, connection.socket:
        theirs.sendall(b"abc")
        now = 105
        assert (await connection.receive_some(1), connection.arrived) == (b"a", 100)
        now = 200
        assert (await connection.receive_some(1), connection.arrived) == (b"b", 190)
        await connection.send_all(b"an answer")
        assert (await connection.receive_some(1), connection.arrived) == (b"c", 200)
        async with trio.open_nursery() as tasks:
            tasks.start_soon(connection.receive_some, 1)
            await trio.testing.wait_all_tasks_blocked()
            now = 203
            theirs.sendall(b"d")
        assert connection.arrived == 203
