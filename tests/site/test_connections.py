"""Nothing that is sent on one connection, or left unsent, harms another."""

import os
from contextlib import ExitStack, suppress

import psutil
import pytest

from tests.served import invite, open_league, served, status_on
from tests.support import Referee, require_programs, wait_until

pytestmark = pytest.mark.slow
H2C = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: "
WEBSOCKET = b"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
WEBSOCKET += b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
HTTP2 = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"


def get(headers=b"", path=b"/"):
    return b"GET %s HTTP/1.1\r\nHost: x\r\n%s\r\n\r\n" % (path, headers.strip() or b"A: b")


MALFORMED = {
    "settings that are not base 64": get(H2C + b"a"),
    "settings that are not ASCII": get(H2C + b"\xff"),
    "settings that are cut short": get(H2C + b"AAAA"),
    "a path that is not ASCII": get(path=b"/\xff"),
    "the same in HTTP/2": HTTP2 + b"\0\0\x09\1\5\0\0\0\1" + b"\x82\x86\x04\2/\xff\x01\1x",
    "junk in HTTP/2": HTTP2 + b"\xff" * 50,
    "a websocket": get(WEBSOCKET),
    "a websocket's protocol": get(WEBSOCKET + b"Sec-WebSocket-Protocol: \xff"),
    "a websocket's extension": get(WEBSOCKET + b"Sec-WebSocket-Extensions: \xff"),
    "a token": get(b"Authorization: Bearer \xff\r\nCookie: \xff=\xfe", b"/api/me"),
    "a chunk": b"POST /api/signup HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\nz\r\n",
    "TLS": b"\x16\3\1\2\0\1\0\1\xfc\3\3\r\n\r\n",
}


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    require_programs("prlimit")
    referee = Referee(tmp_path_factory.mktemp("league"))
    open_league(referee, "ann")
    with served(referee, "--submissions", under=["prlimit", "--nofile=600"]) as site:
        yield referee, site


def finish(connection, rest):
    connection.sendall(rest)
    return status_on(connection)


def test_a_malformed_request_ends_no_other_connection(league):
    referee, site = league
    [token] = invite(referee, "patient").values()
    whole, said = site.upload_bytes(token, "x"), site.log.read_text()
    for what, request in MALFORMED.items():
        upload = site.connect(whole[:-9])
        with site.connect(request) as connection, suppress(ConnectionError):
            connection.recv(1)
            assert site.get("/api/table").is_success, what
        assert finish(upload, whole[-9:]) == 202, what
    assert site.log.read_text() == said


@pytest.mark.parametrize("kind", ["headers", "a stranger's body", "a refused body", "uploads"])
def test_more_half_sent_requests_than_there_are_files_shut_nobody_out(league, kind):
    referee, site = league
    token, rival = invite(referee, f"before {kind}", f"sender of {kind}").values()
    whole = site.upload_bytes(token, "x")
    half = {
        "headers": b"GET / HTTP/1.1\r\nHo",
        "a stranger's body": b"POST /api/signup HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{",
        "a refused body": site.upload_bytes("wrong", "x")[:-9],
        "uploads": site.upload_bytes(rival, "x")[:-9],
    }[kind]
    with ExitStack() as stack:
        upload = stack.enter_context(site.connect(whole[:-9]))
        for _ in range(620):
            stack.enter_context(site.connect(half))
        assert status_on(site.connect(whole)) == 202
        assert psutil.Process(site.process.pid).num_fds() < 400
        assert finish(upload, whole[-9:]) == 202


def test_a_body_that_no_route_reads_leaves_no_connection_behind(league):
    _, site = league
    process, sent = psutil.Process(site.process.pid), site.connect()
    own = sent.getsockname()
    [fd] = wait_until(lambda: [one.fd for one in process.net_connections() if one.raddr == own])
    file = f"/proc/{process.pid}/fd/{fd}"
    socket = os.path.realpath(file)
    chunks = b"1\r\nx\r\n" * 50 + b"0\r\n\r\n"  # which are more than Hypercorn will queue
    assert finish(sent, get(b"Transfer-Encoding: chunked", b"/join/wrong") + chunks) == 401

    def is_closed():
        with suppress(FileNotFoundError):
            return not socket.endswith(os.readlink(file))
        return True

    wait_until(is_closed, 20)


def test_invite_prints_links_to_where_the_site_listens(league):
    referee, site = league
    for whom in (["bob"], ["--staff", "boss"], ["--open=3"]):
        assert f",{site.url}" in referee("invite", "r.db", *whom).stdout
    assert ",https://a.test/" in referee("invite", "r.db", "bob", "--url=https://a.test").stdout


def test_a_reader_who_reads_nothing_cannot_keep_the_site_from_stopping(referee):
    open_league(referee, "ann")
    with served(referee) as site, site.connect(get() * 500) as connection:
        connection.recv(1)
        for _ in range(200):  # by when the answers have filled the connection
            site.get("/api/table")
        site.process.terminate()
        assert site.process.wait(60) == 130
