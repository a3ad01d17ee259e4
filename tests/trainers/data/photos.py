"""Tiny photos, folders and archives for the data tests."""

import io
import struct
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image

from trainers.data.dataset import prepare_dataset
from trainers.data.settings import DataSettings


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("CUTCURVE_CACHE", str(folder))
    return folder


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def photo(name, kind="PNG", **options):
    """Noise that is the same for the same name."""
    pixels = np.random.default_rng(zlib.crc32(name.encode())).integers(0, 256, (8, 8, 3), np.uint8)
    return encoded(Image.fromarray(pixels), kind, **options)


def photos(*folders, each=10, start=0):
    names = [f"{folder}/{number}.png" for folder in folders for number in range(start, start + each)]
    return {name: photo(name) for name in names}


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def prepare(source, **settings):
    return prepare_dataset(str(source), DataSettings(**{"image_size": 32} | settings))


def column(dataset, name):
    return dataset.manifest.set_index("path")[name].to_dict()


def notes(dataset):
    return " ".join(dataset.census.notes)


def reasons(dataset):
    return {file.path: file.reason for file in dataset.census.skipped}


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def rar(files):
    """RAR 4 with its members stored as they are."""

    def block(kind, flags, body):
        header = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    archive = b"Rar!\x1a\x07\x00" + block(0x73, 0, bytes(6))
    for name, content in files.items():
        stored = name.replace("/", "\\").encode()
        fields = (len(content), len(content), 2, zlib.crc32(content), 0x50210000, 20, 0x30, len(stored), 0x20)
        archive += block(0x74, 0x8000, struct.pack("<IIBIIBBHI", *fields) + stored) + content
    return archive + block(0x7B, 0x4000, b"")
