"""Every route against every role. A new route needs a line in `ROUTES`."""

import re
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest

from referee.site import access
from referee.site.routes.application import ENDPOINTS
from referee.store.private.links import hashed
from tests.served import bearer, bot, invite, open_league, private_of, served
from tests.support import Referee

# Whom each is for, and what they may show: their token as a bearer, their session's cookie, or
# their link. An `owner` route is for ann, whose upload it names, and for the staff.
# A `private` one is for ann alone. So is a `player` one, though the staff have games too.
ROUTES = {
    "GET /": "anyone",
    "GET /manual": "anyone",
    "GET /manual/": "anyone",
    "GET /manual/{page}": "anyone",
    "GET /kits/{language}.zip": "anyone",
    "GET /api/languages": "anyone",
    "GET /rules.toml": "anyone",
    "GET /api/table": "anyone",
    "GET /api/visitor": "anyone",
    "GET /health": "anyone",
    "GET /api/announcements": "anyone",
    "POST /api/staff/announcements": "staff bearer cookie",
    "GET /bots/{name:path}": "anyone",
    "GET /hands/{id}": "anyone",
    "GET /join/{token}": "invited link",
    "POST /sign-out": "anyone",
    "GET /me": "entrant cookie",
    "POST /me": "entrant cookie",
    "GET /me/status": "entrant cookie",
    "GET /api/me": "entrant bearer cookie",
    "POST /api/submissions": "entrant bearer cookie",
    "POST /api/submissions/{id}/restore": "sender bearer cookie",
    "POST /api/trials": "entrant bearer cookie",
    "GET /api/trials/{id}": "private bearer cookie",
    "GET /trials/{id}/hands/{hand}": "private bearer cookie",
    "GET /play": "invited bearer cookie",
    "POST /api/games": "invited bearer cookie",
    "GET /api/games/{id}": "player bearer cookie",
    "POST /api/games/{id}": "player bearer cookie",
    "POST /api/signup": "anyone",
    "GET /signup/{code}": "anyone",
    "POST /signup/{code}": "anyone",
    "GET /staff/people": "staff bearer cookie",
    "POST /api/staff/roster/preview": "staff bearer cookie",
    "POST /api/staff/roster": "staff bearer cookie",
    "POST /api/staff/roster/undo": "staff bearer cookie",
    "POST /api/staff/people/team": "staff bearer cookie",
    "POST /api/staff/people/add": "staff bearer cookie",
    "POST /api/staff/people/link": "staff bearer cookie",
    "POST /api/staff/people/forget": "staff bearer cookie",
    "POST /api/staff/staff": "staff bearer cookie",
    "POST /api/staff/signup": "staff bearer cookie",
    "POST /api/staff/entries/{name:path}": "staff bearer cookie",
    "POST /api/staff/uploads/{id}": "staff bearer cookie",
    "POST /api/staff/league": "staff bearer cookie",
    "GET /api/staff/final": "staff bearer cookie",
    "GET /api/staff/settings": "staff bearer cookie",
    "POST /api/staff/settings": "staff bearer cookie",
    "GET /api/staff/actions": "staff bearer cookie",
    "GET /staff/live/": "staff bearer cookie",
    "GET /staff/live/bots/{name:path}": "staff bearer cookie",
    "GET /staff/live/hands/{id}": "staff bearer cookie",
    "GET /api/staff/marks": "staff bearer cookie",
    "GET /staff/marks.csv": "staff bearer cookie",
    "GET /staff": "staff bearer cookie",
    "GET /staff/bots/{name:path}": "staff bearer cookie",
    "GET /staff/contest": "staff bearer cookie",
    "GET /staff/reveal": "staff bearer cookie",
    "GET /staff/history": "staff bearer cookie",
    "GET /staff/audit": "staff bearer cookie",
    "POST /api/staff/audit": "staff bearer cookie",
    "GET /api/submissions/{id}": "owner bearer cookie",
    "GET /staff/uploads/{id}": "staff bearer cookie",
}
INVITED = ["ann", "bob", "staff"]
ROLES = ["nobody", "stranger", "revoked", "revoked staff", *INVITED]
REFUSED = {
    "anyone": {},
    "invited": {},
    "entrant": {"staff": 403},
    "private": {"bob": 404, "staff": 403},
    "player": {"bob": 404, "staff": 404},
    "owner": {"bob": 404},
    "sender": {"bob": 404, "staff": 403},
    "staff": {"ann": 403, "bob": 403},
}
ELSEWHERE = [
    {"Origin": "https://elsewhere.example"},
    {"Origin": "null", "Sec-Fetch-Site": "cross-site"},
    {"Origin": "null", "Sec-Fetch-Site": "same-site"},
]


