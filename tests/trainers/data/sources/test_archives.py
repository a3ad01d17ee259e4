import io
import sys
import tarfile

import libarchive
import pytest

from tests.trainers.data.photos import photos, prepare, rar, reasons, write, zipped
from trainers.data.cache import entries
from trainers.errors import UserError

FILES = photos("set/oat", "set/rye")


def tarred(files, mode="w", links=()):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        for name, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
    return file.getvalue()


def seven_zipped(files):
    blocks = []
    with libarchive.custom_writer(lambda block: blocks.append(bytes(block)) or len(block), "7zip") as archive:
        for name, content in files.items():
            archive.add_file_from_memory(name, len(content), content)
    return b"".join(blocks)


PACKERS = {"a.ZIP": zipped, "a.tar": tarred, "a.tar.gz": lambda files: tarred(files, "w:gz"), "a.rar": rar}
each_format = pytest.mark.parametrize("name", PACKERS)


def packed(folder, name, files):
    return write(folder, {name: PACKERS[name](files)}) / name


@each_format
def test_an_archive_gives_what_its_folder_gives(tmp_path, name):
    dataset = prepare(packed(tmp_path, name, FILES | photos("__MACOSX/set/oat")))
    assert dataset.manifest.equals(prepare(write(tmp_path / "folder", FILES)).manifest)
    assert prepare(packed(tmp_path, name, FILES | photos("set/wheat"))).census.images == 30


@each_format
def test_an_archive_that_is_cut_short_is_refused(tmp_path, name):
    content = PACKERS[name](FILES)
    write(tmp_path, {name: content[: len(content) * 2 // 3]})
    with pytest.raises(UserError, match="Cannot unpack"):
        prepare(tmp_path / name)
    assert entries("sources") == []


@each_format
def test_no_member_lands_outside_the_cache(tmp_path, name):
    for member in (f"{tmp_path}/escaped.png", "../" * 30 + f"{tmp_path}/escaped.png"):
        with pytest.raises(UserError, match="points outside"):
            prepare(packed(tmp_path, name, FILES | {member: b"x"}))
    assert not (tmp_path / "escaped.png").exists()


@each_format
def test_the_unpacked_size_is_limited(tmp_path, name):
    with pytest.raises(UserError, match=r"limit of 0.001 GB.*--max-unpacked-gb"):
        prepare(packed(tmp_path, name, {"zeros.png": bytes(2 * 10**6)}), max_unpacked_gb=0.001)


def test_links_are_followed_only_within_the_archive(tmp_path):
    outside = write(tmp_path, photos("private")) / "private/0.png"
    links = [("set/oat/in.png", "1.png"), ("set/oat/out.png", str(outside))]
    dataset = prepare(write(tmp_path, {"a.tar": tarred(FILES, links=links)}) / "a.tar")
    assert dataset.census.duplicates == [["set/oat/1.png", "set/oat/in.png"]]
    assert list(reasons(dataset)) == ["set/oat/out.png"]


def test_zip_names_without_the_unicode_flag_are_utf8_or_refused(tmp_path):
    content = zipped(photos("blXX", "rye"))
    write(tmp_path, {"a.zip": content.replace(b"blXX", "blé".encode())})
    assert list(prepare(tmp_path / "a.zip").census.classes) == ["blé", "rye"]
    write(tmp_path, {"b.zip": content.replace(b"blXX", "小麦".encode("gbk"))})
    with pytest.raises(UserError, match=r"not UTF-8.*Unpack it yourself"):
        prepare(tmp_path / "b.zip")


def test_damage_without_words_still_gets_a_message(tmp_path, monkeypatch):
    def ends(*_):
        raise EOFError

    monkeypatch.setattr("zipfile.ZipExtFile.read", ends)
    with pytest.raises(UserError, match="ends too early"):
        prepare(packed(tmp_path, "a.ZIP", FILES))


def test_rar_without_libarchive_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "libarchive", None)
    with pytest.raises(UserError, match="apt install libarchive13"):
        prepare(packed(tmp_path, "a.rar", FILES))


def test_7z_and_an_archive_inside_an_archive(tmp_path):
    write(tmp_path, {"all.7z": seven_zipped({"images.rar": rar(FILES), "README.txt": b"Read me"})})
    assert prepare(tmp_path / "all.7z").census.classes == {"oat": 10, "rye": 10}
