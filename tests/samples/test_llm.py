"""The sample that asks a language model, against a mock of the endpoint on loopback."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from referee.bot import play_series
from referee.bots import samples
from referee.game.presets import PRESETS
from referee.site.trials.opponents import python_samples
from sample_bots.llm import bot as llm

KEY = "sk-Zq7/Xw93kLm0Pv5Rt8Yb"
SHORT = "series = 1\n[rules]\nhands = 1\n[limits]\nmove_ms = 60000\n"
ECHO = json.dumps({"error": f"Wrong key {KEY} or {KEY[:12]}..."}).replace("/", "\\/")
DROP = None, {}, ""
NOW = {"Date": "Sun, 06 Nov 1994 08:49:30 GMT"}


def completion(content, finish_reason="stop", error=None, **more):
    usage = {"prompt_tokens": 321, "completion_tokens": 4}
    choice = {"message": {"content": content, **more}, "finish_reason": finish_reason}
    return 200, {}, json.dumps({"choices": [choice], "usage": usage, "error": error})


class Endpoint(BaseHTTPRequestHandler):
    """Gives the answers in `script`, and after those the last move offered."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.path, self.headers["Authorization"], body))
        last = completion(f"I play **{body['messages'][-1]['content'].split()[-1]}**.")
        status, headers, text = self.server.script.pop(0) if self.server.script else last
        if status is None:
            return
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.calls, server.script = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1/")
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\r\n")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def first_view(preset="classic", **options):
    views = []

    def keep(view):
        views.append(view)
        return view.legal[0]

    players = min(PRESETS[preset].players)
    play_series([keep] * players, preset, hands=1, move_ms=600_000, **options)
    views[0]._memory.hello["params"] = {"model": "tiny"}
    return views[0]


def test_it_plays_a_match_and_the_key_is_kept_nowhere(referee, server):
    server.script = [(429, {"Retry-After": "0"}, ECHO), (503, {"Retry-After": "0"}, "")]
    referee.write("t.toml", 'bots = ["sample:llm@model=org/tiny:1b", "sample:keeper"]\n' + SHORT)
    proxied = os.environ | {"http_proxy": server.url, "no_proxy": "", "NO_PROXY": ""}
    referee("run", "t.toml", "--strict", "--out", "a.db", "--jobs", 1, env=proxied)
    assert {(path, key, body["model"]) for path, key, body in server.calls} == {
        ("/v1/chat/completions", f"Bearer {KEY}", "org/tiny:1b")  # a proxy is sent the whole URL
    }
    name = next(one for one in referee.export("a.db")[0]["bots"] if one.startswith("llm"))
    log = referee("logs", "a.db", name).stdout
    assert log.count("321 tokens in, 4 tokens out") == len(server.calls) - 2
    assert log.count("answered 429") == log.count("answered 503") == 1
    stored = b"".join(path.read_bytes() for path in referee.folder.rglob("*") if path.is_file())
    for part in (KEY[:7], KEY[-8:]):
        assert part not in log
        assert part.encode() not in stored


