"""Signing in and out."""

import re
import shutil
import time

import pytest

from referee.store.private.links import SESSION_HOURS, MemorySessions, hashed
from tests.served import invite, open_league, private_of, served
from tests.stored_runs import store
from tests.support import Referee


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("league"))
    store(referee.folder / "r.db", {"ann": 0, "bob": 1})
    with served(referee) as site:
        yield referee, site


def new_token(referee, name, url=""):
    private = private_of(referee)
    private.store_setting("url", url)
    return private.links.invite([name])[name]


def join(site, token, **headers):
    """Returns the header that the browser would then send."""
    cookie = site.get(f"/join/{token}", headers=headers).headers["set-cookie"]
    site.cookies.clear()
    return {"Cookie": cookie.partition(";")[0]}


def status(site, browser):
    return site.get("/me/status", headers=browser).status_code


def test_signing_out_needs_our_own_form_and_nothing_is_written(league):
    referee, site = league
    token, file = new_token(referee, "ann"), private_of(referee).file
    before, here, elsewhere = file.read_bytes(), join(site, token), join(site, token)
    page = site.get("/me", headers=here).text
    assert token not in page + here["Cookie"]
    for sender in ({"Origin": "https://other.test"}, {"Sec-Fetch-Site": "same-site"}):
        assert site.post("/sign-out", headers=here | sender).status_code == 403
    assert status(site, here) == 200
    for _ in range(2):  # the second is from a tab that was left open
        reply = site.post("/sign-out", headers=here)
        assert (reply.status_code, "Max-Age=0" in reply.headers["set-cookie"]) == (303, True)
    assert (status(site, here), status(site, elsewhere)) == (401, 200)
    assert "You are not signed in" in site.get("/me", headers=here).text
    assert file.read_bytes() == before


@pytest.mark.parametrize("page", ["/me", "/staff"])
def test_whoever_is_signed_out_is_told_just_that(league, page):
    assert re.search("<h1.*?>(.*)</h1>", league[1].get(page).text)[1] == "You are not signed in"


def test_an_open_page_outlasts_a_second_opening_of_its_link_but_not_the_next_user(league):
    referee, site = league
    token = new_token(referee, "ann")
    first = join(site, token)
    source = re.search('data-source="(.*?)"', site.get("/me", headers=first).text)[1]
    second = join(site, token, **first)
    assert site.get(source, headers=second).status_code == 200
    bob = join(site, new_token(referee, "bob"), **second)
    assert (site.get(source, headers=bob).status_code, status(site, bob)) == (401, 200)


@pytest.mark.parametrize("ending", ["revoked", "replaced", "wrong link", "next user"])
def test_a_session_ends(league, ending):
    referee, site = league
    browser = join(site, new_token(referee, "ann"))
    assert status(site, browser) == 200
    {
        "revoked": lambda: private_of(referee).links.revoke(["ann"]),
        "replaced": lambda: new_token(referee, "ann"),
        "wrong link": lambda: join(site, "wrong", **browser),
        "next user": lambda: join(site, new_token(referee, "bob"), **browser),
    }[ending]()
    assert status(site, browser) == 401


@pytest.mark.parametrize("stored", [True, False])
def test_sessions_are_limited_in_time_and_number(league, monkeypatch, stored):
    sessions = private_of(league[0]).sessions if stored else MemorySessions()
    ann, bob = (hashed(new_token(league[0], name)) for name in ("ann", "bob"))
    other, *own = [sessions.start_session(link) for link in [bob, *[ann] * 21]]
    assert [*map(sessions.link_of_session, [other, *own])] == [bob, None, *[ann] * 20]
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


@pytest.mark.slow
def test_a_session_outlasts_a_restart_and_a_copy_of_the_league_has_another_cookie(referee):
    [token] = open_league(referee, "ann").values()
    with served(referee, "--submissions") as site:
        browser = join(site, token)
    name, secret = browser["Cookie"].split("=")
    assert secret.encode() not in (private_of(referee).file).read_bytes()
    with served(referee, "--submissions") as site:
        assert status(site, browser) == 200
        join(site, "wrong", **browser)
        assert status(site, browser) == 401
    copy = Referee(shutil.copytree(referee.folder, referee.folder / "copy"))
    with served(copy) as site:
        assert name not in join(site, invite(copy, "ann")["ann"])["Cookie"]
