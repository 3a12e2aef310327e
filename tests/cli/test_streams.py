"""Streams that are closed, full or unread, and a terminal that goes away."""

import os
import signal
import subprocess

import pytest

from tests.held import held_run
from tests.hosted import entry
from tests.support import COMMAND, Referee

RUN = "run bad sample:dump --series=1 --jobs=1 --out"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("streams"))
    entry(referee.folder / "bad", "quits exit turn")
    referee.write("one.toml", "rules.hands = 1")
    referee(*RUN.split(), "r.db", "--rules=one.toml")
    return referee


def shell(referee, line, **streams):
    words = ["sh", "-c", f'exec "$@" {line}', "sh", *COMMAND]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run(words, cwd=referee.folder, text=True, **pipes | streams)


@pytest.mark.parametrize(
    "how", ["2>&-", "unread", pytest.param("2>/dev/full", marks=pytest.mark.slow)]
)
@pytest.mark.slow
def test_a_notice_that_cannot_be_printed_ends_no_run(run, tmp_path, how):
    reader, writer = os.pipe()
    os.close(reader)
    line = f"{RUN} '{tmp_path}/r.db' --rules=one.toml {how.removeprefix('unread')}"
    done = shell(run, line, stderr=writer)
    os.close(writer)
    assert (done.returncode, "First fault" in done.stdout) == (0, False)
    assert run.json("table", tmp_path / "r.db")["complete"]


@pytest.mark.parametrize(
    "line",
    [
        "export r.db >&-",
        "play <&-",
        *(
            pytest.param(f"{words} <&- >&-", marks=pytest.mark.slow)
            for words in [
                *("logs r.db bad", "replay r.db 0.0.0", "replay r.db 0.0.0 --into sample:dump"),
                *("table r.db", "verify r.db", "report r.db", "resume r.db", "new fresh"),
                *("check sample:dump --rules classic", "rules", "play", "--help"),
                "duel sample:dump sample:keeper --series 1",
            ]
        ),
    ],
)
def test_a_closed_stream_is_as_good_as_the_null_device(run, line):
    done = shell(run, line)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr


@pytest.mark.parametrize("words", ["rules", "--help"])
def test_results_that_cannot_be_written_are_an_error_of_one_line(run, words):
    done = shell(run, f"{words} >/dev/full")
    assert (done.returncode, done.stderr) == (1, "referee: [Errno 28] No space left on device\n")


@pytest.mark.parametrize(
    ("inherited", "status"),
    [(signal.SIG_DFL, 130), pytest.param(signal.SIG_IGN, 0, marks=pytest.mark.slow)],
)
def test_a_hang_up_is_an_interrupt_except_under_nohup(project, gate, inherited, status):
    before = signal.signal(signal.SIGHUP, inherited)
    try:
        with held_run(project, gate) as process:
            process.send_signal(signal.SIGHUP)
            if status:
                process.wait()
    finally:
        signal.signal(signal.SIGHUP, before)
    assert (process.returncode, "referee resume r.db" in process.said) == (status, bool(status))
