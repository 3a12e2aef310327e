"""Signing in and out."""

import re
import shutil
import time

import pytest

from referee.store.inbox.database import InboxTable
from referee.store.inbox.sessions import SESSION_HOURS, MemorySessions
from tests.served import inbox_of, invite, open_league, served
from tests.support import ROOT, Referee


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("league"))
    shutil.unpack_archive(ROOT / "tests/fixtures/format-2-site.tar.gz", referee.folder)
    with served(referee) as site:
        yield referee, site


def new_token(referee, name, url=""):
    return inbox_of(referee).invite([name], url)[name]


def join(site, token, **headers):
    """Returns the header that the browser would then send."""
    cookie = site.get(f"/join/{token}", headers=headers).headers["set-cookie"]
    site.cookies.clear()
    return {"Cookie": cookie.partition(";")[0]}


def status(site, browser):
    return site.get("/me/status", headers=browser).status_code


def test_an_earlier_inbox_is_read_unchanged_and_gains_what_it_lacks_at_a_change(referee):
    shutil.unpack_archive(ROOT / "tests/fixtures/format-2-site.tar.gz", referee.folder)
    inbox = inbox_of(referee)

    class Later(type(inbox)):
        TABLES = (InboxTable("notes", {"id": "INTEGER", "text": "TEXT"}),)

    inbox.__class__, file = Later, inbox.folder / "inbox.db"
    before = file.read_bytes()
    assert (inbox.deadline(), inbox._read("SELECT * FROM notes")) == (None, [])
    assert file.read_bytes() == before
    with inbox._open() as database:
        database.execute("INSERT INTO notes VALUES (1, 'a')")
    Later.TABLES[0].columns["colour"] = "TEXT DEFAULT 'red'"
    assert inbox._read("SELECT text, colour FROM notes") == [("a", "red")]
    with inbox._open() as database:
        assert database.execute("SELECT colour FROM main.notes").fetchall() == [("red",)]


def test_signing_out_needs_our_own_form_and_nothing_is_written(league):
    referee, site = league
    token, file = new_token(referee, "ann"), inbox_of(referee).folder / "inbox.db"
    before, here, elsewhere = file.read_bytes(), join(site, token), join(site, token)
    page = site.get("/me", headers=here).text
    assert token not in page + here["Cookie"]
    action = re.search(r'action="(sign-out.*?)"', page)[1]
    assert site.post("/sign-out", headers=here).status_code == 403
    assert site.post(action, headers=here | {"Origin": "https://other.test"}).status_code == 403
    assert "Max-Age=0" in site.post(action, headers=here).headers["set-cookie"]
    assert (status(site, here), status(site, elsewhere)) == (401, 200)
    assert "You are not signed in" in site.get("/me", headers=here).text
    assert file.read_bytes() == before


@pytest.mark.parametrize("ending", ["revoked", "replaced", "wrong link", "next user"])
def test_a_session_ends(league, ending):
    referee, site = league
    browser = join(site, new_token(referee, "ann"))
    assert status(site, browser) == 200
    {
        "revoked": lambda: inbox_of(referee).revoke(["ann"]),
        "replaced": lambda: new_token(referee, "ann"),
        "wrong link": lambda: join(site, "wrong", **browser),
        "next user": lambda: join(site, new_token(referee, "bob"), **browser),
    }[ending]()
    assert status(site, browser) == 401


@pytest.mark.parametrize("stored", [True, False])
def test_sessions_are_limited_in_time_and_number(league, monkeypatch, stored):
    sessions = inbox_of(league[0]) if stored else MemorySessions()
    other, *own = [sessions.start_session(link) for link in "b" + "a" * 21]
    assert [*map(sessions.link_of_session, [other, *own])] == ["b", None, *"a" * 20]
    later = time.time() + SESSION_HOURS * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert sessions.link_of_session(other) is None


@pytest.mark.parametrize(
    ("headers", "path"),
    [({"Host": "Club.test:443"}, "/cs/101"), ({"X-Forwarded-Prefix": "/x/"}, "/x"), ({}, "/")],
)
def test_the_cookie_goes_to_the_site_alone_and_ends_with_the_browser(league, headers, path):
    referee, site = league
    token = new_token(referee, "ann", "https://club.test/cs/101")
    cookie = site.get(f"/join/{token}", headers=headers).headers["set-cookie"]
    site.cookies.clear()
    assert cookie.split("; ")[1:] == ["HttpOnly", f"Path={path}", "SameSite=lax"]


def test_a_cookie_that_holds_a_token_is_deleted_and_signs_nobody_in(league):
    referee, site = league
    name = f"referee-{inbox_of(referee).league}"
    reply = site.get("/me", headers={"Cookie": f"{name}={new_token(referee, 'ann')}"})
    assert (reply.status_code, reply.headers["set-cookie"]) == (401, f"{name}=; Max-Age=0; Path=/")


@pytest.mark.slow
def test_a_session_outlasts_a_restart_and_a_copy_of_the_league_has_another_cookie(referee):
    [token] = open_league(referee, "ann").values()
    with served(referee, "--submissions") as site:
        browser = join(site, token)
    name, secret = browser["Cookie"].split("=")
    assert secret.encode() not in (inbox_of(referee).folder / "inbox.db").read_bytes()
    with served(referee, "--submissions") as site:
        assert status(site, browser) == 200
        join(site, "wrong", **browser)
        assert status(site, browser) == 401
    copy = Referee(shutil.copytree(referee.folder, referee.folder / "copy"))
    with served(copy) as site:
        assert name not in join(site, invite(copy, "ann")["ann"])["Cookie"]
