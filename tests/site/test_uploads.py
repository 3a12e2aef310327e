"""What entrants may do, and what nobody may."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bots.packing import zipped
from tests.served import LEAGUE, bearer, bot, invite, open_league, served
from tests.support import Referee

pytestmark = pytest.mark.slow
MB = 1024 * 1024


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("a site é"))
    referee.write("entries/ann.py", bot())
    open_league(referee, "ann", settings=LEAGUE.replace('"sample:dump"', '"entries/*"'))
    with served(referee, "--submissions", "--upload-mb=1", "--uploads-an-hour=3") as site:
        yield referee, site


@pytest.fixture
def entrant(league, request):
    referee, site = league
    [token] = invite(referee, request.node.name[:60]).values()
    site.cookies.clear()
    return site, token


def test_an_upload_outranks_a_globbed_entry_and_a_rejected_one_changes_nothing(league):
    referee, site = league
    token, rival = invite(referee, "ANN", "rival").values()
    packed = zipped(
        {
            "x/bot.toml": 'name = "keeper"\ncommand = "{python} a.py"',
            "x/a.py": bot("print('ANN-LOG')"),
        }
    )
    assert site.hand_in(token, packed, "../../keeper.ZIP")["state"] == "accepted"
    site.wait_for("ann", 2)
    refused = site.hand_in(token, "open(__file__ + 'ANN-REASON')")
    assert refused["state"] == "rejected"
    assert "…/mybot.pyANN-REASON" in refused["reason"]
    assert (site.standing("ann")["version"], site.standing("keeper")["version"]) == (2, 1)
    assert not list(referee.folder.parent.rglob("keeper.ZIP"))

    own = site.get(f"/join/{token}", follow_redirects=True).text
    assert {"ANN-LOG", "ANN-REASON", "Version 2 plays on"} <= {
        *re.findall(r"ANN-[A-Z]+|Version 2 plays on", own)
    }
    assert "a site" not in own
    others = [f"/join/{rival}", "/", "/bots/ann", "/api/table", "/hands/2.0.0"]
    assert "ANN-" not in "".join(site.get(url, follow_redirects=True).text for url in others)

    assert "Nothing to play" in referee("update", "r.db").stderr
    assert "ANN" not in site.get("/bots/ann").text
    referee("verify", "r.db")


def test_only_the_latest_token_gets_in_and_it_is_kept_nowhere(league):
    referee, site = league
    [old], [token] = (invite(referee, "tok").values() for _ in range(2))
    joined = site.get(f"/join/{token}", headers={"X-Forwarded-Proto": "https"})
    assert (joined.status_code, joined.headers["location"]) == (303, "../me")
    assert joined.headers["referrer-policy"] == "no-referrer"
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= {*joined.headers["set-cookie"].split("; ")}
    assert site.get("/api/me", headers=bearer(token)).json() == {"name": "tok", "submissions": []}
    site.get(f"/join/{token}")
    assert site.get("/me").headers["cache-control"] == "no-store"
    by_cookie_alone = site.post("/api/submissions", files={"file": ("mybot.py", "")})
    assert by_cookie_alone.status_code == 403
    kept = [file.read_bytes() for file in referee.folder.rglob("*.[dl][bo]*") if file.is_file()]
    assert len(kept) >= 3
    assert not any(token.encode() in contents for contents in kept)
    referee("invite", "r.db", "TOK", "--revoke")
    assert site.get("/me").status_code == 401
    for wrong in (old, token, "x"):
        reply = site.send_in(wrong, bot())
        assert (reply.status_code, [*reply.json()]) == (401, ["error"])
        assert site.get(f"/join/{wrong}").status_code == 401


def test_a_form_from_elsewhere_is_refused(entrant):
    site, token = entrant
    page = site.get(f"/join/{token}", follow_redirects=True).text
    action, files = re.search(r'action="(.*?)"', page)[1], {"file": ("notes.txt", "")}
    assert site.post("/me", files=files).status_code == 403
    assert site.post("/me?key=é", files=files).status_code == 403
    elsewhere = {"Sec-Fetch-Site": "cross-site"}
    assert site.post(action, files=files, headers=elsewhere).status_code == 403
    assert (
        site.post(action, files=files, headers={"Origin": "http://other.test"}).status_code == 403
    )
    assert site.submissions(token) == []
    assert site.post(action, files=files).status_code == 303


def test_too_large_an_upload_is_refused_however_it_is_sent(entrant):
    site, token = entrant
    start = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.py"\r\n\r\n'
    headers = bearer(token) | {"Content-Type": "multipart/form-data; boundary=x"}
    replies = [site.send_in(token, b"#" * size) for size in (MB + 1, 20 * MB)]
    chunks = iter([start, *[b"#" * MB] * 3])
    replies.append(site.post("/api/submissions", headers=headers, content=chunks))
    assert [(one.status_code, "1 MB" in one.json()["error"]) for one in replies] == [
        (413, True)
    ] * 3
    for body in (b"", b"junk", start + b"cut off"):
        assert site.post("/api/submissions", headers=headers, content=body).status_code == 400
    assert site.submissions(token) == []
    assert site.hand_in(token, b"#" * MB, "a.txt")["reason"].startswith("hand in a source file")


def test_uploads_sent_together_do_not_pass_the_hourly_limit(entrant):
    site, token = entrant
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: site.send_in(token, "", "a.txt"), range(6)))
    assert sorted(reply.status_code for reply in replies) == [202] * 3 + [429] * 3
    assert 3500 < int(site.send_in(token, "").headers["retry-after"]) <= 3600


def test_a_second_site_cannot_take_uploads(league):
    said = league[0]("serve", "r.db", "--submissions", "--port=0", status=2).stderr
    assert "another site is taking its uploads" in said


def test_after_the_deadline_an_entrant_can_read_but_not_upload(referee):
    [token] = open_league(referee, "ann").values()
    with served(referee, "--submissions", "--until", "2020-01-01t12:00z") as site:
        reply, page = site.send_in(token, bot()), site.get(f"/join/{token}", follow_redirects=True)
    assert (reply.status_code, "deadline" in reply.json()["error"]) == (403, True)
    assert ("Uploads closed at" in page.text, 'type="file"' in page.text) == (True, False)


@pytest.mark.slow
def test_a_script_is_one_version_under_any_name(league):
    referee, site = league
    [token] = invite(referee, "renamer").values()
    for name in ("My Kite (1).py", "wren.py"):
        assert site.hand_in(token, bot("pass"), name)["state"] == "accepted"
        site.wait_for("renamer", 1)
    assert site.hand_in(token, bot("print()"), "random.py")["state"] == "accepted"
    site.wait_for("renamer", 2)
    assert site.standing("renamer")["version"] == 2
