"""Imports run one way, as docs/architecture.md draws them."""

import ast
import collections.abc
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter

import pytest

from tests.support import ROOT

BASE = {"errors", "extras", "game", "protocol", "text_input", "toml_input"}
LAYERS = ["host", "bots", "schedule", "store", "results", "league", "tools", "display"]
LAYERS += ["site", "cli", "api"]
ALLOWED = {
    "__init__": set(),
    "__main__": {"cli"},
    "errors": set(),
    "game": set(),
    "protocol": set(),
    "extras": {"errors"},
    "text_input": set(),
    "toml_input": {"errors", "text_input"},
    "bot": {"game", "protocol"},
    "arrays": {"extras", "game"},
    "env": {"arrays", "bot", "extras", "game"},
} | {layer: BASE | set(LAYERS[:place]) for place, layer in enumerate(LAYERS)}
ALLOWED["results"].add("bot")  # a stored position is given as an author's `Game`
ALLOWED["results"].add("arrays")  # for playouts, so nothing that plays a tournament may use it
ALLOWED["site"].add("bot")  # a trial plays the simplest samples in its own process
ALLOWED["api"] |= {"bot"}
SOURCES = sorted((ROOT / "referee").rglob("*.py"))


@cache
def nodes_of(path):
    return list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def imports(path):
    for node in nodes_of(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def part_of(path):
    return path.relative_to(ROOT / "referee").parts[0].removesuffix(".py")


def test_imports_run_one_way():
    for path in SOURCES:
        used = {name.split(".")[1] for name in imports(path) if name.startswith("referee.")}
        if path.name == "program_seat.py":  # which `bot` imports only to start a program
            used -= {"bots", "errors", "host"}
        if path.name == "catching_up.py":  # a migration ends by applying what was left undone
            used -= {"league"}
        assert used <= ALLOWED[part_of(path)] | {part_of(path), "__version__"}, path


def test_no_two_modules_import_each_other():
    names = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in SOURCES}
    uses = {
        name: {*imports(path), *(used.rpartition(".")[0] for used in imports(path))} & {*names}
        for name, path in names.items()
        if not name.startswith("referee.game.")  # whose types name each other
    }
    assert len(list(TopologicalSorter(uses).static_order())) >= len(uses)


def test_a_class_name_means_one_thing():
    classes = Counter(
        node.name
        for path in SOURCES
        for node in nodes_of(path)
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    classes.subtract(["Results", "Error"])  # public in `api`, where they are read as `api.Error`
    classes.update(collections.abc.__all__)
    assert [name for name, times in classes.items() if times > 1] == []


def test_the_game_is_pure_and_knows_no_preset_by_name():
    for path in (ROOT / "referee" / "game").glob("*.py"):
        used = {name.split(".")[0] for name in imports(path)}
        assert not used & {"os", "sys", "io", "time", "random", "trio", "pathlib"}, path
    assert "preset" not in (ROOT / "referee" / "game" / "hand.py").read_text()


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("sample_bots/*/*.py")), ids=lambda p: p.parent.name
)
def test_a_sample_uses_only_the_public_module(path):
    modules = {name.rpartition(".")[0] for name in imports(path) if name.startswith("referee")}
    assert modules == {"referee.bot"}
