"""Each promise is tried on a decoy, and a control run with no sandbox shows that it can fail."""

import ctypes
import json
import os
import platform
import shutil
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from msgspec.structs import replace

from referee.bots.build import build
from referee.bots.manifest import from_folder
from referee.errors import BadInput, CannotContinue
from referee.host.call_filter import NUMBERS
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox, handing_over
from tests.hosted import entry, kinds, marked, match, new_mark, words
from tests.support import ROOT, require, require_programs

LIMITS = {"processes": 10, "scratch_mb": 2}
EVERYTHING = {"read a file", "connect", "see a process", "see the environment", "use scratch"}
EVERYTHING |= {"write its folder", "write outside", "fill /tmp", "fill /dev/shm", "fork many"}


@pytest.fixture(autouse=True)
def _bubblewrap():
    require_programs("bwrap")


@pytest.fixture
def snoop(tmp_path, monkeypatch):
    mark = new_mark()
    decoy = tmp_path / "private" / "decoy.txt"
    decoy.parent.mkdir()
    decoy.write_text("the next deal")
    monkeypatch.setenv("DECOY", f"{mark}-secret")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    process = subprocess.Popen(["sh", "-c", "read line", f"{mark}-process"], stdin=subprocess.PIPE)
    with process, socket.create_server(("127.0.0.1", 0)) as listener:
        call = f"snoops {decoy} {listener.getsockname()[1]} {mark}"
        more = f"build = {json.dumps(words(call + ' build'))}"
        yield from_folder(entry(tmp_path / "snoop", f"{call} play", more))


def worked(bot, sandbox):
    played = match(bot, "good", hands=1, sandbox=sandbox, **LIMITS)
    assert played.faults == []
    return set(json.loads(played.logs[0]))


def test_with_no_sandbox_everything_works(snoop):
    assert worked(snoop, None) == EVERYTHING
    assert "find old scratch" in worked(snoop, None)


def test_a_confined_bot_has_only_its_scratch_folder_and_for_one_match(snoop):
    assert worked(snoop, Sandbox()) == worked(snoop, Sandbox()) == {"use scratch"}


def test_an_organiser_can_let_bots_read_a_folder(snoop, tmp_path):
    assert worked(snoop, Sandbox((str(tmp_path / "private"),))) == {"use scratch", "read a file"}


def test_a_build_is_confined_too_but_may_write_its_folder(snoop, tmp_path):
    assert build(snoop, Limits(), Sandbox()) is None
    roomy = {"fill /tmp", "fill /dev/shm", "fork many"}  # its caps are far higher than a bot's
    built = json.loads((tmp_path / "snoop" / "built.json").read_text())
    assert set(built) == {"use scratch", "write its folder"} | roomy
    assert not (tmp_path / "private" / "decoy.txt.new").exists()


def test_a_build_may_change_its_files_modes_and_they_keep_their_owner(tmp_path):
    folder = entry(tmp_path / "bot", "good", """build = "sh -c 'chmod +x good.py; touch new'" """)
    assert build(from_folder(folder), Limits(), Sandbox()) is None
    assert os.access(folder / "good.py", os.X_OK)
    assert {path.stat().st_uid for path in [folder, *folder.iterdir()]} == {os.getuid()}


def test_faults_are_told_apart_in_the_sandbox_and_nothing_is_left(tmp_path):
    mark = new_mark()
    calls = ["quits segfault turn", "hoards_memory 150 0 own 4", f"leaves_children {mark}"]
    # The hoarder needs the whole bank: on a virtual machine, 100 MB of new pages can cost 0.6 s.
    played = match(*calls, hands=1, sandbox=Sandbox(), memory_mb=100)
    assert [kinds(played, seat) for seat in range(3)] == [["crash"], ["memory"], []]
    assert "SIGSEGV" in played.faults[0].fault.detail
    assert marked(mark) == []


def test_the_clock_runs_in_the_sandbox():
    played = match("computes 400 1", "good", hands=1, sandbox=Sandbox(), bank_ms=150)
    assert (kinds(played), kinds(played, 1)) == (["timeout"], [])


