"""The public pages."""

import html
import re
import shutil
from urllib.parse import urljoin

import pytest

from referee.schedule.designs import Duel
from tests import held, leaky_league
from tests.served import served
from tests.stored_runs import store
from tests.support import ROOT, wait_until

TWO = {"ann": 0, "bob": 1}
ODD = ["a/b#c?d", "..", "<img src=x onerror=alert(1)>", "Ann", "ann", "李雷 %41"]


def crawl(site):
    """Every page that links lead to."""
    pages, waiting = {}, [site.url, f"{site.url}api/table"]
    while waiting:
        if (url := waiting.pop()) not in pages:
            reply = site.get(url)
            assert reply.status_code == 200, url
            assert reply.headers["content-security-policy"].startswith("default-src 'none'")
            pages[url] = reply.text
            links = re.findall(r'<a [^>]*href="([^"#]+)', reply.text)
            waiting += [urljoin(url, html.unescape(link)) for link in links]
    return pages


@pytest.mark.slow
def test_nothing_private_is_on_any_page_and_nothing_is_written(referee):
    leaky_league.play(referee)
    before = sorted(referee.folder.rglob("*")), (referee.folder / "r.db").read_bytes()
    with served(referee) as site:
        pages, table = crawl(site), site.table()
        assert site.descendants() == []
        assert site.post("/api/submissions").status_code == 403
    everything = "".join(pages.values())
    assert sum("/hands/" in url for url in pages) == len(referee.export("r.db"))
    assert leaky_league.marks_in(everything) == set()
    assert not re.search(f"{referee.folder.name}|PROGRAM|STRAY|r\\.db", everything)
    private = referee.json("table", "r.db")
    assert set(private) - set(table) == {"results"}
    assert {key for key in table if table[key] != private[key]} == {"excluded", "skipped"}
    (referee.folder / "serve.log").unlink()
    assert (sorted(referee.folder.rglob("*")), (referee.folder / "r.db").read_bytes()) == before


def test_a_count_of_faults_leads_to_their_hands_and_no_page_prints_a_flag(referee):
    store(referee.folder / "r.db", TWO, series=1, crashes={"ann": 0.1})
    with served(referee) as site:
        front, ann, bob = (site.get(path).text for path in ("/", "/bots/ann", "/bots/bob"))
        hand, move = re.search(r'href="../hands/([\d.]+)#hand-\1-move-(\d+)">Watch', ann).groups()
        watched = site.get(f"/hands/{hand}").text
    first = referee.json("table", "r.db", "--view=faults")["faults"][0]
    assert (hand, int(move)) == (first["hand"], first["move"] or 1)
    assert 'href="bots/ann#faults"' in front
    for part in ('class="on-felt" href="#faults"', '<section id="faults">'):
        assert (part in ann, part in bob) == (True, False)
    for page in (front, ann, watched):
        assert not re.findall(r"\s--[a-z]+", re.sub(r"(?s)<(script|style).*?</\1>", "", page))


def test_a_deal_is_shown_only_once_every_seating_has_played_it(referee):
    store(referee.folder / "r.db", TWO, series=2, series_per_match=1, matches=[0, 1, 2])
    with served(referee) as site:
        statuses = [site.get(f"/hands/{hand}").status_code for hand in ("1.0.0", "2.1.0", "3.1.0")]
        pages = crawl(site)
        assert "seed" not in site.table()
    assert statuses == [200, 403, 404]
    assert "seed-1" not in "".join(pages.values())
    assert not any("/hands/2." in url for url in pages)


def test_names_stay_text_and_each_has_its_page(referee):
    store(referee.folder / "r.db", dict.fromkeys(ODD, 0), series=1, matches=[])
    with served(referee) as site:
        pages = crawl(site)
        wrong = ["/bots/ANN", "/bots/<b>", "/hands/x", f"/hands/{'9' * 5000}.0.0", "/a/b/c"]
        assert [site.get(url).status_code for url in wrong] == [404] * len(wrong)
        assert site.get("/api/nothing").json() == {"error": "Not Found"}
    titles = [re.search("<title>(.*): ", page)[1] for url, page in pages.items() if "/bots/" in url]
    assert sorted(map(html.unescape, titles)) == sorted(ODD)
    assert not any("<img" in page for url, page in pages.items() if "/api/" not in url)


@pytest.mark.slow
def test_it_follows_a_run_that_another_process_plays(project, gate):
    with held.held_run(project, gate) as run, served(project) as site:
        first = site.get("/")
        assert "In play" in first.text
        assert site.get("/", headers={"If-None-Match": first.headers["etag"]}).status_code == 304
        (gate / "hold").unlink()
        wait_until(lambda: site.table()["complete"])
        assert site.get("/", headers={"If-None-Match": first.headers["etag"]}).status_code == 200
        (gate / "hold").touch()
        run.wait()
    assert sorted(path.name for path in project.folder.glob("r.db*")) == ["r.db"]


@pytest.mark.slow
def test_a_gauntlet_shows_its_table_but_no_hand_or_seed(referee):
    bots = "sample:keeper", "sample:dump", "--against=sample:random"
    referee("gauntlet", *bots, "--series=1", "--seed=SECRET", "--out=r.db")
    with served(referee) as site:
        pages = crawl(site)
        assert site.get("/hands/0.0.0").status_code == 403
        assert site.table()["standings"] == referee.json("table", "r.db")["standings"]
    assert "SECRET" not in "".join(pages.values())
    assert "gauntlet takes no uploads" in referee("serve", "r.db", "--submissions", status=2).stderr


@pytest.mark.parametrize("kind", ["format 1", "duel"])
@pytest.mark.slow
def test_other_files_are_served(referee, kind):
    path = referee.folder / "r.db"
    if kind == "duel":
        store(path, TWO, design=Duel(1.0, 40), crashes={"ann": 0.1})
    else:
        shutil.copy(ROOT / "tests/fixtures/format-1.db", path)
    before = path.read_bytes()
    with served(referee) as site:
        assert f"{site.url}hands/0.0.0" in crawl(site)
    assert path.read_bytes() == before


@pytest.mark.slow
def test_a_file_that_goes_away_leaves_the_last_table(referee):
    path = store(referee.folder / "r.db", TWO)
    with served(referee) as site:
        path.unlink()
        wait_until(lambda: "out of date" in site.log.read_text())
        reply = site.get("/hands/0.0.0")
        assert (reply.status_code, "r.db" in reply.text) == (503, False)
        assert site.table()["hands"] == 40
        store(path, TWO, series=1)
        wait_until(lambda: site.table()["hands"] == 20)
        taken = referee("serve", path, "--port", site.base_url.port, status=2).stderr
    assert "cannot listen" in taken


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--submissions"], "must be sandboxed"),
        (["--until", "2030-01-01 12:00"], "goes with --submissions"),
        (["--submissions", "--until", "friday"], "is not a time"),
        (["--submissions", "--until", "2030-01-01"], "start or its end"),
    ],
)
def test_refusals(referee, options, said):
    store(referee.folder / "r.db", TWO, matches=[])
    assert said in referee("serve", "r.db", *options, status=2).stderr
