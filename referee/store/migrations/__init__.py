"""Brings what an earlier release stored up to this release's format."""

import sqlite3
from pathlib import Path


def view(path: Path, database: sqlite3.Connection, version: int) -> None:
    """For a reader. The tables are made in memory, and no file is touched."""
    raise NotImplementedError


def migrate(path: Path, database: sqlite3.Connection, version: int) -> None:
    """Call it inside a transaction."""
    raise NotImplementedError