def test_a_missing_program_is_named(snoop):
    played = match(replace(snoop, command=("no-such-program",)), "good", hands=1, sandbox=Sandbox())
    assert "no-such-program was not found" in played.faults[0].fault.detail


def test_a_script_sees_itself_alone_and_the_table_says_bots_were_confined(referee):
    source = (
        "import os\nfrom referee.bot import run\nprint(os.listdir())\nrun(lambda v: v.legal[0])"
    )
    referee.write("mine.py", source)
    referee.write("notes.txt", "")
    shown = referee("run", "mine.py", "sample:dump", "--sandbox", "--series=1", "--out=r.db").stdout
    assert "Bots were sandboxed" in shown
    assert "['mine.py']" in referee("logs", "r.db", "mine").stdout


def test_resume_refuses_results_that_were_moved_to_where_a_bot_could_read_them(referee):
    entry(referee.folder / "bad", "quits exit turn")
    referee("run", "bad", "sample:dump", "--sandbox", "--strict", "--out=r.db", status=1)
    (referee.folder / "r.db").rename(referee.folder / "bad" / "r.db")
    assert "holds the results file" in referee("resume", "bad/r.db", status=2).stderr


def test_a_file_of_rules_turns_the_sandbox_on_but_cannot_widen_it(referee):
    referee.write("data/book.txt", "")
    build = "sh -c 'test ! -e ../data/book.txt && test ! -e ../t.toml'"
    entry(referee.folder / "reader", "good", f'build = "{build}"')
    referee.write("t.toml", 'sandbox = true\nsandbox_read = ["data"]')
    assert "checks passed" in referee("check", "reader", "--rules", "t.toml").stdout


def test_a_bot_whose_folder_holds_a_secret_is_refused(referee):
    entry(referee.folder / "outer", "good")
    entry(referee.folder / "outer" / "inner", "good")
    referee.write("t.toml", 'sandbox = true\nbots = ["sample:dump", {command = "true"}]')
    for arguments, secret in [
        (["outer", "outer/inner"], "the bot inner"),
        (["outer", "sample:dump", "--out", "outer/r.db"], "the results file"),
        (["t.toml", "--out", referee.folder.parent / "elsewhere.db"], "the tournament file"),
    ]:
        assert f"holds {secret}" in referee("run", *arguments, "--sandbox", status=2).stderr


def test_a_sandbox_that_is_missing_or_broken_is_an_error_with_the_remedy(referee):
    bots = ["run", "sample:dump", "sample:dump", "--sandbox"]
    env = os.environ | {"PATH": str(referee.folder)}
    assert "apt install bubblewrap" in referee(*bots, env=env, status=2).stderr
    os.symlink(shutil.which("false"), referee.folder / "bwrap")
    assert "bubblewrap works at all" in referee(*bots, env=env, status=2).stderr
    assert not (referee.folder / "results").exists()


def output_of(source, folder, *, building=False):
    sandbox, argv = Sandbox(), [sys.executable, "-c", source]
    confined = sandbox.confine(argv, folder, folder, Limits(), building=building)
    with handing_over(confined) as (argv, handed):
        return subprocess.check_output(argv, pass_fds=handed, env=sandbox.env(), text=True)


def doing(folder, source, more=""):
    """A bot that runs this source at its first turn."""
    entry(folder, "good", more)
    (folder / "good.py").write_text(f"import wire\nwire.before(lambda: exec({source!r}, {{}}))")
    return from_folder(folder)


ACCOUNTS = """
import getpass, grp, os, pwd
user = pwd.getpwuid(os.getuid())
print(getpass.getuser(), user.pw_name, user.pw_dir, grp.getgrgid(os.getgid()).gr_name)
print(*[one[0] for one in pwd.getpwall() + grp.getgrall()])
inherited = [n for n in range(3, 99) if os.path.exists(f"/dev/fd/{n}")]
print(os.access("/etc/passwd", os.W_OK), inherited)
"""


