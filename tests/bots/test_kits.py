import subprocess

import pytest

from referee.bots import kits, samples
from referee.bots.build import build
from referee.bots.files import digest
from referee.bots.references import find_bot
from referee.host.limits import Limits
from tests.support import ROOT


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("language", kits.KITS)
def test_it_copies_the_sample_and_names_the_file_to_edit(referee, tmp_path, language):
    said = referee("new", "bots/mine", "--language", language.upper()).stdout
    kit, folder = kits.KITS[language], tmp_path / "bots/mine"
    assert digest(folder) == digest(samples.FOLDER / kit.sample)
    assert f"bots/mine/{kit.strategy}" in said
    assert "to edit" in (folder / kit.strategy).read_text()


def test_the_help_lists_every_language(referee):
    words = referee("new", "--help").stdout.replace(",", " ").replace(".", " ").split()
    assert set(kits.KITS) <= set(words)


@pytest.mark.parametrize("name", ["Zoë's $(bot) [1]", "-x", "sample:mine", "~"])
def test_the_next_command_can_be_pasted_whatever_the_name(referee, tmp_path, monkeypatch, name):
    line = referee("new", "--", name).stdout.splitlines()[-1]
    script = f'referee() {{ printf "%s\\n" "$@"; }}; {line}'
    command, word = subprocess.check_output(["sh", "-c", script], text=True).splitlines()
    assert command == "check"
    assert not word.startswith("-")
    monkeypatch.chdir(tmp_path)
    assert find_bot(word).path == str(tmp_path / name)


def test_an_empty_folder_gets_a_python_bot_that_plays(referee, tmp_path):
    (tmp_path / "mine").mkdir()
    assert referee("new", "mine").stderr == ""
    referee("run", "mine", "sample:random", "--series", 1, "--jobs", 1, "--strict")
    assert len(list(tmp_path.glob("results/*.db"))) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["taken"], "taken: already exists"),
        (["taken/.notes"], "already exists"),
        (["dangling"], "already exists"),
        (["taken/.notes/bot"], "cannot write a bot there"),
        (["x" * 300], "cannot write a bot there"),
        (["fresh", "--language", "javscript"], "did you mean 'javascript'?"),
        (["fresh", "--language", "cobol"], "choose from python, javascript"),
    ],
)
def test_it_refuses_and_harms_nothing(referee, tmp_path, words, message):
    referee.write("taken/.notes", "mine")
    (tmp_path / "dangling").symlink_to("nowhere")
    before = digest(tmp_path), sorted(tmp_path.iterdir())
    assert message in referee("new", *words, status=2).stderr
    assert (digest(tmp_path), sorted(tmp_path.iterdir())) == before


@pytest.mark.parametrize(
    ("language", "product"),
    [
        ("python", "__pycache__/bot.pyc"),
        ("c", "bot"),
        ("rust", "bot"),
        ("go", "bot"),
        ("java", "classes/Bot.class"),
    ],
)
def test_build_products_are_not_copied(referee, tmp_path, monkeypatch, language, product):
    kit = kits.KITS[language]
    kit.copy_to(tmp_path / kit.sample)
    sources = files_in(tmp_path / kit.sample)
    referee.write(f"{kit.sample}/{product}", "built")
    monkeypatch.setattr(samples, "FOLDER", tmp_path)
    kit.copy_to(tmp_path / "mine")
    assert files_in(tmp_path / "mine") == sources


@pytest.mark.parametrize(
    ("language", "advice"),
    [
        ("javascript", "install Node.js"),
        ("rust", "install Rust"),
        ("c", "install a C compiler"),
        ("java", "install a JDK"),
        ("haskell", "install GHC"),
    ],
)
def test_a_missing_toolchain_is_named(referee, tmp_path, monkeypatch, language, advice):
    for name in ("PATH", "CARGO_HOME", "JAVA_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    assert advice in referee("new", "mine", "--language", language).stderr
    fault = build(find_bot(str(tmp_path / "mine")), Limits(), None)
    assert advice in fault.detail + fault.stderr


def test_new_starts_from_any_sample(referee):
    referee("new", "mine", "--from", "Sample:Tracker")
    copied = (referee.folder / "mine" / "bot.py").read_bytes()
    assert copied == (ROOT / "sample_bots" / "tracker" / "bot.py").read_bytes()
    assert "bot.rs" in referee("new", "fast", "--from", "rust").stdout
    assert "did you mean 'dump'" in referee("new", "x", "--from", "dumb", status=2).stderr
