"""One source file is a bot, in any language of the table or of a tournament file."""

import io
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from referee.bots import copies, sources
from referee.bots.archives.names import stored_name
from referee.bots.languages import BUILT_IN, SAMPLES, starter
from referee.bots.likeness import likeness_of
from referee.bots.manifest import Excluded, Intake
from referee.bots.references import find_bot, find_bots
from referee.bots.versions import Written, digest_of
from referee.errors import BadInput
from referee.host import toolchains
from referee.host.launch import Program, launch
from referee.host.limits import Limits
from referee.league.context import Context, Unwatched
from referee.league.trying import admitted
from referee.schedule.tournament_file import read_settings
from referee.store.reader import open_results
from tests.bots.packing import zipped
from tests.support import require_programs

SHELL = r"""#!/bin/sh
while read -r line; do
  case $line in
    *'"hello"'*) echo '{"type": "ready"}' ;;
    *'"bye"'*) exit ;;
    *) echo "$line" | sed 's/.*"id": *\([0-9]*\).*"legal": *\[\("[^"]*"\).*/{"id":\1,"move":\2}/' ;;
  esac
done
"""
ADDED = '[languages.shell]\nextensions = [".shl"]\ncommand = ["sh", "{file}"]\n'
SHORT = "series = 1\nrules.hands = 1\nlimits.move_ms = 60000\n"


@pytest.mark.parametrize(
    ("files", "source"),
    [
        (["bot.c", "helper.py"], ""),  # Python's rule goes first
        (["bot.c", "a.py", "b.py"], "bot.c"),
        (["MAIN.CPP", "util.c"], "MAIN.CPP"),
        (["mine.js", "referee.js", "notes.md"], "mine.js"),
        (["repo/LICENSE", "repo/src/main.rs", "repo/tests/main.rs"], "main.rs"),
    ],
)
def test_the_file_that_plays_when_there_is_no_manifest(referee, files, source):
    for name in files:
        referee.write(f"folder/{name}", "")
    (referee.folder / "a.zip").write_bytes(zipped(dict.fromkeys(files, "")))
    for reference in ("folder", "a.zip"):
        assert find_bot(str(referee.folder / reference)).source == source


@pytest.mark.parametrize("files", [["bot.c", "main.rs"], ["a.go", "b.rb"]])
def test_a_tie_is_refused_and_both_are_named(referee, files):
    for name in files:
        referee.write(f"folder/{name}", "")
    with pytest.raises(BadInput, match=", ".join(files)):
        find_bot(str(referee.folder / "folder"))


def test_a_pattern_takes_source_files_and_a_script_only_with_uploads(referee):
    for name in ("a.cc", "B.java", "referee.go", "notes.md"):
        referee.write(name, "")
    referee.write("c", SHELL)
    for uploads, names in [(False, ["B", "a"]), (True, ["B", "a", "c"])]:
        found = find_bots(["*"], referee.folder, intake=Intake(uploads))
        assert [bot.name for bot in found.bots] == names


@pytest.mark.parametrize(
    ("name", "text", "file", "main"),
    [
        ("a.java", "public final class Main { void main() {} }", "Main.java", "Main"),
        (
            "a.java",
            '/* public class X */ class A { char c = "}"; void main() {} }',
            "a.java",
            "A",
        ),
        ("a.java", "class A { public class B {} } public class C {}", "C.java", "C"),
        ("a.java", "package p.q; public class A {} class B { void main() {} }", "A.java", "p.q.B"),
        ("Referee.java", "public class Mine {}", "Mine.java", "Mine"),
        ("mine_test.go", "", "bot.go", "mine_test"),
        ("referee.go", "", "bot.go", "bot"),
        ("-o.c", "", "bot.c", "-o"),
        ("-e.rb", "", "./-e.rb", "-e"),
    ],
)
def test_the_names_under_which_a_file_is_built(referee, tmp_path, name, text, file, main):
    bot = copies.copied(find_bot(str(referee.write(f"own/{name}", text))), tmp_path)
    sources.stage(bot)
    assert sources.filled(("{class}", "{file}"), bot) == (main, file)
    assert Path(bot.copy, file).read_text() == text
    assert sources.in_authors_terms(f"{Path(file).name}:3: error", bot) == f"{name}:3: error"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_built_as_utf8_however_it_was_saved(referee, tmp_path, encoding):
    text = "// Zoë's bot\r\npublic class Mine {}\r\n"
    own = referee.write("own/a.java", "")
    own.write_bytes(text.encode(encoding))
    bot = copies.copied(find_bot(str(own)), tmp_path)
    sources.stage(bot)
    assert Path(bot.copy, "Mine.java").read_bytes() == text.encode()
    assert own.read_bytes() == text.encode(encoding)