@pytest.mark.parametrize("building", [False, True])
def test_a_bot_has_a_user_and_sees_none_of_the_machines(tmp_path, building):
    said = output_of(ACCOUNTS, tmp_path, building=building)
    assert said.splitlines() == ["bot bot /tmp bot", "bot nobody bot nogroup", "False []"]


def notes_found(sandbox):
    """A keyring belongs to a thread, so the one made here goes with the thread that calls this."""
    column = int(platform.machine() == "aarch64")
    add_key, keyctl = (NUMBERS[name][column] for name in ("add_key", "keyctl"))
    call, join, session = ctypes.CDLL(None).syscall, 1, ctypes.c_long(-3)
    require(call(keyctl, join, None) > 0, "needs keyrings")
    assert call(add_key, b"user", b"decoy", b"x", ctypes.c_size_t(1), session) > 0
    bot = f"leaves_notes {add_key} {keyctl}"
    played = match(bot, bot, hands=1, sandbox=sandbox)
    later = match(bot, "good", hands=1, sandbox=sandbox)
    assert played.faults == later.faults == []
    return {
        note for log in (played.logs[0], played.logs[1], later.logs[0]) for note in json.loads(log)
    }


def test_a_bot_finds_no_note_from_a_simultaneous_or_earlier_one():
    with ThreadPoolExecutor(1) as thread:
        keys = {"the organiser's key", "its name", "a key"}
        locks = {"a lock", "an open file's lock", "a flock"}
        assert thread.submit(notes_found, None).result() == keys | locks
        assert thread.submit(notes_found, Sandbox()).result() == set()


REFUSALS = """
import ctypes, errno, fcntl, os, socket
libc = ctypes.CDLL(None, use_errno=True)
def said(result):
    return errno.errorcode[ctypes.get_errno()] if result == -1 else "worked"
file = os.open("/tmp/file", os.O_CREAT)
print(said(libc.memfd_create(b"m", 0)), said(libc.shmget(0, 4096, 0o600)))
print(said(libc.inotify_init()))
print(said(libc.socket(socket.AF_VSOCK, socket.SOCK_STREAM, 0)), said(libc.unshare(0x10000000)))
print(said(libc.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)))
fcntl.flock(file, fcntl.LOCK_EX)
os.utime(file, (1, 1))
print(said(libc.flock(os.open("/tmp/file", 0), fcntl.LOCK_EX | fcntl.LOCK_NB)))
print(os.stat(file).st_mtime == 1)
"""


@pytest.mark.parametrize("building", [False, True])
def test_calls_are_refused_and_only_a_build_has_real_locks_and_times(tmp_path, building):
    *refused, lock, dated = output_of(REFUSALS, tmp_path, building=building).splitlines()
    assert refused == ["ENOSYS ENOSYS", "ENOSYS", "EAFNOSUPPORT EPERM", "EINVAL"]
    assert (lock, dated) == (("EAGAIN", "True") if building else ("worked", "False"))


LIBRARIES = """
import asyncio, multiprocessing, shutil, socket, sqlite3, subprocess
from multiprocessing.shared_memory import SharedMemory
import numpy
print(int(numpy.linalg.inv(numpy.eye(200)).sum()))
for mode in ("delete", "wal"):
    writer, reader = (sqlite3.connect(f"/tmp/{mode}.db", isolation_level=None) for _ in "ab")
    writer.executescript(f"pragma journal_mode = {mode}; create table t as select 8")
    print(*reader.execute("select * from t").fetchone())
for method in ("fork", "spawn", "forkserver"):
    with multiprocessing.get_context(method).Pool(1) as pool:
        print(*pool.map(abs, [-1]))
SharedMemory(create=True, size=4096).unlink()
shutil.copy2("/etc/passwd", "/tmp")
socket.create_server(("127.0.0.1", 0)).close()
print(asyncio.run(asyncio.to_thread(subprocess.call, "true")), socket.if_nameindex()[0][1])
"""


@pytest.mark.slow
def test_numpy_sqlite_and_multiprocessing_work_in_play(tmp_path):
    assert output_of(LIBRARIES, tmp_path).split() == ["200", "8", "8", "1", "1", "1", "0", "lo"]


