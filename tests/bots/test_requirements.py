import io
import os
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from referee.bots.build import build
from referee.bots.manifest import Bot
from referee.bots.requirements import installing
from referee.bots.requirements.installing import install, packages_of
from referee.bots.requirements.parsing import Unmet, parse
from referee.bots.startup_check import StartupCheck, run_check
from referee.errors import CannotContinue
from referee.game.presets import resolve
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox
from tests.support import require_programs
from tests.wheels import index, needing, offer, wheel

pytestmark = pytest.mark.slow
PATIENT = Limits(start_ms=600_000)


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    return offer(tmp_path, monkeypatch)


def bot_in(folder, wanted, code=""):
    needing(folder, wanted, code)
    return Bot(
        folder.name, "folder", str(folder), ("{python}", "bot.py"), (), install_requirements=True
    )


def tried(bot, sandbox=None):
    (verdict,) = run_check(StartupCheck([bot], resolve("classic", 2), PATIENT, sandbox))
    return verdict


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_read_as_people_save_it(encoding):
    text = (
        "Scikit_Learn == 1.5  # modèle\r\n\r\n# a note\r\nb[Y,x]>=1, \\\r\n  <2\r\n"
        "c; python_version >= '3'\r\nd==1; sys_platform == 'none'\r\nreferee-tools\r\nc"
    )
    wanted = ("b[x,y]<2,>=1", "c", "referee-tools", "scikit-learn==1.5")
    assert parse(text.encode(encoding)) == wanted


@pytest.mark.parametrize(
    "line",
    [
        "referee",
        "Referee[cluster] >= 0.1",
        "referee @ file:///C:/Users/Zo%C3%AB/main",
        "-e git+https://example.invalid/x.git@abc#egg=referee",
        "git+https://example.invalid/us/referee.git@main",
        "-e ../referee",
        "-e c:\\my files\\referee\\",
        "./referee-0.1.0-py3-none-any.whl",
        "# Editable install with no version control (referee==0.1.0)\n-e /home/zoe/main",
    ],
)
def test_the_referee_itself_is_ignored(line):
    assert parse(f"{line}\na\n".encode()) == ("a",)


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("a @ https://example.invalid/a.whl", "is a URL or a path"),
        ("a @ file:///home/referee", "is a URL or a path"),
        ("git+https://example.invalid/a", "is a URL or a path"),
        (".", "is a URL or a path"),
        ("libs\\a", "is a URL or a path"),
        ("a===/../../b", "is a URL or a path"),
        ("a.tar.gz", "names a file"),
        ("a-1-py3-none-any.WHL[x]", "names a file"),
        ("a==1+b.zip", "names a file"),
        ("-r other.txt", "has the pip option -r"),
        ("-e .", "has the pip option -e"),
        ("--index-url=https://example.invalid/referee", "has the pip option --index-url"),
        ("a==1 --hash=sha256:00", "has the pip option --hash"),
        ("pip install a", "is not a requirement"),
        ("a=1", "is not a requirement"),
        ("a\0", "is not a requirement"),
        pytest.param("a;" + "(" * 5000, "is not a requirement", id="nested"),
    ],
)
def test_all_but_names_and_versions_is_refused(line, why):
    with pytest.raises(Unmet, match=f"line 2, .*{why}; give only a package's name"):
        parse(f"fine\n{line}\n".encode())


def test_a_file_past_a_limit_is_refused():
    for saved in (b"#" * 70_000, "\n".join(f"a{n}" for n in range(501)).encode()):
        with pytest.raises(Unmet, match="past the limit"):
            parse(saved)


def test_a_link_is_not_followed(tmp_path):
    bot = bot_in(tmp_path / "a", "")
    (tmp_path / "secret").write_text("seed = 12345")
    (tmp_path / "a/requirements.txt").unlink()
    (tmp_path / "a/requirements.txt").symlink_to(tmp_path / "secret")
    assert "must be a plain file" in install(bot, PATIENT).detail


def test_a_set_is_installed_once_and_nothing_in_it_runs(tmp_path, wheels, monkeypatch):
    trap = f"import os; os.mkdir({str(tmp_path / 'ran')!r})"
    hostile = {"a.pth": trap, "sitecustomize.py": trap, "referee/__init__.py": "", "../../up": ""}
    wheel(wheels, "a", "1", ["b; extra == 'more'", "c @ file:///c ; extra == 'unused'"], hostile)
    wheel(wheels, "b", "1", files={"b-1.data/platlib/b_fast.py": ""})
    bots = [bot_in(tmp_path / "x", "a[more]==1"), bot_in(tmp_path / "y", "A[more] == 1 # same")]
    fetch, fetched = installing._fetch, []
    monkeypatch.setattr(installing, "_fetch", lambda *args: fetched.append(1) or fetch(*args))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PIP_FIND_LINKS", wheels.name)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(install, bots, [PATIENT] * 2)) == [None, None]
    (folder,) = set(map(packages_of, bots))
    assert fetched == [1]
    assert {"a.py", "b.py", "b_fast.py", "up", "__pycache__"} <= set(os.listdir(folder))
    assert not (folder / "referee").exists()
    assert not (tmp_path / "ran").exists()
    assert not any(file.stat().st_mode & 0o222 for file in folder.rglob("*") if file.is_file())


