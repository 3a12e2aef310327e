"""Reads both processors' programs with an interpreter, since only one of them can run here."""

import re
import struct
import subprocess

import pytest

from referee.errors import BadInput
from referee.host.call_filter import NUMBERS, program
from tests.support import require, require_programs

ARCH = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
ANSWERS = {0x7FFF0000: "allowed", 0x80000000: "killed", 0x50000: "idle", 0x50001: "EPERM"}
ANSWERS |= {0x50016: "EINVAL", 0x50026: "ENOSYS", 0x5005F: "EOPNOTSUPP", 0x50061: "EAFNOSUPPORT"}
HIGH = 1 << 32  # the kernel would ignore this bit


def answer(code, arch, number, *arguments):
    data = struct.pack("<IIQ6Q", number, arch, 0, *arguments, *[0] * (6 - len(arguments)))
    steps, at, held = list(struct.iter_unpack("<HBBI", code)), 0, 0
    while True:
        operation, if_true, if_false, value = steps[at]
        at += 1
        if operation == 0x06:
            return ANSWERS[value]
        if operation == 0x20:
            (held,) = struct.unpack_from("<I", data, value)
        else:
            passed = {0x15: held == value, 0x25: held > value, 0x45: held & value}[operation]
            at += if_true if passed else if_false


ABSENT = """add_key keyctl request_key inotify_init inotify_init1 fanotify_init memfd_create
memfd_secret shmget msgget semget mq_open io_uring_setup io_uring_enter io_uring_register clone3 bpf
perf_event_open userfaultfd syslog open_by_handle_at setns mincore process_madvise"""
IDLE = ["flock", "fadvise64", "utime", "utimes", "futimesat", "utimensat"]
CASES = [  # the call, its arguments, and the answers in play and in a build
    *((name, (), "ENOSYS", "ENOSYS") for name in ABSENT.split()),
    *((name, (), "idle", "allowed") for name in IDLE),
    *(("fcntl", (3, lock), "idle", "allowed") for lock in (6, 7, 37, 38, HIGH | 6)),
    *(("fcntl", (3, shared), "EINVAL", "EINVAL") for shared in (1024, 1025, 1026, 1036, 1039)),
    *(("fcntl", (3, own), "allowed", "allowed") for own in (0, 1, 2, 3, 4, 5, 36, 1030, 1031)),
    *(("socket", (family,), "allowed", "allowed") for family in (1, 2, 10, 16)),
    *(("socket", (family,), *["EAFNOSUPPORT"] * 2) for family in (17, 38, 40, HIGH | 40)),
    ("socket", (16, 3, 15), "EAFNOSUPPORT", "EAFNOSUPPORT"),
    ("socketpair", (1,), "allowed", "allowed"),
    ("socketpair", (30,), "EAFNOSUPPORT", "EAFNOSUPPORT"),
    *((name, (0x10000011,), "EPERM", "EPERM") for name in ("clone", "unshare")),
    ("clone", (0x3D0F00,), "allowed", "allowed"),
    ("madvise", (0, 0, 21), "idle", "allowed"),
    ("madvise", (0, 0, 4), "allowed", "allowed"),
    ("fallocate", (), "allowed", "EOPNOTSUPP"),
]


@pytest.mark.parametrize("building", [False, True])
@pytest.mark.parametrize(("column", "machine"), list(enumerate(ARCH)))
def test_each_call_gets_its_answer(column, machine, building):
    code, arch = program(machine, building=building), ARCH[machine]
    assert {case[0] for case in CASES} == set(NUMBERS)
    for name, arguments, *expected in CASES:
        if (number := NUMBERS[name][column]) is not None:
            assert answer(code, arch, number, *arguments) == expected[building], (name, arguments)
    others = set(range(451)) - {numbers[column] for numbers in NUMBERS.values()}
    assert {answer(code, arch, number) for number in others} == {"allowed"}
    assert answer(code, arch, 451) == "ENOSYS"
    assert len(code) < 4096  # it is written to a pipe that nobody is reading yet


@pytest.mark.parametrize("machine", ARCH)
def test_a_foreign_abi_is_killed(machine):
    code, i386, arm = program(machine, building=False), 0x40000003, 0x40000028
    for arch in {i386, arm, *ARCH.values()} - {ARCH[machine]}:
        assert answer(code, arch, 20) == "killed"
    assert answer(code, ARCH[machine], 0x40000000 | 250) == "killed"


def test_an_unknown_processor_is_refused():
    with pytest.raises(BadInput, match="only for 64-bit x86 and Arm, not for riscv64"):
        program("riscv64", building=False)


@pytest.mark.parametrize(
    ("column", "header"), [(0, "asm/unistd_64.h"), (1, "asm-generic/unistd.h")]
)
def test_the_numbers_are_those_of_the_kernels_headers(column, header):
    require_programs("cc")
    wanted = ["-D__ARCH_WANT_SYS_CLONE3", "-D__ARCH_WANT_MEMFD_SECRET"]  # as on Arm
    source = f"#include <{header}>\n" + "".join(f'"{name}" __NR_{name}\n' for name in NUMBERS)
    done = subprocess.run(["cc", "-E", *wanted, "-"], input=source, capture_output=True, text=True)
    require(done.returncode == 0, f"needs {header}")
    found = dict(re.findall(r'"(\w+)"\s+(?:#.*\s+)*(\d+)', done.stdout))
    ours = {name: str(numbers[column]) for name, numbers in NUMBERS.items() if numbers[column]}
    assert found == ours
