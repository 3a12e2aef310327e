"""A report is posted in public, so it does not say where the organiser keeps things."""

import re
from pathlib import Path

from referee.store.reader import Results

# A drive or a share, perhaps with its backslashes doubled, and then folders, which may hold spaces.
_WINDOWS_FOLDERS = re.compile(
    r"""(?: (?<!\w)[A-Za-z]: | (?<![^\s"'(=]) (\\{1,2})\1 (?:\?\1UNC\1)? [\w.$-]+ (?=\1[^\\]) )
    (?: [\\/]+ [^\\/:*?"<>|\r\n]+ )* [\\/]+""",
    re.VERBOSE,
)


class PathHider:
    """Cuts each absolute path in a text down to its last part, whichever system the run was on."""

    def __init__(self, results: Results) -> None:
        plan = results.plan
        ours = [str(results.path.resolve()), plan.settings.source]
        ours += [version.bot.path for version in results.versions.values()]
        # A space ends a path, unless it is in a folder that we know of.
        folders = {str(up) for path in map(Path, ours) for up in (path, *path.parents)}
        spaced = sorted((f for f in folders if " " in f and f[0] == "/"), key=len, reverse=True)
        part = r"""/[^\s/"']+"""
        start = "|".join([*map(re.escape, spaced), part])
        self._folders = re.compile(rf"""(?<![^\s"'(=])(?:{start})(?:{part})*/""")

    def __call__(self, text: str) -> str:
        return self._folders.sub("…/", _WINDOWS_FOLDERS.sub("…/", text))
