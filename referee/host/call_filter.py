"""The system calls that a sandboxed program may not make, as a seccomp program in classic BPF.

Namespaces leave much of the kernel shared, and every match of a bot reads the same files. So a
call is closed if it lets one process leave a note for another, or hold memory that no process is
charged for. Most fail as on a kernel that lacks them, since runtimes fall back on that.
"""

import struct
from functools import cache

from referee.errors import BadInput

# Linux's own numbers, which the `errno` of another system would not give.
_ALLOW, _KILL, _ERRNO = 0x7FFF_0000, 0x8000_0000, 0x0005_0000
_DO_NOTHING = _ERRNO | 0
_EPERM, _EINVAL, _ENOSYS = _ERRNO | 1, _ERRNO | 22, _ERRNO | 38
_EOPNOTSUPP, _EAFNOSUPPORT = _ERRNO | 95, _ERRNO | 97

_AUDIT_ARCH = {"x86_64": 0xC000_003E, "aarch64": 0xC000_00B7}
_X32_CALLS = 0x4000_0000
_NEWEST_CALL = 450  # as in Linux 6.4; a later call stays closed until somebody has judged it

# Each call's number on x86-64 and on Arm, which lacks some old ones.
NUMBERS: dict[str, tuple[int, int | None]] = {
    "add_key": (248, 217),
    "bpf": (321, 280),
    "clone": (56, 220),
    "clone3": (435, 435),
    "fadvise64": (221, 223),
    "fallocate": (285, 47),
    "fanotify_init": (300, 262),
    "fcntl": (72, 25),
    "flock": (73, 32),
    "futimesat": (261, None),
    "inotify_init": (253, None),
    "inotify_init1": (294, 26),
    "io_uring_enter": (426, 426),
    "io_uring_register": (427, 427),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "madvise": (28, 233),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "mincore": (27, 232),
    "mq_open": (240, 180),
    "msgget": (68, 186),
    "open_by_handle_at": (304, 265),
    "perf_event_open": (298, 241),
    "process_madvise": (440, 440),
    "request_key": (249, 218),
    "semget": (64, 190),
    "setns": (308, 268),
    "shmget": (29, 194),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "syslog": (103, 116),
    "unshare": (272, 97),
    "userfaultfd": (323, 282),
    "utime": (132, None),
    "utimensat": (280, 88),
    "utimes": (235, None),
}

_ABSENT = [
    *("add_key", "keyctl", "request_key"),  # a keyring outlives the sandbox
    *("inotify_init", "inotify_init1", "fanotify_init"),  # these show what others read
    *("memfd_create", "memfd_secret", "shmget", "msgget", "semget", "mq_open"),
    # These keep their requests in memory, which a filter cannot read.
    *("io_uring_setup", "io_uring_enter", "io_uring_register", "clone3"),
    *("bpf", "perf_event_open", "userfaultfd", "syslog", "open_by_handle_at", "setns"),
    *("mincore", "process_madvise"),  # these show and change which pages of a file are cached
]
# Compilers need these. In play, a lock would show to another match, and so would a page dropped
# from the cache, or a new time on /dev/null, which is the machine's own.
_IDLE_IN_PLAY = ["flock", "fadvise64", "utime", "utimes", "futimesat", "utimensat"]

_SET_LOCK = [6, 7, 37, 38]  # F_SETLK, F_SETLKW and their OFD forms
# Leases, F_NOTIFY and write hints are left out, as they belong to the file and not to its opener.
_HARMLESS_FCNTL = [
    *(0, 1, 2, 3, 4, 1027, 1028, 1030),  # a descriptor's copies and flags
    *(5, 36),  # F_GETLK must fill in its answer, or SQLite takes its own file for locked
    *(8, 9, 10, 11, 15, 16),  # signals
    *(1031, 1032, 1033, 1034),  # a pipe's size, and seals
]
_FAMILIES = [1, 2, 10]  # AF_UNIX, AF_INET and AF_INET6, which a network namespace separates
_AF_NETLINK, _NETLINK_ROUTE = 16, 0  # how the C library lists addresses
_CLONE_NEWUSER = 0x1000_0000
_MADV_PAGEOUT = 21

