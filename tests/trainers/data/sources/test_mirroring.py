import pytest

from tests.trainers.data.photos import photo, photos, prepare, write, zipped
from trainers.errors import UserError
from trainers.s3 import S3Store

FILES = photos("oat", "rye", each=5)


def upload(address, files):
    for name, content in files.items():
        S3Store(address).write(name, content)
    return address


def test_a_prefix_is_copied_once_and_kept_up_to_date(bucket, tmp_path, capsys):
    address = upload(f"s3://{bucket}/set", FILES)
    upload(f"s3://{bucket}/set2", photos("wheat", each=1))
    assert prepare(f"{address}/").census.digest == prepare(write(tmp_path, FILES)).census.digest
    capsys.readouterr()
    before = prepare(address)
    assert capsys.readouterr().err == ""

    upload(address, {"oat/0.png": photo("new")})
    S3Store(address).delete("rye/0.png")
    after = prepare(address)
    assert "Copying 1 file " in capsys.readouterr().err
    assert after.census.classes == {"oat": 5, "rye": 4}
    assert after.manifest["content"][0] != before.manifest["content"][0]


def test_an_archive_a_table_and_a_named_set_in_s3(bucket):
    rows = "".join(f"{name},{name[:3].upper()}\n" for name in FILES)
    root = upload(f"s3://{bucket}", {"NonsegmentedV2.zip": zipped(FILES)})
    upload(f"{root}/t", FILES | {"labels.csv": f"file,label\n{rows}".encode()})
    assert prepare(f"{root}/NonsegmentedV2.zip").census.classes == {"oat": 5, "rye": 5}
    assert prepare(f"{root}/t/labels.csv").census.classes == {"OAT": 5, "RYE": 5}
    assert prepare("seedlings", data_root=root).census.source == f"{root}/NonsegmentedV2.zip"


def test_an_empty_prefix_is_named(bucket):
    with pytest.raises(UserError, match=f"no photos at s3://{bucket}/typo"):
        prepare(f"s3://{bucket}/typo")