def test_a_dependency_given_as_a_url_is_not_built(tmp_path, wheels):
    source = tmp_path / "source"
    source.mkdir()
    (source / "backend.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (source / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    )
    wheel(wheels, "a", "1", [f"b @ {source.as_uri()}"])
    fault = install(bot_in(tmp_path / "x", "a"), PATIENT)
    assert not (tmp_path / "ran").exists()
    assert "a needs b from a URL" in fault.detail


def test_what_cannot_be_installed_says_why_and_leaves_nothing(tmp_path, wheels, monkeypatch):
    with tarfile.open(wheels / "source-1.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("source-1/setup.py"), io.BytesIO())
    wheel(wheels, "big", "1", files={"zeros": "0" * 2_000_000})
    wheel(wheels, "a", "1", ["b==1"])
    wheel(wheels, "b", "1")
    wheel(wheels, "b", "2")
    monkeypatch.setattr(installing, "MAX_BYTES", 1024**2)
    for wanted, limits, why in [
        ("source", PATIENT, "no wheel of source was found for Python 3."),
        ("big", PATIENT, "past the limit of 1 MiB"),
        ("a\nb==2", PATIENT, "versions conflict"),
        ("a", Limits(build_ms=1), "pip took more than 1 ms"),
    ]:
        assert why in install(bot_in(tmp_path / "x", wanted), limits).detail
    assert not [path for path in (tmp_path / "cache").glob("*/*/*") if path.is_dir()]


@pytest.mark.parametrize("flags", [pytest.param([], marks=pytest.mark.slow), ["--sandbox"]])
def test_each_bot_has_its_own_versions(referee, wheels, flags):
    if flags:
        require_programs("bwrap")
    for version in "12":
        wheel(wheels, "tabulate", version)  # the referee has one too
        code = f"import tabulate; assert tabulate.VERSION == '{version}'"
        if flags:
            code += "; import os; folder = os.path.dirname(tabulate.__file__)"
            code += "; assert len(os.listdir(folder + '/..')) == 1"
            code += "; assert os.statvfs(folder).f_flag & os.ST_RDONLY"
        needing(referee.folder / version, f"referee\ntabulate=={version}", code)
    referee.write("t.toml", 'bots = ["1", "2"]\nseries = 1\nlimits.move_ms = 600000')
    referee("run", "t.toml", "--out=r.db", "--install-requirements", *flags, env=os.environ)
    hands = referee.export("r.db")
    assert hands
    assert not any(hand["faults"] for hand in hands)


def test_an_emptied_cache_is_filled_again(tmp_path, wheels):
    wheel(wheels, "a", "1")
    admitted = tried(bot_in(tmp_path / "x", "a", "import a"))
    shutil.rmtree(tmp_path / "cache")
    with pytest.raises(CannotContinue, match="are gone from"):
        packages_of(admitted)
    assert tried(admitted) == admitted


def test_a_bot_that_lacks_a_module_is_told_of_the_option(tmp_path, wheels):
    bot = bot_in(tmp_path / "x", "referee", "import absent")
    assert "--install-requirements" in tried(replace(bot, install_requirements=False)).reason
    assert "--install-requirements" not in tried(bot).reason


@pytest.mark.parametrize("sandbox", [None, Sandbox()])
def test_an_archive_is_built_and_played_in_its_copy(tmp_path, wheels, sandbox):
    if sandbox:
        require_programs("bwrap")
    bot = bot_in(tmp_path / "copy", "referee", "open('built')")
    (tmp_path / "x.zip").touch()
    bot = replace(bot, kind="archive", path=str(tmp_path / "x.zip"), copy=bot.path)
    assert build(replace(bot, build=("touch", "built")), PATIENT, sandbox) is None
    assert isinstance(tried(bot, sandbox), Bot)


def test_an_index_in_trouble_is_not_blamed_on_the_bot(tmp_path, monkeypatch):
    bot = bot_in(tmp_path / "bot", "a")
    monkeypatch.setenv("PIP_TIMEOUT", "1")
    monkeypatch.setenv("PIP_RETRIES", "0")
    with index(tmp_path, monkeypatch) as server:
        assert "check its name" in install(bot_in(tmp_path / "typo", "aa"), PATIENT).detail
        for trouble, said in {503: "503", 502: "502", "silent": "did not answer"}.items():
            server.trouble = trouble
            with pytest.raises(CannotContinue, match=f"package index.*{said}"):
                install(bot, PATIENT)
    with pytest.raises(CannotContinue, match="package index did not answer"):
        install(bot, PATIENT)


def test_a_403_is_an_outage_only_if_it_is_also_given_for_a_package_that_was_served(
    tmp_path, monkeypatch
):
    typo = bot_in(tmp_path / "typo", "aa")
    with index(tmp_path, monkeypatch) as server:
        server.unknown, server.barred = 403, ".whl"
        assert "check its name" in install(typo, PATIENT).detail
        barred = install(bot_in(tmp_path / "bot", "a"), PATIENT)
        assert "answered 403 for a-1-py3-none-any.whl" in barred.detail
        assert "check its name" in install(typo, PATIENT).detail
        server.trouble = 403
        with pytest.raises(CannotContinue, match="package index answered 403"):
            install(typo, PATIENT)
