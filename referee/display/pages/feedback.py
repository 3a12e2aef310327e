"""`referee feedback`: a private page for each entry."""

import os
import re
from collections import Counter
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from unicodedata import normalize

from msgspec.structs import asdict

from referee.display.pages.paths import PathHider
from referee.display.pages.private import Entrants
from referee.display.pages.templating import save, templates
from referee.errors import BadInput
from referee.results.findings import findings_of
from referee.store.reader import Results

_MARK = b'<meta name="generator" content="referee feedback">'
_LETTERS = 50  # of a file's name, at up to four bytes each
# Windows keeps these for devices, and a web server shows `index` to all who ask for the folder.
_RESERVED = re.compile(r"(con|prn|aux|nul|(com|lpt)\w|index) *(\..*)?", re.IGNORECASE)


def render(results: Results, name: str) -> str:
    return _pages(results)[1](name)


def write(results: Results, folder: Path) -> dict[str, Path]:
    """Returns each entry's page. Nothing is written if a file of somebody else's is in the way."""
    names, page_of = _pages(results)
    paths = {name: folder / file for name, file in file_names(names).items()}
    try:
        for path in paths.values():
            if os.path.lexists(path) and not _is_ours(path):
                raise BadInput(
                    f"{path}: is not a feedback page, and is never overwritten; "
                    "move it, or choose another folder"
                )
        folder.mkdir(parents=True, exist_ok=True)
        for name, path in paths.items():
            page = page_of(name)
            path.unlink(missing_ok=True)
            save(page, path)
    except FileExistsError:
        raise BadInput(f"{folder}: is a file; --out takes a folder") from None
    except OSError as error:
        raise BadInput(f"{error.filename or folder}: {error.strerror}") from None
    return paths


def left_over(folder: Path, written: dict[str, Path]) -> list[Path]:
    """Pages from an earlier time, which are now out of date."""
    others = sorted(set(folder.glob("*.html")) - set(written.values()))
    return [path for path in others if os.access(path, os.R_OK) and _is_ours(path)]


def file_names(names: list[str]) -> dict[str, str]:
    """Distinct on every system. A name that will not do as it is gets a code of its own."""
    stems = {name: re.sub(r"[^\w .-]|^[ .-]", "_", name)[:_LETTERS] for name in names}
    uses = Counter(map(_folded, names))
    for name, stem in stems.items():
        if stem != name or uses[_folded(name)] > 1 or _RESERVED.fullmatch(name):
            code = sha256(name.encode(errors="backslashreplace")).hexdigest()[:12]
            stems[name] = f"{stem.replace('.', '_')}~{code}"
    return {name: f"{stem}.html" for name, stem in stems.items()}


def _pages(results: Results) -> tuple[list[str], Callable[[str], str]]:
    hide, summaries = PathHider(results), list(results.summaries())
    entrants = Entrants(results, hide, summaries, findings_of(results, summaries=summaries))
    template = templates(results, hide).get_template("own.html")
    cuts = template.globals["cuts"]

    def page_of(name: str) -> str:
        """Only the names on it, or the folder would grow with the square of the league."""
        view = entrants.view(name)
        met = [other for _, _, other in view.opponents["bots"]] if view.opponents else cuts
        return template.render(asdict(view), cuts={one: cuts[one] for one in met if one in cuts})

    return entrants.names, page_of


def _folded(name: str) -> str:
    return normalize("NFKD", name.upper().casefold())


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return _MARK in file.read(200)
