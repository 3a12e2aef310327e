"""What the pages share. Whatever a template prints passes through `plain` and is escaped."""

import os
import re
import shutil
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from importlib.resources import files
from itertools import pairwise, takewhile
from operator import eq
from pathlib import Path
from secrets import token_hex
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.bccache import Bucket, BytecodeCache
from markupsafe import Markup

from referee import __version__
from referee.display import figures
from referee.display.faces import faces_for
from referee.display.narration import plain_exit, with_faces
from referee.display.pages.paths import PathHider
from referee.display.terminal.faults import evidence
from referee.display.text import command, count, plain, plain_lines
from referee.display.verdicts import title
from referee.errors import BadInput
from referee.game.rules import Rules
from referee.host.diagnosis import for_entrant
from referee.results.findings import name_of
from referee.results.gate import PUBLIC, Gate
from referee.store.reader import Results

_SITE = "referee.site"
_STYLES = ["page.css", "charts.css", "narrow.css", "viewer.css"]
_SCRIPTS = ["elements.js", "tables.js", "finder.js", "opponents.js", "history.js"]
_SCRIPTS += ["expected.js", "felt.js", "address.js", "viewer.js"]
_SITE_SCRIPTS = ["replies.js", "live.js", "site.js", "session.js"]
_SITE_SCRIPTS += ["staff.js", "people.js", "roster.js", "reveal.js"]
_EDITOR = ["editor_syntax.js", "editor_text.js", "editor_drafts.js", "editor_requests.js"]
_EDITOR += ["replies.js", "editor_gap.js", "editor_trials.js", "editor_rivals.js", "editor.js"]
_SHORT = 6  # letters at the start that there is always room for
_WORD = 10  # a longer word is cut within itself


