"""One archive holds a league, and unpacking it anywhere restores that league."""

import io
import os
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from functools import partial

import pytest

from referee.errors import CannotContinue
from referee.store import snapshot
from referee.store.private import PrivateFolder
from referee.tools import backup
from tests.served import bot
from tests.support import Referee


@pytest.fixture
def league(tmp_path):
    league = Referee(tmp_path / "café league")
    league.write("bots/kite.py", bot())
    league.write("t.toml", 'bots = ["bots/*", "sample:dump"]\nseries = 1\nrules.hands = 1')
    league("run", "t.toml", "--out", "results/r.db")
    return league


def private_in(folder):
    private = PrivateFolder(folder / "results/r.db")
    private.prepare()
    return private


def unpacked(archive):
    (place := archive.with_name("elsewhere")).mkdir()
    subprocess.run(["tar", "-xzf", archive, "-C", place], check=True)
    [folder] = place.iterdir()
    return folder


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_restored_league_goes_on_without_touching_the_original(league, tmp_path):
    private, archive = private_in(league.folder), tmp_path / "b.tar.gz"
    private.uploads.add("ann", "a.py", io.BytesIO(b"# ann's"))
    (private.folder / "site.lock").touch()
    league.write("links.csv", "tokens")
    league.write("bots/late/bot.py", bot())
    league.write("bots/late/Cargo.lock", "")
    (league.folder / "bots/late/link").symlink_to("../../links.csv")
    with closing(sqlite3.connect(league.folder / "results/r.db")) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE only_in_the_wal (x)")
        league("backup", "results/r.db", archive)
    with tarfile.open(archive) as tar:
        names = {os.path.basename(name) for name in tar.getnames()}
    assert {"r.db", private.file.name, "t.toml", "kite.py", "Cargo.lock"} <= names
    assert not names & {"links.csv", "site.lock", "r.db-wal", "r.db-shm"}
    copy, before = Referee(unpacked(archive)), files_in(league.folder)
    modes = [
        path.stat().st_mode & 0o777 for path in (archive, *copy.folder.glob("results/*.private"))
    ]
    assert modes == [0o600, 0o700]
    assert os.readlink(copy.folder / "bots/late/link") == "../../links.csv"
    assert b"only_in_the_wal" in (copy.folder / "results/r.db").read_bytes()
    restored = private_in(copy.folder).uploads
    assert restored.path_of(*restored.waiting()).read_bytes() == b"# ann's"
    copy.write("bots/kite.py", bot("x = 1"))
    standings = copy.json("update", "results/r.db")["standings"]
    assert {one["bot"]: one["version"] for one in standings}["kite"] == 2
    assert files_in(league.folder) == before


def test_an_upload_deleted_meanwhile_leaves_no_row_without_a_file(league, tmp_path, monkeypatch):
    private, take = private_in(league.folder), snapshot.take
    for _ in range(3):
        private.uploads.add("ann", "a.py", io.BytesIO(b"#"))
        private.uploads.accept(*private.uploads.waiting(), "")
    make_room = partial(private.uploads.make_room, "ann", 2)
    monkeypatch.setattr(snapshot, "take", lambda copies: (take(copies), make_room()))
    assert backup.back_up(league.folder / "results/r.db", tmp_path / "b.tgz").notices == []
    restored = private_in(unpacked(tmp_path / "b.tgz")).uploads
    kept = [(one.size, restored.path_of(one).exists()) for one in restored.of("ann")]
    assert kept == [(0, False), (1, True), (1, True)]


def test_it_overwrites_nothing_and_a_failure_leaves_nothing(league, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    taken = league.write("old.tar.gz", "mine")
    before = files_in(league.folder)
    assert "already exists" in league("backup", "results/r.db", taken, status=2).stderr
    assert "must end in .tar.gz" in league("backup", "results/r.db", "b.zip", status=2).stderr
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(CannotContinue, match="No space left"):
        backup.back_up(league.folder / "results/r.db", league.folder / "b.tar.gz")
    assert files_in(league.folder) == before
