"""Imports run one way, as docs/architecture.md draws them."""

import ast

import pytest

from tests.support import ROOT

BASE = {"errors", "game", "protocol", "toml_input"}
LAYERS = ["host", "tournament", "results", "runner", "display", "cli"]
ALLOWED = {
    "__init__": set(),
    "__main__": {"cli"},
    "errors": set(),
    "game": set(),
    "protocol": set(),
    "toml_input": {"errors"},
    "bot": {"game", "protocol"},
} | {layer: BASE | set(LAYERS[:place]) for place, layer in enumerate(LAYERS)}
SOURCES = sorted((ROOT / "referee").rglob("*.py"))


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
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
        assert used <= ALLOWED[part_of(path)] | {part_of(path), "__version__"}, path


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
