import os

from referee.bots import folders


def test_a_folder_of_any_depth_is_removed_and_no_link_is_followed(tmp_path, monkeypatch):
    (kept := tmp_path / "kept" / "file").parent.mkdir()
    kept.touch()
    with folders.scratch(tmp_path) as top:
        monkeypatch.chdir(top)
        for _ in range(1500):
            os.mkdir("down")
            os.chdir("down")
        os.symlink(kept.parent, "link")
        os.chmod(".", 0)
        os.chdir(tmp_path)
    assert (os.listdir(tmp_path), kept.exists()) == (["kept"], True)
