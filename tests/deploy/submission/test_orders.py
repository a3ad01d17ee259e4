import pytest

from deploy.settings import RunSettings
from deploy.submission.orders import needs_this_machine


@pytest.mark.parametrize(
    ("source", "data_root", "needed"),
    [
        ("photos", ".", True),
        ("demo", ".", True),
        ("s3://bucket/photos", ".", False),
        ("seedlings", ".", True),
        ("seedlings", "s3://bucket/sets", False),
        ("plantvillage", ".", False),
    ],
)
def test_only_what_the_cluster_cannot_get_is_staged(source, data_root, needed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seedlings").mkdir()
    assert needs_this_machine(source, data_root, RunSettings()) is needed


def test_photos_in_s3_with_a_label_table_here_are_staged(tmp_path):
    (table := tmp_path / "labels.csv").touch()
    assert needs_this_machine("s3://bucket/photos", ".", RunSettings(label_table=str(table)))
    assert not needs_this_machine("s3://bucket/photos", ".", RunSettings(label_table="inside/labels.csv"))