def test_an_upload_keeps_its_extension():
    labels = {"Main.java": "Main.java", "../a.lua": "bot.lua", "run": "run", "Bot.toml": "bot"}
    assert {label: stored_name(label, io.BytesIO()) for label in labels} == labels


def test_a_version_is_only_its_authors_file(referee):
    bot = find_bot(str(referee.write("a.c", "one")))
    upgraded = replace(bot, build=("cc", "-O3"), command=("./new",), wire="json", stamp="new")
    others = [upgraded, *(find_bot(str(referee.write(name, "one"))) for name in ("b.c", "a.cc"))]
    same = [digest_of(one, Written(), None) == digest_of(bot, Written(), None) for one in others]
    assert same == [True, True, False]
    assert copies.place_of(upgraded, Path("r.db")) != copies.place_of(bot, Path("r.db"))


def test_the_audit_leaves_the_library_out(referee):
    shutil.copytree(SAMPLES / "c", referee.folder / "kit")
    referee.write("kit/referee.h", "as an earlier release had it")
    referee.write("lone.c", starter(BUILT_IN["c"]))
    for name in ("kit", "lone.c"):
        assert likeness_of(find_bot(str(referee.folder / name)), Written(), None) == "sample:c"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('[languages.a]\ncommand = "a"', "give its extensions"),
        ('[languages.a]\nextensions = ["a"]', "give its command"),
        ('[languages.c]\nextensions = [".zip"]', "not source files"),
        ('[languages.c]\nwire = "xml"', "unknown wire"),
        ('[languages.c]\ncomand = "a"', "did you mean 'command'"),
        ('[languages.c]\nread = ["nowhere"]', "nowhere does not exist"),
        ('[languages.c]\n[languages.go]\nextensions = ["C"]', "both c and go"),
    ],
)
def test_a_bad_language_is_refused(referee, table, message):
    with pytest.raises(BadInput, match=message):
        read_settings(referee.write("t.toml", table), {})


def test_a_rules_file_adds_no_language(referee):
    file = referee.write("t.toml", ADDED + 'read = ["."]')
    own, lent = read_settings(file, {}), read_settings(None, {"preset": str(file)})
    assert (own.intake.languages[0].wire, own.sandbox.extra) == ("json", (str(referee.folder),))
    assert (lent.intake.languages, lent.sandbox.extra) == ((), ())


def test_a_heap_fits_within_the_limit_on_memory(tmp_path):
    program = Program(("-Xmx{heap_mb}m", "{memory_mb}"), tmp_path)
    assert launch(program, Limits(memory_mb=2000), None).argv == ["-Xmx1500m", "2000"]


def test_only_a_toolchains_own_folder_is_shown(referee, tmp_path, monkeypatch):
    rust = ".rustup/toolchains/stable-x86"
    for name in (".cargo/bin/rustup", f"{rust}/bin/rustc", ".local/bin/node", "bin/ruby"):
        referee.write(name, "").chmod(0o755)
    for mark in (f"{rust}/lib/rustlib", ".local/include/node", "lib/ruby"):
        (tmp_path / mark).mkdir(parents=True)
    (tmp_path / ".cargo/bin/rustc").symlink_to("rustup")
    referee.write(".rustup/settings.toml", 'default_toolchain = "stable"')
    for name in ("CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{tmp_path}/.local/bin")
    shown = [one for one in toolchains.folders.__wrapped__() if one.is_relative_to(tmp_path)]
    assert shown == [tmp_path / rust]


