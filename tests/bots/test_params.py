"""Parameters: declared in `bot.toml`, overridden in a reference, and kept by every command."""

import zipfile

import pytest
from msgspec.structs import replace

from referee.bots import manifest, samples
from referee.bots.likeness import likeness_of, same_files, sample_behind
from referee.bots.params import reference_with, with_params
from referee.bots.references import find_bot, find_bots
from referee.bots.versions import Written, digest_from
from referee.errors import BadInput
from referee.store.reader import open_results

TOML = """command = ["{python}", "bot.py"]
[params]
stuck = {default = 4.0, min = 0, max = 20}
Depth = {default = 2, min = 1, max = 5}
greedy = true
style = "calm"
"""
DEFAULTS = {"stuck": 4.0, "Depth": 2, "greedy": True, "style": "calm"}
# It faults unless it was sent `stuck=6`.
SCRIPT = """from referee.bot import run
run(lambda view: view.legal[0] if view.params["stuck"] == 6 else "wrong", reuse=True)
"""


@pytest.fixture(autouse=True)
def mybot(referee, monkeypatch):
    monkeypatch.chdir(referee.folder)
    referee.write("e/mybot/bot.toml", TOML)
    referee.write("e/mybot/bot.py", SCRIPT)
    referee.write("lone.py", SCRIPT)
    with zipfile.ZipFile("packed.zip", "w") as archive:
        archive.writestr("bot.toml", TOML)
        archive.writestr("bot.py", SCRIPT)


def stored(referee):
    with open_results(referee.folder / "r.db") as results:
        return {one.bot.name: one.number for one in results.lineup()}


@pytest.mark.parametrize(
    ("plain", "name"), [("e/mybot", "mybot"), ("e/*", "mybot"), ("packed.zip", "packed")]
)
def test_a_reference_overrides_the_defaults_and_a_rereading_keeps_that(plain, name):
    settings = "@stuck=6,greedy=False,style=1,2"
    bot = find_bot(plain + settings)
    assert bot.name == name + settings
    wanted = DEFAULTS | {"stuck": 6.0, "greedy": False, "style": "1,2"}
    assert repr(dict(bot.params)) == repr(wanted)
    assert bot.ranges == (("stuck", 0, 20), ("Depth", 1, 5))
    assert manifest.reread(bot) == bot


def test_a_script_takes_any_names_and_an_inline_bot_declares_its_own(referee):
    bot = find_bot("lone.py@a=1,b=-.5e1,c=true,d=nan")
    assert repr(bot.params) == repr((("a", 1), ("b", -5.0), ("c", True), ("d", "nan")))
    inline = find_bots([{"command": "x", "params": {"stuck": 6}}], referee.folder).bots[0]
    assert inline.params == (("stuck", 6),)


def test_a_file_that_is_named_like_an_override_wins(referee):
    referee.write("a@b=1.py", SCRIPT)
    assert find_bot("a@b=1.py").params == find_bot("a@b=*").params == ()
    assert find_bot("a@b=1.py@c=2").params == (("c", 2),)
    assert reference_with("a@b=1.py", {"c": 2}) == "a@b=1.py@c=2"


