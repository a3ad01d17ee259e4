import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from deploy.cli.check import check
from tests.trainers.data.photos import own_cache, photo, photos, write  # noqa: F401
from trainers.errors import UserError


@pytest.fixture
def root(tmp_path):
    return write(
        tmp_path / "set", photos("oat", "rye") | {"oat/bad.jpg": b"", "oat/x.png": photo("oat/1.png")}
    )


def run(*words):
    return CliRunner().invoke(check, [*map(str, words), "--image-size", "32"], catch_exceptions=False).stdout


def test_json_is_one_value_and_the_manifest_matches_it(root):
    found = json.loads(run(root, "--json", "--manifest", root / "manifest.csv"))
    assert (found["images"], found["classes"]) == (21, {"oat": 11, "rye": 10})
    assert found["skipped"] == [{"path": "oat/bad.jpg", "reason": "empty file"}]
    assert found["duplicates"] == [["oat/1.png", "oat/x.png"]]
    assert Path(found["contact_sheet"]).is_file()
    manifest = pd.read_csv(root / "manifest.csv")
    assert list(manifest)[:4] == ["path", "label", "split", "group"]
    assert manifest["split"].value_counts().to_dict() == found["splits"]

    write(root, photos("wheat"))
    assert "31 photos in 3 classes" in run(
        root, "--manifest", root / "manifest.csv", "--output", root.parent / "out"
    )


def test_the_users_files_are_not_written_over_or_added_to(root):
    write(root, {"notes.csv": "mine"})
    with pytest.raises(UserError, match="not an earlier manifest"):
        run(root, "--manifest", root / "notes.csv")
    with pytest.raises(UserError, match="part of the dataset"):
        run(root, "--output", root / "report")
    with pytest.raises(UserError, match="not of an earlier report"):
        run(root, "--output", write(root.parent / "mine", {"duplicates.csv": "mine"}))
    assert (root / "notes.csv").read_text() == "mine"


def test_a_tilde_that_the_shell_has_left_means_home(tmp_path, monkeypatch):
    write(tmp_path / "set", photos("oat", "rye"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path / "set")
    words = ["~/set", "--image-size=32", "--manifest=~/m.csv", "--output=~/report"]
    assert CliRunner().invoke(check, words, catch_exceptions=False).exit_code == 0
    assert {path.name for path in tmp_path.iterdir()} == {"set", "m.csv", "report"}
