import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support import COMMAND, ROOT, require_programs

# As on some network and shared folders, the file through which WAL shares memory cannot be mapped.
NO_SHARED_MEMORY = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#define REFUSING(name) \
  void *name(void *at, size_t size, int how, int flags, int fd, long offset) { \
    char link[64], path[4096] = ""; \
    sprintf(link, "/proc/self/fd/%d", fd); \
    if (fd >= 0 && readlink(link, path, 4095) > 0 && strstr(path, "-shm")) \
      return errno = ENODEV, (void *)-1; \
    void *(*real)(void *, size_t, int, int, int, long) = dlsym(RTLD_NEXT, #name); \
    return real(at, size, how, flags, fd, offset); \
  }
REFUSING(mmap)
REFUSING(mmap64)
"""


def test_a_league_is_played_on_a_disk_where_wal_cannot_work(referee, tmp_path_factory):
    require_programs("gcc", "bwrap")  # the second stands for Linux
    library = tmp_path_factory.mktemp("disk") / "disk.so"
    build = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(build, input=NO_SHARED_MEMORY, text=True, check=True)
    env = os.environ | {"LD_PRELOAD": str(library)}
    words = "sample:keeper", "sample:dump", "--series=1", "--jobs=1", "--out=r.db"
    assert referee.json("run", *words, env=env)["complete"]
    assert os.listdir(referee.folder) == ["r.db"]
    with closing(sqlite3.connect(referee.folder / "r.db")) as database:
        database.execute("PRAGMA journal_mode = WAL")
    assert "does not work on this disk" in referee("table", "r.db", env=env, status=2).stderr


@pytest.mark.slow
def test_luck_is_weighed_with_nowhere_to_keep_compiled_code(tmp_path):
    require_programs("bwrap")  # since no file mode stops root
    results = shutil.copy(ROOT / "tests/fixtures/format-1.db", tmp_path)
    read_only = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unsetenv", "NUMBA_CACHE_DIR"]
    words = "table", results, "--luck", "--jobs=1"
    done = subprocess.run([*read_only, *COMMAND, *words], capture_output=True, text=True)
    assert (done.returncode, "luck" in done.stdout) == (0, True), done.stderr
