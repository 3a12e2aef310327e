"""What the staff can read of an upload."""

import io
import tarfile
import zipfile

import pytest

from referee.site.upload_text import FILE_BYTES, MOST_FILES, TOTAL_BYTES, text_of_upload


def zipped(folder, files):
    with zipfile.ZipFile(folder / "bot.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return text_of_upload(folder / "bot.zip", "mine.zip")


def test_a_script_is_shown_under_its_senders_name(tmp_path):
    (tmp_path / "bot.py").write_bytes("\ufeff# Zoë\r\npass\r\n".encode())
    [file] = text_of_upload(tmp_path / "bot.py", "mine.py").files
    assert (*file, file.numbers) == ("mine.py", "# Zoë\r\npass\r\n", "", "1\n2")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("letters", [10, FILE_BYTES])
def test_text_is_read_in_any_usual_encoding_even_when_it_is_cut(tmp_path, encoding, letters):
    (tmp_path / "bot.py").write_bytes(f"# {'€' * letters}".encode(encoding))
    [file] = text_of_upload(tmp_path / "bot.py", "mine.py").files
    assert set(file.text) == {"#", " ", "€"}


def test_only_the_text_files_of_an_archive_are_shown(tmp_path):
    found = zipped(tmp_path, {"z/w.bin": b"\0\1", "z/bot.py": "pass", "__MACOSX/._a": "x"})
    assert found == ([("z/bot.py", "pass", ""), ("z/w.bin", "", "not text")], "")
    with tarfile.open(tmp_path / "bot.tar.gz", "w:gz") as archive:
        (info := tarfile.TarInfo("a.c")).size = 3
        archive.addfile(info, io.BytesIO(b"int"))
    assert text_of_upload(tmp_path / "bot.tar.gz", "x").files == [("a.c", "int", "")]


def test_the_limits_hold(tmp_path):
    found = zipped(tmp_path, {f"{n:03}.py": "x" * 2 * FILE_BYTES * (n < 9) for n in range(300)})
    assert (len(found.files), found.problem) == (MOST_FILES, "Only the first 200 files are listed.")
    assert sum(len(one.text) for one in found.files) == TOTAL_BYTES
    assert found.files[0][1:] == ("x" * FILE_BYTES, "only its start is shown")
    assert found.files[8].note == "past the limit"


def test_a_damaged_archive_says_so(tmp_path):
    (tmp_path / "bot.zip").write_text("not a zip")
    assert "is damaged" in text_of_upload(tmp_path / "bot.zip", "x").problem