class Visitors:
    """Somebody in each role, with a token and a session."""

    def __init__(self, site, tokens, private):
        self.site, self.tokens, self.private, self.cookies = site, tokens, private, {}
        for role in ROLES[2:]:
            self.sign_in(role)
        self.cookies["stranger"] = self.cookies["ann"].partition("=")[0] + "=wrong"

    def sign_in(self, role):
        reply = self.site.get(f"/join/{self.tokens[role]}")
        self.cookies[role] = reply.headers["set-cookie"].partition(";")[0]
        self.site.cookies.clear()

    def key(self, role):
        return sha256(f"form {hashed(self.tokens.get(role, 'wrong'))}".encode()).hexdigest()[:32]

    def ask(self, route, role, proof, headers=None, key=None):
        method, path = route.split()
        token, headers, query = self.tokens.get(role, "wrong"), dict(headers or {}), {}
        path = path.replace("{token}", token if proof == "link" else "wrong")
        path = path.replace("/hands/{id}", "/hands/0.0.0").replace("{code}", self.tokens["code"])
        path = path.replace("{page}", "tutorial").replace("{language}", "python")
        path = path.replace("{hand}", self.tokens["hand"])
        path = path.replace("/games/{id}", f"/games/{self.tokens['game']}")
        path = path.replace("/bots/{name:path}", "/bots/keeper")
        path = re.sub("{.*?}", "1", re.sub("{name.*?}", "ann", path))
        if role != "nobody" and proof == "bearer":
            headers |= bearer(token)
        if role != "nobody" and proof == "cookie":
            headers["Cookie"] = self.cookies[role]
            query = {"key": self.key(role) if key is None else key} if method != "GET" else {}
        status = self.site.request(method, path, headers=headers, params=query).status_code
        self.site.cookies.clear()
        ended = (route, status) in (("POST /sign-out", 303), ("GET /join/{token}", 401))
        if ended and proof == "cookie" and role in INVITED:
            self.sign_in(role)
        return status

    def stored(self):
        with closing(sqlite3.connect(self.private.file)) as database:
            return list(database.iterdump())


@pytest.fixture(scope="module")
def visitors(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("access"))
    tokens = open_league(referee, "ann", "bob", "revoked")
    tokens |= invite(referee, "--staff", "staff", "revoked staff")
    tokens["code"] = referee("invite", "r.db", "--open", "5").stdout.split()[1].partition(",")[0]
    with served(referee, "--submissions") as site:
        site.hand_in(tokens["ann"], "rejected, so that nothing need play", "a.txt")
        watched = site.tried(tokens["ann"], bot(each_move="view.playz"))["watch"][0]
        tokens["hand"] = watched["url"].rpartition("/")[2]
        tokens["game"] = site.begin_game(tokens["ann"]).json()["id"]
        visitors = Visitors(site, tokens, private_of(referee))
        referee("invite", "r.db", "--revoke", "revoked", "revoked staff")
        yield visitors


def test_every_route_says_here_whom_it_is_for():
    assert sorted(f"{one.method} {one.path}" for one in ENDPOINTS) == sorted(ROUTES)


def test_a_change_cannot_be_declared_with_the_cookie_alone():
    with pytest.raises(ValueError, match="another site could send this"):
        access.Endpoints().add("POST", "/x", access.ENTRANT_BY_COOKIE)


def test_each_route_admits_only_those_whom_it_is_for(visitors):
    wrong = []
    for route, rule in ROUTES.items():
        audience, *proofs = rule.split()
        for proof in dict.fromkeys(["bearer", "cookie", *proofs]):
            for role in ROLES:
                known = proof in proofs and role in INVITED
                refusal = REFUSED[audience].get(role) if known or audience == "anyone" else 401
                if route == "POST /api/staff/roster/undo":
                    refusal = refusal or 409  # since there is no import
                status = visitors.ask(route, role, proof)
                # No request has a body, so one that is let in may still get 400.
                if status not in ([refusal] if refusal else [200, 202, 303, 400]):
                    wrong.append((route, role, proof, status))
    assert not wrong, str(wrong)


def test_a_cookie_from_the_sites_earlier_path_hides_no_session(visitors):
    site, link = visitors.site, f"/join/{visitors.tokens['ann']}"
    cookie = site.get(link, headers={"X-Forwarded-Prefix": "/moved"}).headers["set-cookie"]
    site.cookies.clear()
    both = f"{cookie.partition(';')[0]}; {visitors.cookies['stranger']}"
    assert site.get("/me", headers={"Cookie": both}).status_code == 200


def test_no_change_is_made_for_a_browser_that_another_site_sent(visitors):
    before, statuses = visitors.stored(), {}
    for route, rule in ROUTES.items():
        if not route.startswith("GET") and "cookie" in rule:
            role = "staff" if rule.startswith("staff") else "ann"
            statuses[route] = {visitors.ask(route, role, "cookie", one) for one in ELSEWHERE}
            for key in ("", visitors.key("bob")):  # from a browser that names no origin
                statuses[route].add(visitors.ask(route, role, "cookie", key=key))
    assert "POST /me" in statuses
    assert statuses == {route: {403} for route in statuses}
    assert visitors.stored() == before
