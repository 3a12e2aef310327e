"""The author's pages of the manual, turned from Markdown into HTML for the site."""

import posixpath
import re
from collections import Counter
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from referee.bots import samples

# A wheel has the manual inside the package, and a checkout beside it, as with the samples.
ROOT = samples.FOLDER.parent


class ManualPage(NamedTuple):
    file: str  # pyproject.toml must put it in the wheel
    label: str
    about: str


# By the last part of the address. This is the only list of what the site serves.
PAGES = {
    "tutorial": ManualPage(
        "docs/guides/first-bot.md", "Tutorial", "Write a first bot, step by step."
    ),
    "python": ManualPage(
        "docs/reference/bot.md", "Python", "Look up what view holds, and how to make each move."
    ),
    "rules": ManualPage(
        "docs/reference/rules.md", "Rules", "Learn how the game is played and scored."
    ),
    "improving": ManualPage(
        "docs/guides/better-bot.md", "Improving", "Find out whether a change made your bot better."
    ),
    "languages": ManualPage(
        "docs/reference/samples.md", "Kits", "Start from a working bot in another language."
    ),
    "protocol": ManualPage(
        "protocol.md", "Protocol", "See the messages that a bot and the referee send each other."
    ),
}
_NAMES = {page.file: name for name, page in PAGES.items()}


class Article(NamedTuple):
    title: str
    sections: list[tuple[str, str]]  # the id and text of each main heading
    body: Markup


@cache
def article(name: str) -> Article:
    file = PAGES[name].file
    markdown = MarkdownIt("commonmark", {"html": False, "highlight": _coloured})
    markdown.enable("table").disable("image")
    tokens = markdown.parse((ROOT / file).read_text(encoding="utf-8"))
    headings, seen = [], Counter[str]()
    for place, token in enumerate(tokens):
        token.attrs.pop("style", None)  # a column's alignment, which the site's policy forbids
        if token.type == "heading_open":
            text = "".join(one.content for one in tokens[place + 1].children or ())
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            token.attrs["id"] = anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1
            headings.append((token.tag, anchor, text))
        _point_links(token.children or [], file)
    sections = [(anchor, text) for tag, anchor, text in headings if tag == "h2"]
    # The first three tokens are the title, which the template shows.
    body = markdown.renderer.render(tokens[3:], markdown.options, {})
    return Article(headings[0][2], sections, Markup(body))


def _point_links(tokens: list[Token], file: str) -> None:
    """A link to a page that the site does not serve becomes plain text."""
    tag = "a"
    for token in tokens:
        if token.type == "link_open":
            address = _address(str(token.attrs["href"]), file)
            token.tag = tag = "a" if address else "span"
            token.attrs = {"href": address} if address else {"class": "elsewhere"}
        elif token.type == "link_close":
            token.tag = tag


def _address(link: str, file: str) -> str | None:
    parts = urlsplit(link)
    if parts.scheme or not parts.path:
        return link
    name = _NAMES.get(posixpath.normpath(posixpath.join(posixpath.dirname(file), parts.path)))
    return name and name + (f"#{parts.fragment}" if parts.fragment else "")


def _coloured(code: str, language: str, _: str) -> str:
    formatter = HtmlFormatter(nowrap=True, classprefix="code-")
    return str(highlight(code, get_lexer_by_name(language or "text"), formatter))
