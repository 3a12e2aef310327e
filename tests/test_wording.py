"""Messages, pages and the manual use the glossary's words, and not the code's own."""

import ast
import re
from pathlib import Path

from referee.display.narration import plain_exit

ROOT = Path(__file__).parent.parent
# Words with an innocent meaning too, such as "block" and "table", are left to the reader's eye.
BANNED = re.compile(
    r"(?<![\w-])((un)?confined|admission|admitted|greeted|turned\s+away|told\s+apart"
    r"|line-?ups?|stints?|fixtures?)(?![\w-])",
    re.IGNORECASE,
)
SQL = re.compile(r"\b(SELECT|FROM|INTO|UPDATE|TABLE|INDEX|JOIN|WHERE)\b")
NOT_PROSE = {
    ".html": r"\{#.*?#\}|<[^>]*>",
    ".md": r"```.*?```|`[^`]*`|\]\([^)]*\)",
}


def quoted(code):
    return re.findall(r'"[^"\n]*"|`[^`]*`', code)


def phrases(path):
    """A string with no space in it is a key or a name, and is left out."""
    text = path.read_text(encoding="utf-8")
    if not BANNED.search(text):
        return []
    if path.suffix in NOT_PROSE:
        text = re.sub(NOT_PROSE[path.suffix], " ", text, flags=re.DOTALL)
        code = r"\{%.*?%\}|\{\{.*?\}\}"
        text = re.sub(code, lambda found: " ".join(quoted(found[0])), text, flags=re.DOTALL)
        return [text]
    if path.suffix == ".js":
        strings = [re.sub(r"\$\{.*?\}", "", one) for one in quoted(text)]
    else:
        nodes = list(ast.walk(ast.parse(text)))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        strings = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    spaced = [one for one in strings if isinstance(one, str) and " " in one]
    return [one for one in spaced if not SQL.search(one)]


def banned_in(paths):
    assert paths
    return [
        f"{path.relative_to(ROOT)}: {found[0]}"
        for path in paths
        for phrase in phrases(path)
        for found in BANNED.finditer(phrase)
    ]


def test_no_message_or_page_uses_a_banned_word():
    paths = [path for end in ("py", "html", "js") for path in ROOT.glob(f"referee/**/*.{end}")]
    assert banned_in(paths) == []


def test_the_manual_uses_no_banned_word():
    assert banned_in([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]) == []


def test_a_page_says_what_an_exit_status_means():
    assert plain_exit("exited with status 1: KeyError") == "stopped with an error: KeyError"
    assert plain_exit("exited with status 0xC0000005") == "stopped with an error"
    assert plain_exit("exited with status 0") == "exited with status 0"
