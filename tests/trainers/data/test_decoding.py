import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

from tests.trainers.data.photos import encoded, photo
from trainers.data.decoding import UnreadableImage, decode_image

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.Image", "ignore:::PIL.TiffImagePlugin")

CORNERS = np.array([[[200, 30, 30], [30, 200, 30]], [[30, 30, 200], [220, 220, 40]]], np.uint8)
UPRIGHT = Image.fromarray(CORNERS).resize((160, 96), Image.Resampling.NEAREST)


def corners(content):
    pixels = decode_image(content, 32)
    assert (pixels.shape, pixels.dtype) == ((32, 32, 3), np.uint8)
    return pixels[8::16, 8::16].astype(int)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        *(("RGB", kind) for kind in ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "BMP", "JPEG2000")),
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("P", "PNG"),
        ("P", "GIF"),
        ("RGBA", "PNG"),
    ],
)
def test_every_format_gives_the_same_colours(mode, kind):
    image = UPRIGHT.quantize(4) if mode == "P" else UPRIGHT.convert(mode)
    assert np.abs(corners(encoded(image, kind)) - CORNERS).max() <= 8


def test_mpo_gives_its_first_picture():
    content = encoded(UPRIGHT, "MPO", save_all=True, append_images=[Image.new("RGB", (20, 20))])
    assert np.abs(corners(content) - CORNERS).max() <= 8


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize(
    ("orientation", "stored"), [(2, "FLIP_LEFT_RIGHT"), (6, "ROTATE_90"), (8, "ROTATE_270")]
)
def test_exif_rotation_is_applied_once(kind, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encoded(UPRIGHT.transpose(Image.Transpose[stored]), kind, exif=exif.tobytes())
    assert np.abs(corners(content) - CORNERS).max() <= 8


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("exif", [b"Exif\0\0rubbish, not TIFF", b"Exif\0\0II*\0\x08\0\0\0\xff\xff"])
def test_damaged_exif_does_not_cost_the_photo(kind, exif):
    assert np.abs(corners(encoded(UPRIGHT, kind, exif=exif)) - CORNERS).max() <= 8


@pytest.mark.parametrize(
    ("dtype", "kind"), [("<u2", "PNG"), ("<u2", "TIFF"), (">u2", "TIFF"), ("<u2", "PPM")]
)
def test_sixteen_bits_are_scaled_by_their_full_range(dtype, kind):
    values = np.array([[0, 257 * 10], [257 * 128, 257 * 200]]).repeat(16, 0).repeat(16, 1).astype(dtype)
    assert corners(encoded(Image.fromarray(values), kind))[..., 1].tolist() == [[0, 10], [128, 200]]


def test_grey_fills_three_channels_and_transparency_is_white():
    assert (corners(encoded(Image.new("L", (9, 9), 77))) == 77).all()
    assert (corners(encoded(Image.new("1", (9, 9), 1))) == 255).all()
    assert (corners(encoded(Image.new("RGBA", (9, 9), (200, 0, 0, 0)))) == 255).all()
    assert (corners(encoded(Image.new("P", (9, 9), 0), transparency=0)) == 255).all()


def test_fifty_megapixels_under_the_wrong_extension(tmp_path):
    path = tmp_path / "葉.PNG"
    UPRIGHT.resize((8660, 5774), Image.Resampling.NEAREST).save(path, "JPEG")
    assert np.abs(corners(path) - CORNERS).max() <= 8
    assert np.array_equal(decode_image(path, 64), decode_image(path.read_bytes(), 64))


def claiming(side):
    content = photo("small")
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"),
        (b"<html>404</html>", "not an image"),
        (encoded(UPRIGHT, "JPEG")[:-200], "cut short"),
        (encoded(UPRIGHT)[:-60], "cut short"),
        (claiming(15_000), "limit of 200 megapixels"),
        (claiming(90_000), "limit of 200 megapixels"),
        (encoded(Image.new("F", (4, 4), 900.0), "TIFF"), "outside 0 to 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gives_its_reason(content, reason):
    with pytest.raises(UnreadableImage, match=reason):
        decode_image(content, 32)


def test_the_decoder_can_be_shipped_alone():
    code = "import sys, trainers.data.decoding; print(*(m for m in sys.modules if m.startswith('trainers.')))"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(imported) == {
        "trainers.data",
        "trainers.data.decoding",
        "trainers.data.framing",
        "trainers.errors",
    }
