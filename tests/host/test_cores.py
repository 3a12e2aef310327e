"""The default number of jobs, under made-up cgroups."""

import os

import pytest

from referee.host import cores

V1 = "cpu.cfs_quota_us"


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux has cgroups")
@pytest.mark.parametrize(
    ("root", "files", "jobs"),
    [
        ("/", {}, 8),
        ("/", {"v 2/a/b/cpu.max": "max 100000"}, 8),
        ("/", {"v 2/a/b/cpu.max": "250000 100000"}, 2),
        ("/", {"v 2/a/b/cpu.max": "50000 100000"}, 1),
        ("/", {"v 2/a/b/cpu.max": "9900000 100000"}, 8),
        ("/", {"v 2/a/b/cpu.max": "400000 100000", "v 2/a/cpu.max": "150000 50000"}, 3),
        ("/", {"v 2/other/cpu.max": "100000 100000"}, 8),
        ("/", {f"v1/c/{V1}": "-1", "v1/c/cpu.cfs_period_us": "100000"}, 8),
        ("/", {f"v1/c/{V1}": "300000", "v1/c/cpu.cfs_period_us": "100000"}, 3),
        ("/", {f"v1/{V1}": "200000", "v1/cpu.cfs_period_us": "100000"}, 2),
        ("/a", {"v 2/b/cpu.max": "200000 100000"}, 2),  # a container sees only its own part
    ],
    ids=str,
)
def test_the_tightest_quota_above_us_limits_the_jobs(root, files, jobs, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    mounts = (
        f"37 36 0:33 {root} {tmp_path}/v1 rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
        f"46 36 0:42 {root} {tmp_path}/v\\0402 rw - cgroup2 cgroup2 rw"
    )
    ours = "3:cpu,cpuacct:/c\n2:cpuset:/other\n0::/a/b"
    for name, text in (files | {"mountinfo": mounts, "cgroup": ours}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n", "utf-8")
    assert cores.available(tmp_path) == jobs
