import json
import tomllib
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.errors import BadInput
from referee.game.presets import resolve
from referee.game.rules import RulesError
from referee.toml_input import read_toml

LONG_KEY = "a" + ".a" * 2000 + " = 1\n"
BOMBS = {
    "one long key": (LONG_KEY, "16 levels"),
    "many long keys": ("".join(f"k{n}{'.a' * 989}=1\n" for n in range(20)), "16 levels"),
    "quoted parts": ("a" + " . 'b' .\t\"c\"" * 1000 + " = 1", "16 levels"),
    "a heading": ("[a" + ".a" * 2000 + "]", "16 levels"),
    "after odd strings": ("x = ['''a'''', \"\"\"#\\\"\"\"\"\"\"] # '''\n" + LONG_KEY, "16 levels"),
    "many short keys": ("".join(f"k{n}{'.a' * 9}=1\n" for n in range(6000)), "50,000 keys"),
    "many tables": ("a = [" + "{}," * 60_000 + "]", "50,000 keys"),
    "deep lists": ("a = " + "[" * 5000, "16 levels"),
    "deep tables": ("a = " + "{a.a.a.a.a.a.a.a = " * 150 + "1" + "}" * 150, "a: .*16 levels"),
    "hexadecimal": ("seed = 0x" + "f" * 9000, "seed: .*4,300 digits"),
    "decimal": ("seed = " + "9" * 9000, "4,300 digits"),
    "within a list": ("rules.wild = [0b" + "1" * 20_000 + "]", "rules: .*4,300 digits"),
    "a long word": (f"command = '{'x' * 200_000}'", "command: .*131,072 characters"),
    "a long name twice": (f"['{'x' * 5000}']\n" * 2, r"not valid TOML.*\(at line 2"),
}


@pytest.mark.parametrize("shape", BOMBS)
def test_a_costly_file_is_refused_briefly_and_in_little_memory(tmp_path, shape):
    text, message = BOMBS[shape]
    (tmp_path / "bot.toml").write_text(text)
    tracemalloc.start()
    try:
        with pytest.raises(BadInput, match=message) as refused:
            read_toml(tmp_path / "bot.toml")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    assert len(str(refused.value)) < len(str(tmp_path)) + 300


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from(["'", '"', "\\", "#", "\n", ".a" * 20, "''", '""'])).map("".join))
def test_strings_and_comments_neither_count_as_keys_nor_hide_them(tmp_path_factory, inside):
    path = tmp_path_factory.getbasetemp() / "strings.toml"
    quoted = [quote + inside + quote for quote in ("'", '"', "'''", '"""')]
    for value in (*quoted, json.dumps(inside), f"1 #{inside}"):
        try:
            expected = tomllib.loads(f"x = {value}\n")
        except tomllib.TOMLDecodeError:
            continue
        path.write_text(f"x = {value}\n")
        assert read_toml(path) == expected
        path.write_text(f"x = {value}\n{LONG_KEY}")
        with pytest.raises(BadInput, match="a dotted key"):
            read_toml(path)


def test_a_value_that_python_cannot_write_out_is_still_an_error_in_the_rules():
    with pytest.raises(RulesError, match="wild must be text"):
        resolve(overrides={"wild": 16**9000})
    with pytest.raises(RulesError, match="classic is for 2 to 5"):
        resolve(players=16**9000)
