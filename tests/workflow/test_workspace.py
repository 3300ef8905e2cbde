import random
from pathlib import Path
from urllib.parse import unquote

import pytest

from sparsomics.errors import InputError
from sparsomics.files import atomic
from sparsomics.names import analysis_id, path_safe
from sparsomics.workflow.workspace import Workspace


def publish(space, files):
    with atomic(space.work / "staged") as staged:
        for name, text in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_text(text)
    space.refuse_foreign(space.destinations(space.work / "staged").values())
    space.publish({"collect": space.work / "staged"})


def visible(folder):
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_text() for name, path in files.items() if not name.startswith(".")}


def test_publishing_withdraws_our_stale_files_and_keeps_the_users(tmp_path):
    space = Workspace(tmp_path)
    publish(space, {"spca/a/weights.tsv": "1", "spca/b/weights.tsv": "1", "spls/a__b/weights.tsv": "1"})
    (tmp_path / "spca/b/notes.txt").write_text("mine")
    publish(space, {"spca/a/weights.tsv": "2"})
    assert visible(tmp_path) == {"spca/a/weights.tsv": "2", "spca/b/notes.txt": "mine"}
    assert not (tmp_path / "spls").exists()


def test_publishing_does_not_overwrite_a_users_file(tmp_path):
    (tmp_path / "tuning.tsv").write_text("mine")
    with pytest.raises(InputError, match="did not write it"):
        publish(Workspace(tmp_path), {"other.tsv": "1", "tuning.tsv": "1"})
    assert visible(tmp_path) == {"tuning.tsv": "mine"}


def test_files_of_an_interrupted_publishing_are_still_ours(tmp_path, monkeypatch):
    space, link = Workspace(tmp_path), Path.hardlink_to

    def fail_at_second_file(self, target):
        if self.name == "second":
            raise KeyboardInterrupt
        return link(self, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "hardlink_to", fail_at_second_file)
        publish(space, {"first": "1", "second": "1"})
    assert visible(tmp_path) == {"first": "1"}
    publish(space, {"third": "2"})
    assert visible(tmp_path) == {"third": "2"}


def test_a_failed_atomic_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "table").write_text("old")
    with pytest.raises(OSError), atomic(tmp_path / "table") as fresh:
        fresh.write_text("half")
        raise OSError
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("table", "old")]


def test_an_atomic_folder_replaces_the_whole_of_the_old_one(tmp_path):
    for name in ("old", "new"):
        with atomic(tmp_path / "folder") as fresh:
            fresh.mkdir()
            (fresh / name).write_text(name)
    assert visible(tmp_path) == {"folder/new": "new"}


def test_any_two_names_can_be_read_back_from_their_folder():
    generator = random.Random(0)
    for _ in range(2000):
        names = sorted(
            "".join(generator.choices("a_._/% é<'{~", k=generator.randint(1, 4))) for _ in range(2)
        )
        kind, folder = analysis_id("spls", names).split("/")
        assert (kind, [unquote(part) for part in folder.split("__")]) == ("spls", names)
        assert not path_safe(names[0]).startswith(".")