@pytest.mark.parametrize(
    ("reference", "said"),
    [
        ("e/mybot@stuk=6", "did you mean 'stuck'. It has stuck, Depth, greedy, style"),
        ("e/*@zzz=6", "choose from stuck, Depth, greedy, style"),
        ("packed.zip@depth=3", "did you mean 'Depth'"),
        ("e/mybot@stuck=21", "choose from 0 to 20"),
        ("e/mybot@stuck=nan", "expected a number"),
        ("e/mybot@stuck=" + "9" * 350, "finite"),
        ("e/mybot@Depth=2.5", "expected a whole number"),
        ("e/mybot@Depth=true", "expected a whole number"),
        ("e/mybot@greedy=1", "expected true or false"),
        ("e/mybot@style=é", "ASCII"),
        ("e/mybot@stuck=1,stuck=2", "twice"),
        ("e/mybot@stuck", "name=value"),
        ("sample:dump@stuck=1", "has no parameters"),
        ("lone.py@n=2147483648", "limit"),
        ("lone.py@é=1", "cannot name a parameter"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_override_is_refused(reference, said):
    with pytest.raises(BadInput, match=said):
        find_bot(reference)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("a = inf", "finite"),
        ("a = [1]", "expected a number, true"),
        ("a = -2147483648", "limit"),
        (f"a = '{'x' * 1001}'", "limit"),
        ("'a b' = 1", "cannot name"),
        ("a = {min = 0, max = 1}", "default"),
        ("a = {default = 1, min = 0}", "both min and max"),
        ("a = {default = 1, min = 1, max = 1}", "less than max"),
        ("a = {default = 3, min = 0, max = 1}", "out of range"),
        ("a = {default = 1, min = 0.5, max = 2}", "with a decimal point"),
        ("a = {default = true, min = 0, max = 1}", "only a number"),
        ("\n".join(f"p{n} = 1" for n in range(1001)), "1,000 parameters"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_declaration_is_refused(referee, line, said):
    referee.write("e/mybot/bot.toml", f"command = 'x'\n[params]\n{line}")
    with pytest.raises(BadInput, match=f"bot.toml: params.*{said}"):
        find_bot("e/mybot")


def test_a_match_without_the_parameter_is_excluded_alone(referee):
    referee.write("e/other/bot.toml", "command = 'x'")
    entries = find_bots(["e/*@stuck=6"], referee.folder)
    assert [bot.name for bot in entries.bots] == ["mybot@stuck=6"]
    assert [gone.bot for gone in entries.excluded] == ["other@stuck=6"]


def test_a_tuned_bot_is_the_one_that_its_reference_finds():
    start, more = "e/mybot@greedy=false,stuck=1", {"stuck": 1e-07, "Depth": 3}
    assert with_params(find_bot(start), more) == find_bot(reference_with(start, more))


def test_a_sample_is_known_by_its_overrides_alone():
    plain, varied = find_bot("sample:tracker"), find_bot("sample:tracker@stuck=6")
    undeclared = replace(plain, params=(), ranges=())
    assert digest_from(undeclared, {}) == digest_from(plain, {}) != digest_from(varied, {})
    assert (samples.renewed(undeclared), samples.renewed(varied)) == (plain, varied)
    assert (sample_behind(plain), sample_behind(varied)) == ("tracker", None)
    assert not same_files(*(replace(bot, likeness="sample:tracker") for bot in (plain, varied)))


def test_a_copy_of_a_sample_with_other_defaults_is_not_untouched(referee):
    for name in ("bot.py", "bot.toml"):
        text = (samples.FOLDER / "tracker" / name).read_text()
        referee.write(f"copy/{name}", text)
    assert likeness_of(find_bot("copy"), Written(), None) == "sample:tracker"
    referee.write("copy/bot.toml", text.replace("default = 4.0", "default = 5.0"))
    assert likeness_of(find_bot("copy"), Written(), None) != "sample:tracker"


@pytest.mark.slow
def test_each_form_is_sent_its_own_values(referee):
    good = ["e/mybot@stuck=6", "packed.zip@stuck=6", "lone.py@stuck=6"]
    table = referee.json("run", *good, "e/mybot", "--series", "1", "--out", "r.db")
    assert [one["bot"] for one in table["standings"] if one["faults"]] == ["mybot"]
    assert len(table["standings"]) == 4


@pytest.mark.slow
def test_an_override_is_an_entry_and_a_default_is_a_version(referee):
    referee("run", "e/mybot@stuck=6", "sample:tracker@stuck=6", "--series", "1", "--out", "r.db")
    six, other = "mybot@stuck=6", "mybot@stuck=6,greedy=false"
    adding = ["--add", "e/mybot@stuck=6.0", "--add", f"e/{other}", "--add", "sample:tracker"]
    referee("update", "r.db", *adding)
    tracker = {"tracker@stuck=6": 1, "tracker": 1}
    assert stored(referee) == tracker | {six: 1, other: 1}
    with open_results(referee.folder / "r.db") as results:
        for name in tracker:
            assert results.names[results.find_bot(f"sample:{name}")] == name
    referee.write("e/mybot/bot.toml", TOML.replace("greedy = true", "calm = true"))
    table = referee.json("update", "r.db")
    assert stored(referee) == tracker | {six: 2}
    assert [gone["bot"] for gone in table["excluded"]] == [other]
