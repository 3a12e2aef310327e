"""Commands as authors really write and save them."""

from pathlib import Path

import pytest

from referee.bots.build import build
from referee.bots.manifest import from_folder, from_table
from referee.errors import BadInput
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox
from referee.host.windows_command import for_windows
from tests.hosted import match
from tests.support import require_programs


@pytest.fixture(params=[False, True], ids=["free", "confined"])
def sandbox(request):
    if request.param:
        require_programs("bwrap")
    return Sandbox() if request.param else None


def written(referee, manifest, **files):
    for name, text in files.items():
        referee.write(f"mine/{name}", text).chmod(0o755)
    return from_folder(referee.write("mine/bot.toml", manifest).parent)


def test_make_is_told_the_bots_own_folder(referee, sandbox, monkeypatch):
    require_programs("make")
    monkeypatch.setenv("PWD", str(referee.folder))
    bot = written(referee, 'command = "x"\nbuild = "make"', Makefile="all:\n\ttouch $(PWD)/made\n")
    assert build(bot, Limits(), sandbox) is None
    assert Path(bot.path, "made").exists()


@pytest.mark.parametrize(
    ("command", "script"),
    [
        ("sh run", "set -e\r\nexec true\r\n"),
        ("./run", "#!/bin/sh\r\n"),
        ("./run", "#!/bin/sh -e\r\n"),
        ("./run", "#!/usr/bin/env python3\r\n"),
        ("sh -c ./run", "#!/usr/bin/env python3\r\n"),
    ],
)
def test_crlf_is_named_with_its_remedy(referee, sandbox, command, script):
    bot = written(referee, f"command = '{command}'\nbuild = '{command}'", run=script)
    started = match(bot, bot, hands=1, sandbox=sandbox).faults[0].fault
    for fault in (started, build(bot, Limits(), sandbox)):
        assert "CRLF" in fault.detail
        assert "save it with LF" in fault.detail


def test_a_script_that_fails_for_its_own_reason_is_not_blamed_on_crlf(referee):
    bot = written(
        referee, "command = '{python} run'", run="#!/usr/bin/env python\r\nexit('oh')\r\n"
    )
    fault = match(bot, bot, hands=1).faults[0].fault
    assert ("CRLF" in fault.detail, fault.stderr) == (False, "oh")


@pytest.mark.parametrize("python", ["python2.1", "./python"])
def test_another_python_gets_a_word_of_ours(referee, sandbox, python):
    lacking = "#!/bin/sh\necho \"ModuleNotFoundError: No module named 'msgpack'\" >&2; exit 1\n"
    bot = written(referee, f"command = '{python} bot.py'", python=lacking)
    assert "write {python}" in match(bot, bot, hands=1, sandbox=sandbox).faults[0].fault.detail


def parsed(**table):
    return from_table({"command": "x"} | table, "bot.toml", "folder", "", "mine")


@pytest.mark.parametrize(
    ("line", "operator"),
    [
        ("make && make install", "&&"),
        ("{python} gen.py&&touch made", "&&"),
        ("make || true", "||"),
        ("make; make install", ";"),
        ("gen | tee 'a b'", "|"),
        ("gen > table.h", ">"),
    ],
)
def test_a_shell_operator_in_a_string_is_refused(line, operator):
    with pytest.raises(BadInput) as error:
        parsed(build=line)
    assert f'build: no shell is run, so {operator} does not work; write ["sh"' in str(error.value)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["bot", "&&"], ("bot", "&&")),
        ("bot '&&' \"|\" \\; x", ("bot", "&&", "|", ";", "x")),
        ('sh -c "a \\" && b"', ("sh", "-c", 'a " && b')),
        ("java -cp a;b #1", ("java", "-cp", "a;b", "#1")),
        ("bot > log", ("bot", ">", "log")),
    ],
)
def test_such_a_word_can_still_be_passed(command, words):
    assert parsed(command=command).command == words


def test_an_endless_command_is_refused():
    with pytest.raises(BadInput, match="limit of 100,000 characters"):
        parsed(command="x" * 100_001)


def test_programs_and_class_paths_for_windows(referee):
    for name in ("bin/npm", "bin/npm.cmd", "bin/java.exe", "mine/bot.exe", "mine/make.exe"):
        referee.write(name, "")
    folder, tools = referee.folder / "mine", referee.folder / "bin"

    def meant(*words):
        return for_windows(list(words), folder, {"PATH": str(tools)})

    assert meant("./bot", "-cp", "a:b") == [str(folder / "bot.exe"), "-cp", "a:b"]
    assert meant("npm") == [str(tools / "npm.cmd")]
    assert meant("java", "-cp", "target:lib/*", "a:b")[1:] == ["-cp", "target;lib/*", "a:b"]
    assert meant("java", "-cp", r"C:\a;D:/b:c:lib")[2] == r"C:\a;D:/b;c;lib"
    with pytest.raises(FileNotFoundError):
        meant("make")