@pytest.mark.slow
def test_with_no_endpoint_the_user_is_told_why(referee, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    for words, status in [(["check"], 1), (["duel", "sample:keeper"], 2)]:
        done = referee(*words, "sample:llm@model=tiny", status=status, env=os.environ)
        assert "Set OPENAI_BASE_URL to a chat" in " ".join((done.stdout + done.stderr).split())


def test_a_trial_cannot_be_against_it():
    assert "sample:keeper" in python_samples()
    assert "sample:llm" not in python_samples()


@pytest.mark.parametrize(
    ("name", "value"),
    [("OPENAI_BASE_URL", text) for text in (" ", KEY, "http://", "file:///v1")]
    + [("OPENAI_API_KEY", f"{KEY}\n{KEY}")],
)
def test_a_bad_setting_is_named_and_not_repeated(server, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(llm.Failed, match=name) as caught:
        llm.endpoint()
    assert KEY[-8:] not in str(caught.value)


@pytest.mark.parametrize(
    ("status", "headers", "text", "reason"),
    [
        (401, {}, ECHO, "answered 401.*Wrong key"),
        (302, {"Location": "/elsewhere"}, "", "answered 302"),
        (429, {}, '{"error": {"code": "insufficient_quota"}}', "insufficient_quota"),
        (429, {"Retry-After": "86400"}, "", "raise --move-ms"),
        (200, {}, ECHO, "no chat completion"),
    ],
)
def test_what_waiting_cannot_mend_is_asked_once(server, status, headers, text, reason):
    server.script = [(status, headers, text)]
    with pytest.raises(llm.Failed, match=reason) as caught:
        llm.choose(first_view())
    assert len(server.calls) == 1
    assert KEY[:7] not in str(caught.value)
    assert KEY[-8:] not in str(caught.value)


def test_it_waits_as_asked_or_ever_longer_and_then_gives_up(server, monkeypatch):
    view, waits = first_view(), []
    monkeypatch.setattr(llm.time, "sleep", waits.append)
    server.script = [(429, {"Retry-After": "7"}, ""), (503, {}, ""), *[(429, {}, "")] * 4]
    with pytest.raises(llm.Failed, match="answered 429"):
        llm.choose(view)
    for wait, least in zip(waits, [7, 2, 4, 8, 16], strict=True):
        assert least <= wait <= least * 1.25


@pytest.mark.parametrize(
    ("answer", "least"),
    [
        *[((status, {}, ""), 1) for status in (408, 409, 501, 529)],
        (DROP, 1),
        ((200, {"Content-Length": "99"}, "{"), 1),
        ((200, {}, '{"error": {"code": 502}}'), 1),
        ((429, {"Retry-After": "Sun, 06 Nov 1994 08:49:37 GMT"} | NOW, ""), 7),
        ((429, {"Retry-After": "Sunday, 06-Nov-94 08:49:37 GMT"} | NOW, ""), 7),
        ((429, {"Retry-After": "Sun Nov  6 08:49:37 1994"} | NOW, ""), 7),
        ((429, {"Retry-After": NOW["Date"]}, ""), 0),
        ((429, {"retry-after-ms": "250", "Retry-After": "1"}, ""), 0.25),
        ((429, {"Retry-After": "soon"}, ""), 1),
    ],
)
def test_what_waiting_may_mend_is_asked_again(server, monkeypatch, answer, least):
    view, waits, server.script = first_view(), [], [answer]
    monkeypatch.setattr(llm.time, "sleep", waits.append)
    assert llm.choose(view) == view.legal[-1]
    (wait,) = waits
    assert least <= wait <= least * 1.25


@pytest.mark.parametrize(
    ("reply", "more", "reason"),
    [
        (None, {}, "names no legal move"),
        (f"No idea, {KEY}", {}, r"names no legal move: 'No idea, \[key\]'"),
        ("I could play MOVE, but", {"finish_reason": "length"}, "cut off"),
        ("MOVE", {"finish_reason": "content_filter"}, "cut off"),
        ("MOVE", {"refusal": "I do not gamble."}, "refused"),
        ("MOVE", {"error": {"message": "Overloaded"}}, "sent an error"),
        ("<think>Perhaps MOVE", {}, "names no legal move"),
        ("<think>Perhaps MOVE</think> No.", {}, "names no legal move"),
    ],
)
def test_no_move_is_played_out_of_an_unusable_reply(server, reply, more, reason):
    view = first_view()
    server.script = [completion(reply and reply.replace("MOVE", view.legal[0]), **more)]
    with pytest.raises(llm.Failed, match=reason):
        llm.choose(view)


@pytest.mark.slow
def test_a_duel_in_which_every_call_fails_counts_a_fault_in_every_hand(referee, server):
    server.script = [completion("")] * 100
    words = ["sample:llm@model=tiny", "sample:keeper", "--move-ms=60000", "--max-hands=20"]
    referee("duel", *words, "--out=a.db", env=os.environ)
    assert {len(hand["faults"]) for hand in referee.export("a.db")} == {1}
    assert "names no legal move" in referee("table", "a.db", "--view=faults").stdout


def test_there_is_no_default_model(referee, server):
    done = referee("duel", "sample:llm", "sample:keeper", status=2, env=os.environ)
    assert "sample:llm@model=NAME" in done.stderr
    view = first_view()
    view._memory.hello["params"] = dict(samples.sample("llm").params)  # as a copy of it would have
    with pytest.raises(llm.Failed, match="Set the parameter model"):
        llm.choose(view)
    assert server.calls == []


def test_it_plays_the_move_named(server):
    view = first_view()
    parts = [{"type": "text", "text": view.legal[0]}, {"type": "thinking", "text": view.legal[-1]}]
    server.script = [completion(parts)]
    assert [llm.choose(view), llm.choose(view)] == [view.legal[0], view.legal[-1]]
    assert view.describe() in server.calls[0][2]["messages"][1]["content"]


def test_a_reply_that_repeats_the_choices_is_logged(server, capsys):
    view = first_view()
    server.script = [completion(", ".join(view.legal))]
    assert llm.choose(view) == view.legal[-1]
    assert "names several moves" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("reply", "moves"),
    [
        ("`8c:h`", "8C:H"),
        ("Not AS, so I Draw.", "AS draw"),
        ("5D!", "5D!"),
        ("Answer:5D", "5D"),
        ("10H! It is as good as any.", "TH"),
        ("as", "AS"),
        ("8C, or withdraw", ""),
    ],
)
def test_reading_a_reply(reply, moves):
    assert llm.moves_in(reply, ["AS", "5D!", "5D", "8C:H", "TH", "draw"]) == moves.split()


@pytest.mark.parametrize(
    ("preset", "options", "true", "false"),
    [
        ("classic", {}, "rank 8 are wild", "last card"),
        ("classic", {"wild": "7"}, "7 costs 50, 8 costs 8", "rank 8 are wild"),
        ("eight-card", {}, "only when you cannot play", "lowest total"),
        ("last-card", {}, "Drawing ends your turn", "owe two"),
        ("mau-mau", {}, "pass on two cards more", "2 costs"),
        ("countdown", {}, "penalty is its count", "rank 8 are wild"),
        ("uno", {}, "owe four cards", "pass on two"),
    ],
)
def test_the_rules_told_are_those_in_force(preset, options, true, false):
    words = llm.rules_in_words(first_view(preset, **options))
    assert true in words
    assert false not in words
