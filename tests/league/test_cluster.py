import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec

import pytest

from referee.bots.languages import BUILT_IN, starter
from tests.hosted import entry
from tests.support import COMMAND, local_cluster, require, wait_until
from tests.wheels import needing, offer, wheel

# It notes each start, and waits while a file named `hold` exists.
SCRIPT = """
import os, time
from referee.bot import run

def choose(view):
    while os.path.exists({hold!r}):
        open({hold!r} + ".seen", "w").close()
        time.sleep(0.01)
    return view.random.choice(view.legal)

run(choose)
"""
# A scheduler and one worker in a process, which prints its address and ends with its stdin.
APART = """
import sys
from distributed import LocalCluster

{first}
with LocalCluster(
    n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1",
    dashboard_address="127.0.0.1:0", local_directory=".", silence_logs=50,
) as cluster:
    print(cluster.scheduler_address, flush=True)
    {then}
    sys.stdin.read()
"""
NO_REFEREE = "sys.modules['referee'] = None"


@contextmanager
def cluster_apart(folder, first="", then=""):
    require(find_spec("distributed"), "needs the extra named cluster")
    command = [sys.executable, "-c", APART.format(first=first, then=then)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path):
    require(find_spec("distributed"), "needs the extra named cluster")

    with local_cluster(tmp_path / "workers", workers=2) as local:
        yield local


@pytest.mark.slow
def test_a_cluster_gives_the_same_export_even_when_a_worker_is_killed(referee, cluster):
    hold, builds = referee.folder / "hold", referee.folder / "builds"
    referee.write("waits.py", SCRIPT.format(hold=str(hold)))
    entry(referee.folder / "built", "good", f"""build = "sh -c 'pwd >> {builds}'" """)
    bots = '["waits.py", "built", "sample:keeper"]'
    referee.write("t.toml", f"bots = {bots}\nseed = 1\nseries = 1\nlimits.move_ms = 600000")
    referee("run", "t.toml", "--out", "local.db")
    builds.unlink()
    hold.touch()
    command = [*COMMAND, "run", "t.toml", "--out=r.db", "--cluster", cluster.scheduler_address]
    with subprocess.Popen(command, cwd=referee.folder, stdout=subprocess.DEVNULL) as run:
        try:
            wait_until((referee.folder / "hold.seen").exists)
            for nanny in cluster.workers.values():
                nanny.process.process._process.kill()
        finally:
            hold.unlink()
    assert run.returncode == 0
    assert referee("export", "r.db").stdout == referee("export", "local.db").stdout
    here, *on_workers = builds.read_text().splitlines()
    assert here == str(referee.folder / "built")
    assert len(set(on_workers)) == len(on_workers) > 0
    assert all("/workers/" in folder for folder in on_workers)


@pytest.mark.slow
def test_workers_install_the_requirements_of_an_archive(referee, monkeypatch, request):
    wheel(offer(referee.folder, monkeypatch), "a", "1")
    cluster = request.getfixturevalue("cluster")  # only now, so that its workers find the wheel
    needing(referee.folder / "inner", "a==1", "import a")
    shutil.make_archive(referee.folder / "zoe", "zip", referee.folder, "inner")
    settings = "series = 1\nuploads = true\ninstall_requirements = true\nlimits.move_ms = 600000"
    referee.write("t.toml", f'bots = ["zoe.zip", "sample:keeper"]\n{settings}')
    env = os.environ | {"XDG_CACHE_HOME": str(referee.folder / "organiser")}
    referee("run", "t.toml", "--out=r.db", "--cluster", cluster.scheduler_address, env=env)
    hands = referee.export("r.db")
    assert hands
    assert not any(hand["faults"] for hand in hands)
    assert len(list(referee.folder.glob("cache/referee/requirements/*/a.py"))) == 1


@pytest.mark.slow
@pytest.mark.parametrize("then", ["", "cluster.scale(0)"], ids=["a worker", "no worker"])
def test_a_cluster_that_lacks_referee_is_a_clear_error(referee, then):
    with cluster_apart(referee.folder, NO_REFEREE, then) as (_, address):
        done = referee("run", "sample:dump", "sample:random", "--cluster", address, status=1)
    assert "Traceback" not in done.stderr
    assert "on the scheduler and on every worker" in " ".join(done.stderr.split())


@pytest.mark.slow
def test_a_scheduler_that_dies_is_a_clear_error_and_the_run_resumes(referee):
    hold = referee.folder / "hold"
    referee.write("waits.py", SCRIPT.format(hold=str(hold)))
    hold.touch()
    words = ["run", "waits.py", "sample:dump", "--series=1", "--move-ms=600000", "--out=r.db"]
    with cluster_apart(referee.folder) as (scheduler, address):
        command = [*COMMAND, *words, "--cluster", address]
        with subprocess.Popen(command, cwd=referee.folder, stderr=subprocess.PIPE) as run:
            try:
                wait_until((referee.folder / "hold.seen").exists)
                scheduler.kill()
            finally:
                hold.unlink()
            said = " ".join(run.stderr.read().decode().split())
    assert "Traceback" not in said, said
    assert f"lost the Dask scheduler at {address}" in said
    assert run.returncode == 1
    assert referee.json("resume", "r.db")["complete"]


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    require(find_spec("distributed"), "needs the extra named cluster")
    from referee.errors import BadInput
    from referee.league import cluster

    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(BadInput, match=f"no Dask scheduler answers at {address}"):
            cluster.Cluster(address, print, print)


def test_a_missing_extra_is_a_clear_error(referee):
    referee.write("distributed.py", "raise ImportError")  # `python -m` looks in this folder first
    arguments = ["sample:dump", "sample:dump", "--cluster", "tcp://127.0.0.1:1"]
    assert "extra named cluster" in referee("run", *arguments, status=2, env=os.environ).stderr
    assert not (referee.folder / "results").exists()


@pytest.mark.slow
def test_workers_build_a_lone_file_with_its_library(referee, cluster):
    require(shutil.which("cc"), "needs a C compiler")
    referee.write("my bot.c", starter(BUILT_IN["c"]))
    words = ["run", "my bot.c", "sample:keeper", "--series=1", "--move-ms=600000", "--strict"]
    referee(*words, "--out=r.db", "--cluster", cluster.scheduler_address)
    assert len(referee.export("r.db")) == 20
