"""Removes folders in which a stranger's build has run."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SCRATCH = "referee-"  # how the name of a scratch folder begins


def remove(top: Path) -> None:
    """As much of it as can be, however deep it is and whatever its modes."""
    with suppress(RecursionError):
        shutil.rmtree(top, ignore_errors=True)
    # Each folder is moved to the top before it is emptied, so that no path grows long.
    left = [top] if os.name == "posix" and os.path.isdir(top) and not os.path.islink(top) else []
    while left:
        with suppress(OSError):
            (folder := left.pop()).chmod(0o700)
            for path in list(folder.iterdir()):
                if path.is_symlink() or not path.is_dir():
                    path.unlink()
                else:
                    path.chmod(0o700)
                    left.append(path.rename(top / secrets.token_hex(8)))
            folder.rmdir()
    with suppress(OSError):
        top.rmdir()


@contextmanager
def scratch(within: Path | None = None) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix=SCRATCH, dir=within))
    try:
        yield folder
    finally:
        remove(folder)
