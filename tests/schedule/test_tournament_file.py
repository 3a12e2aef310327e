import os
from pathlib import Path
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from referee.errors import BadInput
from referee.league.tournaments import draft_duel, draft_gauntlet
from referee.schedule import tournament_file
from referee.schedule.tournament_file import check_size, read_draft, read_settings
from referee.tools.check.checklist import exam_for
from referee.tools.play import gather
from tests.hosted import entry
from tests.support import ROOT

BOTS = 'bots = ["sample:keeper", "sample:dump"]\n'


@pytest.fixture
def read(tmp_path):
    def read(text, **flags):
        path = tmp_path / "autumn.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        draft = read_draft(path, flags)
        read.bots = draft.entries.bots
        return replace(draft.settings, references=None)  # which are kept as they were typed

    return read


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bots = [", "not valid TOML"),
        ("bots =\xa0[]", "no-break space"),
        ("name = \u201cx\u201d", "left double quotation mark"),
        ("", "bots"),
        (BOTS + "serie = 3", "unknown key 'serie'; did you mean 'series'"),
        (BOTS + 'series = "3"', "series: expected a whole number, got text"),
        (BOTS + "move_ms = 5", r"move_ms belongs under \[limits\]"),
        ("[rules]\n" + BOTS, "bots belongs above the first"),
        (BOTS + "series = true", "series: expected a whole number"),
        (BOTS + "series = 0", "series: expected a whole number of at least 1"),
        (BOTS + "series = 1\nSeries = 2", "series is given twice"),
        (BOTS + "seed = 1.5", "seed: expected"),
        (BOTS + 'rules.preset = "clasic"', "did you mean 'classic'"),
        (BOTS + "rules.handsize = 3", r"\[rules\].*did you mean 'hand_size'"),
        (BOTS + 'rules.scoring = "win"', "did you mean 'wins'"),
        (BOTS + 'rules.skip = "8"', "wild and skip"),
        (BOTS + "limits.move = 3", r"\[limits\].*did you mean 'move_ms'"),
        (BOTS + "table_size = 6", "table_size = 6 is not allowed: classic is for 2 to 5"),
        (BOTS + "table_size = 3", "too few bots"),
        (BOTS + "series = 999999999", "past the limit of 1,000,000,000"),
        (BOTS + "rules.hands = 99999", "100,000 hands a match"),
        (BOTS + 'sandbox = true\nsandbox_read = ["nowhere"]', "sandbox_read.*nowhere"),
        (BOTS + "#" * 2**20, "limit of 1 MiB"),
        (BOTS + "seed = 0x" + "f" * 9000, "seed: a number is past the limit"),
        (BOTS + "rules.preset" + ".a" * 2000 + " = 1", "limit of 16 levels"),
        (BOTS + "series = 2000000\nseries_per_match = 1", "limit of 2,000,000; .* opponents"),
        ('bots = ["sample:keepr", "sample:dump"]', r"bots\[0\].*did you mean 'keeper'"),
        ('bots = ["sample:dump", "keeper"]', r"bots\[1\].*did you mean 'sample:keeper'"),
        ('bots = ["sample:dump", "entries/*"]', "matches no folder"),
        ('bots = ["sample:dump", "."]', "no bot.toml"),
        ('bots = ["sample:dump", {command = "a", wire = "jsn"}]', "did you mean 'json'"),
        ('bots = ["sample:dump", {command = "\'a"}]', "command: no closing quotation"),
        ('bots = ["sample:dump", {name = "a"}]', "command"),
        ("bots = [" + '"sample:dump",' * 5001 + "]", "limit of 5,000 bots"),
        (BOTS + "opponents = 3", "opponents"),
        (BOTS + "opponents = 4\nmax_tables = 500", "cannot be combined with max_tables"),
    ],
    ids=lambda value: str(value).removeprefix(BOTS)[:40],
)
def test_bad_input_names_the_file_and_the_key(read, text, message):
    with pytest.raises(BadInput, match=f"autumn.toml: .*{message}"):
        read(text)


def test_the_annotated_example_shows_the_defaults(read):
    shown = read((ROOT / "tournaments" / "classic.toml").read_text(), seed=1)
    default = read('bots = ["sample:keeper", "sample:dump", "sample:random"]', seed=1)
    assert (default.name, replace(default, name="Classic")) == ("autumn", shown)


def test_a_file_as_people_save_it_gives_the_same_plan(read):
    clean = BOTS + 'seed = 7\n[rules]\npreset = "switch"\n'
    typed = 'Bots = ["Sample:Keeper", "sample:DUMP"]\nSEED = "7"\n[Rules]\nPreset = "Switch"'
    assert (read("\ufeff" + typed.replace("\n", "\r\n")), read.bots) == (read(clean), read.bots)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_file_is_read_in_the_encodings_that_editors_use(read, encoding, ending):
    assert read(f'{BOTS}name = "Été ©"\n'.replace("\n", ending).encode(encoding)).name == "Été ©"


def test_settings_hold_no_seed_unless_one_was_chosen(read):
    assert read(BOTS).seed is None  # each round then draws its own


def test_flags_win_over_the_file(read):
    plan = read(BOTS + "series = 3\nrules.hands = 2", series=4, preset="switch", seed=None)
    assert (plan.series, plan.rules.preset, plan.rules.hands) == (4, "switch", 2)