def test_a_build_is_kept_for_its_own_entrant_alone(referee, tmp_path):
    builds = tmp_path / "builds"
    build = f'build = ["sh", "-c", "echo >> {builds}"]'
    settings = read_settings(referee.write("t.toml", f"sandbox = false\n{ADDED}{build}"), {})
    counts = []
    for step, (entrant, text) in enumerate([("a", ""), ("a", ""), ("b", ""), ("a", "# edited")]):
        file = referee.write(f"{step}/bot.shl", SHELL + text)
        kept = copies.kept_builds_of(entrant, tmp_path / "r.db")
        context = Context(tmp_path / f"{step}.db", Unwatched())
        assert not isinstance(admitted(context, settings, file, entrant, kept), Excluded)
        counts.append(len(builds.read_text()))
    assert counts == [1, 1, 2, 3]


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_lone_files_play_on_after_a_rename_and_a_move(referee, sandbox):
    require_programs("cc", *["bwrap"] * (sandbox == "true"))
    referee.write("p/e/ann_1.c", starter(BUILT_IN["c"]))
    referee.write("p/e/broken one.c", "\n\nint x = ;")
    referee.write("p/e/bob", SHELL)
    referee.write("p/e/cy.shl", SHELL)
    keys = f'bots = ["e/*"]\nuploads = true\nname_pattern = "[a-z]+"\nsandbox = {sandbox}\n'
    referee.write("p/t.toml", keys + SHORT + ADDED)
    (gone,) = referee.json("run", "p/t.toml", "--out=p/r.db")["excluded"]
    assert "broken one.c:3" in gone["reason"]
    assert len(list((referee.folder / "p/e").iterdir())) == 4
    (referee.folder / "p/e/ann_1.c").rename(referee.folder / "p/e/ann2.c")
    referee.write("p/e/di.shl", SHELL)
    (referee.folder / "p").rename(referee.folder / "q")
    referee("update", "q/r.db")
    hands = referee.export("q/r.db")
    assert (len(hands), any(hand["faults"] for hand in hands)) == (12, False)
    with open_results(referee.folder / "q/r.db") as results:
        assert [one.number for one in results.versions.values()] == [1] * 4
        assert results.moment.entries["broken"].refusal.line == 3


@pytest.mark.slow
def test_a_strangers_results_may_not_bring_a_language(referee, monkeypatch):
    require_programs("bwrap")
    referee.write("e/a.shl", SHELL)
    referee.write("t.toml", f'bots = ["e/*", "sample:dump"]\n{SHORT}{ADDED}')
    referee("run", "t.toml", "--out=r.db")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(referee.folder / "somebody else"))
    for words in (["update", "r.db"], ["replay", "r.db", "0.0.0", "--into", "a"]):
        assert "its own commands for shell" in referee(*words, status=2).stderr


@pytest.mark.slow
def test_the_command_says_which_languages_work(referee):
    require_programs("cc", "bwrap")
    absent = [name for name in BUILT_IN if name not in ("python", "c", "cpp")]
    tables = "".join(f'[languages.{name}]\nbuild = "absent-tool"\n' for name in absent)
    referee.write("t.toml", f'{ADDED}{tables}[languages.cpp]\nbuild = "false"')
    found = {one["name"]: one for one in referee.json("languages", "t.toml")["languages"]}
    assert [name for name in found if found[name]["works"]] == ["python", "c", "shell"]
    assert found["python"]["version"].startswith("Python 3")
    assert found["go"]["reason"] == "absent-tool was not found; install it"
    assert found["cpp"]["reason"].startswith("its kit fails: build failed")


@pytest.mark.slow
def test_a_go_build_starts_warm_and_cannot_write_the_shared_cache(referee, monkeypatch):
    require_programs("go", "bwrap")
    monkeypatch.setenv("XDG_CACHE_HOME", str(referee.folder / "cache"))
    file = referee.write("e/bot.go", starter(BUILT_IN["go"]) + "\nvar broken int = `text`")
    table = '[languages.go]\nbuild = "go build -v -o bot {file} referee.go"'
    settings = read_settings(referee.write("t.toml", table), {})
    context = Context(referee.folder / "r.db", Unwatched())
    compiled = admitted(context, settings, file, "ann").output.splitlines()
    assert "command-line-arguments" in compiled
    assert "runtime" not in compiled
    (cache,) = referee.folder.glob("cache/referee/go-cache-*/")
    before = sorted(cache.rglob("*"))
    file.write_text(starter(BUILT_IN["go"]) + "\nvar mended = 1")
    assert not isinstance(admitted(context, settings, file, "ann"), Excluded)
    assert sorted(cache.rglob("*")) == before
