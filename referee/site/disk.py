"""What a site goes on doing as its disk fills, and what the staff are told."""

import shutil
from pathlib import Path

MB = 1024 * 1024
TRIALS_NEED = 512 * MB  # so that trials are the first to stop, and the staff hear in good time
KEPT_FREE = 256 * MB  # by deleting the files of rejected uploads
UPLOADS_LEAVE = MB  # for the databases


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def shortage(free: int, largest_upload: int) -> str:
    """It is empty if there is room enough."""
    if free >= TRIALS_NEED:
        return ""
    if free < UPLOADS_LEAVE:
        return "the disk is full, so uploads and trials are refused. Free some space now"
    uploads = (
        "large uploads are" if free < largest_upload + UPLOADS_LEAVE else "uploads may soon be"
    )
    return (
        f"the disk is nearly full, with {free // MB:,} MB free. Trials are refused until it has "
        f"{TRIALS_NEED // MB} MB, and {uploads} refused too. Free some space"
    )