def test_the_default_fault_penalty_follows_the_scoring(read):
    rules = ["", 'rules.scoring = "wins"', 'rules.preset = "countdown"']
    assert [read(BOTS + line).limits.fault_penalty for line in rules] == [100, 1, 10]


def test_every_kind_of_reference(read, referee):
    referee.write("alice/bot.toml", 'name = "Alice"\ncommand = "node \'my bot.js\'"\nwire = "JSON"')
    referee.write("entries/zed/Bot.TOML", 'name = "Alice"\ncommand = ["./zed"]')
    referee.write("entries/amy.py", "")
    referee.write("entries/notes.txt", "")
    referee.write("bob.py", "")
    references = '"alice", "bob.py", "entries/*", {name = "bob", command = "x"}, "sample:dump"'
    read(f"bots = [{references}]")
    bots = read.bots
    assert [bot.name for bot in bots] == ["Alice", "bob", "amy", "zed", "bob#2", "dump"]
    assert (bots[0].command, bots[0].wire) == (("node", "my bot.js"), "json")
    assert Path(bots[4].path) == referee.folder


def test_an_accented_name_survives_an_ascii_locale(referee):
    inline = '{name = "Léa", command = "léa"}'
    entry(referee.folder / "zoe", "good", 'name = "Zoë"')
    referee.write("t.toml", f'bots = ["zoe", "sample:dump", {inline}]\nseries = 1\nname = "Été"')
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shown = referee("run", "t.toml", env=env).stdout
    assert (" Zoë " in shown, "Léa: its command needs a UTF-8 locale" in shown) == (True, True)


def test_the_command_refuses_bad_input_and_harms_no_file(referee):
    taken = referee.write("taken.db", "precious")
    two = ["sample:dump", "sample:keeper"]
    for arguments, message in [
        (["run", "missing.toml"], "missing.toml: no such file"),
        (["run", *two, "--out", "taken.db"], "taken.db: already exists"),
        (["run", *two, "--out", "taken.db/r.db"], "taken.db/r.db: cannot be created"),
        (["run", "sample:dump"], "too few bots"),
        (["resume", "taken.db"], "taken.db: not a results file"),
        (["duel", *two, "--with", "sample:dump"], "--with is for tables of three"),
        (["rules", "maumau"], "did you mean 'mau-mau'"),
    ]:
        done = referee(*arguments, status=2)
        assert (done.stdout, done.stderr.count("\n")) == ("", 1)
        assert message in done.stderr
    assert (list(referee.folder.iterdir()), taken.read_text()) == ([taken], "precious")


@pytest.mark.parametrize(("hands", "per_match"), [(10, 10), (10_000, 10), (20_000, 5), (50_001, 1)])
def test_with_no_file_to_lower_it_in_a_match_is_fitted_to_the_limit(referee, hands, per_match):
    rules = str(referee.write("big.toml", f"rules.hands = {hands}"))
    two, flags = ["sample:dump", "sample:keeper"], {"preset": rules, "table_size": None}
    duel = draft_duel(two, [], flags | {"series": None}, None, 10**7)
    league = read_draft(None, flags | {"bots": two})
    assert duel.settings.series_per_match == league.settings.series_per_match == per_match


@pytest.mark.parametrize(
    "settings_of",
    [
        lambda flags: draft_duel(["sample:dump", "sample:keeper"], [], flags).settings,
        lambda flags: draft_gauntlet(["sample:dump"], ["sample:keeper"], flags).settings,
        lambda flags: gather([], flags).settings,
        lambda flags: exam_for(flags).settings,
    ],
    ids=["duel", "gauntlet", "play", "check"],
)
def test_a_rules_file_is_read_once_and_means_the_same_to_each(referee, monkeypatch, settings_of):
    text = "table_size = 3\nuploads = true\nreuse = false\nlimits.move_ms = 7"
    file, read = referee.write("rules.toml", text), Mock(wraps=tournament_file.read_toml)
    monkeypatch.setattr(tournament_file, "read_toml", read)
    settings = settings_of({"preset": str(file)})
    assert read.call_count == 1
    assert (settings.rules.players, settings.limits.move_ms) == (3, 7)
    assert (settings.intake.uploads, settings.reuse) == (True, False)


def test_opponents_bring_a_large_league_within_the_limit_on_matches():
    check_size(read_settings(None, {}), 1000, "t.toml")
    with pytest.raises(BadInput, match=r"2,002,000 matches, .* with opponents"):
        check_size(read_settings(None, {}), 1001, "t.toml")
    check_size(read_settings(None, {"opponents": 50}), 5000, "t.toml")


def test_a_gauntlet_is_sized_by_its_own_tables_and_a_duel_has_no_limit_on_matches():
    two, long = ["sample:dump", "sample:keeper"], {"series_per_match": 1, "series": 250_000}
    draft_gauntlet(two * 2, two[:1], long)
    with pytest.raises(BadInput, match="2,500,000 matches"):
        draft_gauntlet([*two, *two, "sample:random"], two[:1], long)
    assert draft_duel(two, [], {}, max_hands=10**9).settings.series == 50_000_000
