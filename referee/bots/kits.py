"""The sample bots that `referee new` copies for an author to start from."""

import os
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from referee.bots import samples
from referee.bots.files import walk
from referee.bots.languages import BUILT_IN
from referee.errors import BadInput, unknown
from referee.host import toolchains
from referee.host.launch import not_installed


class Kit(NamedTuple):
    label: str
    sample: str
    strategy: str  # the file to edit
    programs: tuple[str, ...] = ()

    def missing(self) -> list[str]:
        """What to install before it can play."""
        return [not_installed(program) for program in self.programs if not toolchains.find(program)]

    def copy_to(self, folder: Path) -> None:
        home = samples.FOLDER / self.sample
        try:
            if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
                raise BadInput(f"{folder}: already exists; name a new or empty folder")
            for source in _sources(home):
                copy = folder / source.relative_to(home)
                copy.parent.mkdir(parents=True, exist_ok=True)
                with copy.open("xb") as file:
                    file.write(source.read_bytes())
        except OSError as error:
            raise BadInput(f"{folder}: cannot write a bot there: {error.strerror}") from None

    def zipped(self) -> bytes:
        """What `copy_to` writes, in a folder called mybot."""
        home, packed = samples.FOLDER / self.sample, BytesIO()
        with ZipFile(packed, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            for source in _sources(home):
                archive.write(source, Path("mybot", source.relative_to(home)))
        return packed.getvalue()


KITS = {
    name: Kit(language.title, language.sample, language.file, tuple(language.programs))
    for name, language in BUILT_IN.items()
}
_NICKNAMES = {"js": "javascript", "py": "python", "golang": "go", "c++": "cpp", "c#": "csharp"}


def find(language: str) -> Kit:
    language = language.strip().lower()
    language = _NICKNAMES.get(language, language)
    if language not in KITS:
        raise BadInput(unknown("language", language, KITS))
    return KITS[language]


def of_sample(given: str) -> Kit:
    """Any sample as a kit, named with or without `sample:`."""
    name = samples.sample(given.strip().lower().removeprefix("sample:")).path
    return KITS.get(name) or KITS["python"]._replace(sample=name)


def reference_to(folder: Path) -> str:
    """Spelt so that it is not taken for an option, a sample or a home folder."""
    return f"./{folder}" if str(folder).lower().startswith(("-", "sample:", "~")) else str(folder)


def _sources(home: Path) -> list[Path]:
    """Someone may have built a kit in place. Its .gitignore names what that leaves at the top."""
    ignore = home / ".gitignore"
    products = ignore.read_text().replace("/", "").split() if ignore.exists() else []
    return [file for file in walk(home) if file.relative_to(home).parts[0] not in products]
