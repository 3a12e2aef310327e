"""A sign-up form that is sent more than once."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.site.people.recent_links import KEPT_MINUTES, RecentLink, RecentLinks
from tests.served import open_league, private_of, served


def test_a_link_is_remembered_briefly_and_for_its_own_browser(monkeypatch):
    newcomers, zoe = RecentLinks(), RecentLink("Zoë", "token")
    newcomers.add("hers", zoe)
    newcomers.add("", RecentLink("no cookie", "other"))
    assert newcomers.named("hers", " zoe ") == zoe
    assert [newcomers.named("hers", "ann"), newcomers.named("his", "Zoë")] == [None, None]
    assert newcomers.of("") == []
    later = time.monotonic() + KEPT_MINUTES * 60 + 1
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert newcomers.of("hers") == []


@pytest.mark.slow
def test_clicks_that_arrive_together_take_one_place_and_get_one_link(referee):
    open_league(referee, "bob")
    links = private_of(referee).links
    form = f"/signup/{links.open_sign_up(5)}"
    with served(referee, "--submissions") as site, ThreadPoolExecutor() as pool:

        def browser():
            cookie = site.get(form).headers["set-cookie"]
            site.cookies.clear()
            return {"Cookie": cookie.partition(";")[0]}

        def click(headers):
            return site.post(form, data={"name": "ann"}, headers=headers)

        hers, his = browser(), browser()
        assert site.get("/me", headers=hers).status_code == 401
        [token] = {re.search(r"/join/(\w+)", one.text)[1] for one in pool.map(click, [hers] * 4)}
        assert (links.holder_of(token).name, links.sign_up().taken) == ("ann", 1)
        assert click(his).status_code == 409
        links.revoke(["ann"])
        assert click(hers).status_code == 409