def is_page(path: Path, kind: str) -> bool:
    """Whether we wrote it, as that kind of page."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return f'<meta name="generator" content="referee {kind}">'.encode() in file.read(200)


def check_replaceable(path: Path, kind: str) -> None:
    try:
        if os.path.lexists(path) and not is_page(path, kind):
            raise BadInput(
                f"{path}: is not a {kind} page, and is never overwritten; "
                "move it, or choose another place"
            )
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def save(page: str, out: Path) -> None:
    """Whole or not at all, so an earlier page stays until this one is written."""
    aside = out.parent / f".{token_hex(8)}.new"
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        aside.write_bytes(page.encode())
        if out.exists():
            shutil.copymode(out, aside)
        aside.replace(out)
    except OSError as error:
        raise BadInput(f"{out}: cannot be created: {error.strerror}") from None
    finally:
        with suppress(OSError):
            aside.unlink()


class _Compiled(BytecodeCache):
    """A site has new templates for each snapshot, and compiling them is most of a small one's cost.

    Jinja uses the code that is kept here only if the template's source is still the same.
    """

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        if code := self._code.get(bucket.key):
            bucket.bytecode_from_string(code)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _Compiled()


def _of_this_league(write: Callable[..., object]) -> Callable[..., object]:
    """Jinja applies other filters to constants as it compiles, and all leagues share that code."""
    return pass_context(lambda _, *given, **named: write(*given, **named))


def bare_templates(packages: list[str]) -> Environment:
    """With nothing that depends on a results file."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in packages]),
        bytecode_cache=_COMPILED,
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else plain(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.globals["cards_of"] = _cards
    return environment


def content_policy(styles: list[Markup], scripts: list[Markup], *, served: bool) -> str:
    """It allows only these styles and scripts. A page that is served may talk to its own host."""
    talks = "connect-src 'self'; form-action 'self'" if served else "form-action 'none'"
    style, script = (" ".join(map(_digest, sources)) for sources in (styles, scripts))
    return (
        f"default-src 'none'; style-src {style}; script-src {script}; "
        f"img-src data:; base-uri 'none'; {talks}"
    )


def templates(results: Results, hide: PathHider, *, site: bool = False) -> Environment:
    """The site adds the templates, style and script of its own package."""
    packages = [__package__, _SITE] if site else [__package__]
    style, script = joined(__package__, _STYLES), joined(__package__, _SCRIPTS)
    if site:
        style += joined(
            _SITE,
            ["site.css", "staff.css", "people.css", "versions.css", "manual.css", "reveal.css"],
        )
        script += joined(_SITE, _SITE_SCRIPTS)
    styles, scripts, editor = [style], [script], {}
    if site:  # only an entrant's page carries the editor, but all pages have one policy
        styles.append(joined(_SITE, ["editor.css"]))
        scripts.append(joined(__package__, ["elements.js"]) + joined(_SITE, _EDITOR))
        editor = {
            "editor_style": styles[-1],
            "editor_script": scripts[-1],
            "league_key": _league_key(results),
        }
    faces = faces_for(results.plan.rules)
    environment = bare_templates(packages)
    environment.filters |= {
        "count": count,
        "commas": "{:,}".format,
        "evidence": evidence,
        "for_entrant": for_entrant,
        "hide_paths": _of_this_league(hide),
        "lines": lambda text: Markup.escape(plain_lines(text)),
        "mean": _of_this_league(results.plan.measure.write),
        "movement": figures.movement,
        "page_of": _page_of,
        "plain": plain,
        "rank_range": figures.rank_range,
        "time": _time,
        "utc": _utc,
        "plain_exit": plain_exit,
        "wins_as_share": figures.wins_as_share,
        "with_faces": _of_this_league(lambda fault: with_faces(fault, faces)),
    }
    environment.globals |= editor
    environment.globals |= {
        "cards": _cards(results.plan.rules),
        "command": command,
        "cuts": cuts(map(plain, results.names.values())),
        "event": name_of(results) if site else title(results),
        "policy": content_policy(styles, scripts, served=site),
        "script": script,
        "seed": Gate(results, PUBLIC).seed,
        "site": site,
        "style": style,
        "version": __version__,
    }
    return environment


def cuts(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """For each name that starts like another: the part that may be cut short, and the rest."""
    ordered = sorted(set(names))
    shared = dict.fromkeys(ordered, 0)
    for pair in pairwise(ordered):
        alike = len([*takewhile(bool, map(eq, *pair))])
        for name in pair:
            shared[name] = max(shared[name], min(alike, len(name) - 1))
    places = {name: _places(name, shared[name]) for name in ordered if shared[name] > _SHORT}
    endings = Counter(name[at:] for name in places for at in places[name])
    found = {}
    for name, choices in places.items():
        at = next((at for at in choices if endings[name[at:]] == 1), choices[0])
        found[name] = name[:at], name[at:]
    return found


def _places(name: str, differs: int) -> list[int]:
    """Starts of words, back from the first letter that is the name's own."""
    starts = [gap.end() for gap in re.finditer(r"[-_ .#]", name[:differs])][::-1]
    starts = [at for at in starts if at > _SHORT // 2]
    return starts if starts and differs - starts[0] <= _WORD else [differs - 2, *starts]


def _league_key(results: Results) -> str:
    """Tells one league's drafts from another's, even if they have one title and one address."""
    began = results.rounds[min(results.rounds)].started
    return sha256(ascii((results.path.name, began)).encode()).hexdigest()[:16]


def _cards(rules: Rules) -> dict[str, object]:
    faces = faces_for(rules)
    return faces._asdict() | {"order": "".join(faces.ranks)}


def _page_of(name: str) -> str:
    # However they are encoded, a browser takes . and .. for steps in the path.
    return "bots/" + quote(f"{name} " if name in (".", "..") else name, "", errors="replace")


def _utc(when: datetime | str | float) -> datetime:
    if isinstance(when, datetime | str):
        return (datetime.fromisoformat(when) if isinstance(when, str) else when).astimezone(UTC)
    return datetime.fromtimestamp(int(when), UTC)


def _time(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 0}f} ms"


def joined(package: str, names: list[str]) -> Markup:
    folder = files(package) / "assets"
    return Markup("".join((folder / name).read_text(encoding="utf-8") for name in names))


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
