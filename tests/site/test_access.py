"""Each route says who may use it, and is held to that."""

import re

import pytest

from referee.site import access
from referee.site.routes.application import ENDPOINTS
from tests.served import bearer, invite, served


def test_a_change_cannot_be_declared_with_the_cookie_alone():
    with pytest.raises(ValueError, match="another site could send this"):
        access.Endpoints().add("POST", "/x", access.ENTRANT_BY_COOKIE)


def test_only_these_routes_are_public():
    public = {(one.method, one.path) for one in ENDPOINTS if one.rule.role == "anyone"}
    read = "/", "/api/table", "/bots/{name:path}", "/hands/{id}", "/signup/{code}"
    assert public == {("GET", x) for x in read} | {("POST", "/api/signup"), ("POST", read[-1])}


@pytest.mark.slow
def test_every_other_route_refuses_a_wrong_token(referee):
    referee("run", "sample:keeper", "sample:dump", "--series=1", "--out=r.db")
    [token] = invite(referee, "ann").values()
    with served(referee) as site:
        cookie = site.get(f"/join/{token}").headers["set-cookie"].partition("=")[0]
        site.cookies.clear()
        wrong = bearer("wrong") | {"Cookie": f"{cookie}=wrong"}
        for one in ENDPOINTS:
            if one.rule.role != "anyone":
                reply = site.request(one.method, re.sub("{.*?}", "wrong", one.path), headers=wrong)
                closed = one.rule is access.UPLOADER_BY_BEARER  # since this site takes no uploads
                assert reply.status_code == (403 if closed else 401), one.path