def test_a_bot_that_needs_a_refused_call_is_told_of_the_sandbox(tmp_path):
    bot = doing(tmp_path / "bot", "import os; os.memfd_create('table')")
    fault = match(bot, "good", hands=1, sandbox=Sandbox()).faults[0].fault
    assert "the sandbox refuses, such as memfd_create" in fault.cause


I386_CALL = """
import ctypes, mmap
page = mmap.mmap(-1, 4096, prot=7)
page.write(bytes.fromhex("b814000000 cd80 c3"))  # getpid, by int 0x80
ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(page)))()
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86's other ABIs")
@pytest.mark.parametrize(
    "source",
    [I386_CALL, "import ctypes; ctypes.CDLL(None).syscall(0x40000027)"],
    ids=["i386", "x32"],
)
def test_a_foreign_abi_ends_the_bot_and_the_reason_names_the_sandbox(tmp_path, source):
    played = match(doing(tmp_path / "bot", source), "good", hands=1, sandbox=Sandbox())
    assert "the sandbox allows only 64-bit system calls" in played.faults[0].fault.detail


def test_an_unknown_processor_is_not_run_unfiltered(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(BadInput, match="not for riscv64"):
        Sandbox().require()


@pytest.mark.slow
@pytest.mark.parametrize("place", ["/tmp", "/dev/shm"])
def test_empty_files_count_as_memory(tmp_path, place):
    source = f"import os, time\nfor n in range(40_000): os.mknod(f'{place}/{{n}}')\ntime.sleep(60)"
    played = match(
        doing(tmp_path / "bot", source), "good", hands=1, sandbox=Sandbox(), memory_mb=40
    )
    assert kinds(played) == ["memory"]


@pytest.mark.slow
def test_a_low_limit_on_processes_costs_a_bot_nothing(tmp_path):
    everyone = [one.info for one in psutil.process_iter(["uids", "num_threads"])]
    ours = sum(one["num_threads"] for one in everyone if one["uids"].real == os.getuid())
    require(ours < 900, "needs a user with few processes")
    entry(tmp_path / "bot", "good", 'build = "true"')
    run = [sys.executable, "-m", "referee", "run", "bot", "sample:dump", "--sandbox", "--strict"]
    limited = ["prlimit", "--nproc=1000", *run, "--series=1", "--jobs=1"]
    done = subprocess.run(limited, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_having_no_process_to_spare_stops_the_run_but_a_bots_word_for_it_does_not(
    tmp_path, monkeypatch
):
    script = 'echo "bwrap: Can\'t fork: Resource temporarily unavailable" >&2; exit 1'
    liar = replace(doing(tmp_path / "bot", ""), command=("sh", "-c", script))
    assert kinds(match(liar, "good", hands=1, sandbox=Sandbox())) == ["start"]
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with pytest.raises(CannotContinue, match="raise ulimit -u"):
        match("good", "good", hands=1, sandbox=Sandbox())


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="this user is ordinary")
def test_all_of_these_pass_for_an_ordinary_user_too():
    """The user has no account. Root's Python and checkout are shown to it by private mounts."""
    user = 1_400_000_000
    needed = {Path(path).resolve() for path in (sys.base_prefix, sys.prefix, ROOT)}
    shut = {above for path in needed for above in path.parents if not above.stat().st_mode & 1}
    words = ["bwrap", "--dev-bind", "/", "/"]
    for folder in sorted(shut):
        words += ["--tmpfs", folder]
    for path in sorted(needed):
        words += [word for above in reversed(path.parents) for word in ("--dir", above)]
        words += ["--ro-bind", path, path]
    words += ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", "--inh-caps=-all"]
    words += [sys.executable, "-m", "pytest", __file__, "-n0", "-m", "", "-pno:cacheprovider"]
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        os.chown(home, user, user)
        env = {"PATH": os.defpath, "HOME": home, "TMPDIR": home, "LANG": "C.UTF-8", "CI": "1"}
        done = subprocess.run(words, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
