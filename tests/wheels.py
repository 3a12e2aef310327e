"""A folder of wheels that stands in for an index, and bots that need them."""

import os
import zipfile

PLAYS = "from referee.bot import run\nrun(lambda view: view.legal[0])\n"


def offer(folder, monkeypatch):
    """An empty folder, which is now all that pip knows of. The cache is empty too."""
    wheels = folder / "wheels"
    wheels.mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", wheels.as_uri())
    return wheels


def wheel(folder, name, version, needs=(), files=None):
    about = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nProvides-Extra: more"]
    about += [f"Requires-Dist: {need}" for need in needs]
    info = f"{name}-{version}.dist-info"
    contents = {
        f"{name}.py": f"VERSION = {version!r}",
        f"{info}/METADATA": "\n".join(about) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    file = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in (contents | (files or {})).items():
            archive.writestr(path, text)


def needing(folder, wanted, code=""):
    folder.mkdir(exist_ok=True)
    (folder / "bot.toml").write_text('command = ["{python}", "bot.py"]')
    (folder / "bot.py").write_text(f"{code}\n{PLAYS}")
    (folder / "requirements.txt").write_text(wanted)
