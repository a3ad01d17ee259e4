"""From a photo as cameras and the web make them to pixels, the same in training and prediction."""

import io
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from trainers.data.framing import Resize
from trainers.errors import UserError

Photo = str | Path | bytes
"""A file's path, or its content."""
MAX_PIXELS = 200_000_000
TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"
# Pillow's other readers include one that runs Ghostscript. MPO opens as JPEG.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "BMP", "GIF", "JPEG2000", "PPM")

register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# Pillow warns of flawed metadata, which is not used, and of sizes that are refused below.
warnings.filterwarnings("ignore", module=r"PIL\.")


class UnreadableImage(UserError):
    """The message is the reason alone; the caller knows which file it gave."""


def decode_image(source: Photo, size: int, resize: Resize = "squash") -> np.ndarray:
    """The photo upright, in RGB and as a square: size×size×3 uint8."""
    if not isinstance(source, Photo):
        raise TypeError(
            f"Give a photo's path or its file's bytes, not {type(source).__name__}: "
            "it has to be decoded as it was in validation."
        )
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            start = file.read(64)
            with Image.open(file, formats=FORMATS) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise UnreadableImage(f"{image.width}×{image.height} is {TOO_LARGE}")
                # A JPEG can be decoded at down to an eighth of its size, for a fraction of the work.
                image.draft(None, (size, size))
                image.load()
                with suppress(Exception):  # Damaged metadata is no reason to lose the photo.
                    ImageOps.exif_transpose(image, in_place=True)
                to_square = ImageOps.fit if resize == "crop" else Image.Image.resize
                return np.array(to_square(_to_rgb(image), (size, size), Image.Resampling.BILINEAR))
    except (UnreadableImage, MemoryError):
        raise
    except UnidentifiedImageError:
        raise UnreadableImage(_what_else(start)) from None
    except Image.DecompressionBombError:
        raise UnreadableImage(TOO_LARGE) from None
    except Exception as error:  # Damaged files make the decoders raise nearly anything.
        reason = getattr(error, "strerror", None) or f"cut short or damaged ({str(error).strip()})"
        raise UnreadableImage(reason) from error


def _what_else(start: bytes) -> str:
    if not start:
        return "empty file"
    if start.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer, not the image: run `git lfs pull`"
    return "not an image in a known format, or cut short"


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    if image.has_transparency_data:
        # As viewers show it. The colours under transparent pixels are arbitrary.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scaled by the format's full range, where Pillow's own conversion would clip at 255."""
    values = np.asarray(image, dtype=np.float32)
    white = 1 if image.mode == "F" else 65535
    if not 0 <= values.min() <= values.max() <= white:
        raise UnreadableImage(f"has values outside 0 to {white}: save it with 8 or 16 bits")
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