_LOAD, _RETURN, _EQUALS, _EXCEEDS, _HAS_BITS = 0x20, 0x06, 0x15, 0x25, 0x45
_NUMBER_AT, _ARCH_AT, _ARGUMENTS_AT = 0, 4, 16  # in struct seccomp_data

Code = list[bytes]


@cache
def program(machine: str, *, building: bool) -> bytes:
    """`machine` is the processor as `uname -m` names it."""
    if machine not in _AUDIT_ARCH:
        raise BadInput(
            f"the sandbox can filter system calls only for 64-bit x86 and Arm, not for {machine}"
        )
    column = list(_AUDIT_ARCH).index(machine)
    # Another ABI numbers its calls differently, and so would pass every rule.
    native = [_load(_NUMBER_AT), *_when(_HAS_BITS, _X32_CALLS, _answer(_KILL))]
    native += _when(_EXCEEDS, _NEWEST_CALL, _answer(_ENOSYS))
    for name, rule in _rules(building).items():
        if (number := NUMBERS[name][column]) is not None:
            native += _when(_EQUALS, number, rule)
    native += _answer(_ALLOW)
    code = [_load(_ARCH_AT), *_when(_EQUALS, _AUDIT_ARCH[machine], native), *_answer(_KILL)]
    return b"".join(code)


def _rules(building: bool) -> dict[str, Code]:
    """Every path through a rule ends in an answer."""
    allow = _answer(_ALLOW)
    only_play = allow if building else _answer(_DO_NOTHING)
    netlink = [_argument(2), *_when(_EQUALS, _NETLINK_ROUTE, allow), *_answer(_EAFNOSUPPORT)]
    socket = [_argument(0), *_among(_FAMILIES, _ALLOW), *_when(_EQUALS, _AF_NETLINK, netlink)]
    socket += _answer(_EAFNOSUPPORT)
    # In a user namespace of its own, a bot could mount scratch folders of any size.
    clone = [_argument(0), *_when(_HAS_BITS, _CLONE_NEWUSER, _answer(_EPERM)), *allow]
    fcntl = [_argument(1), *_among(_HARMLESS_FCNTL, _ALLOW)]
    fcntl += [*_among(_SET_LOCK, _ALLOW if building else _DO_NOTHING), *_answer(_EINVAL)]
    return {
        "fcntl": fcntl,
        # It would fill the disk between two looks at what a build has written.
        "fallocate": _answer(_EOPNOTSUPP) if building else allow,
        "madvise": [_argument(2), *_when(_EQUALS, _MADV_PAGEOUT, only_play), *allow],
        **dict.fromkeys(["clone", "unshare"], clone),
        **dict.fromkeys(["socket", "socketpair"], socket),
        **dict.fromkeys(_IDLE_IN_PLAY, only_play),
        **dict.fromkeys(_ABSENT, _answer(_ENOSYS)),
    }


def _when(test: int, value: int, then: Code) -> Code:
    return [_instruction(test, value, if_false=len(then)), *then]


def _among(values: list[int], answer: int) -> Code:
    return [step for value in values for step in _when(_EQUALS, value, _answer(answer))]


def _argument(index: int) -> bytes:
    """Loads its low half. The kernel ignores the high half of these, so a rule must too."""
    return _load(_ARGUMENTS_AT + 8 * index)


def _load(offset: int) -> bytes:
    return _instruction(_LOAD, offset)


def _answer(action: int) -> Code:
    return [_instruction(_RETURN, action)]


def _instruction(operation: int, value: int, if_false: int = 0) -> bytes:
    return struct.pack("<HBBI", operation, 0, if_false, value)
