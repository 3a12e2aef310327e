"""A game against an entrant's own bot has a folder, for a copy of it. Nothing else is stored."""

from pathlib import Path

from referee.bots import folders
from referee.store.private.database import Database

# Anybody on the machine may see a path, and a link's whole hash would give the key to its forms.
_OF_A_LINK = 16


def folder_name(link: str, game: str) -> str:
    """It says whose it is in a way that a renaming does not change."""
    return f"{link[:_OF_A_LINK]}-{game}"


class GameFolders:
    def __init__(self, database: Database) -> None:
        self._database = database

    def path_of(self, name: str) -> Path:
        return self._database.folder / "games" / name

    def names(self) -> set[str]:
        return {folder.name for folder in self._database.folder.glob("games/*")}

    def remove(self, names: set[str]) -> None:
        for name in names:
            folders.remove(self.path_of(name))

    def remove_strays(self) -> None:
        """Those of people whose link no longer works."""
        names = self.names()
        links = {link[:_OF_A_LINK] for (link,) in self._database.read("SELECT hash FROM links")}
        self.remove({name for name in names if name[:_OF_A_LINK] not in links})
