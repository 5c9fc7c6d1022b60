"""Photos, turned upright."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ml.detection.boxes import Pixels
from ml.errors import BadInputError

MAX_PIXELS = 80 * 10**6
_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".heic"}
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "AVIF", "HEIF")

pillow_heif.register_heif_opener()


class NotAPictureError(BadInputError):
    """It may be something else that can be used, such as a video."""


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def read(path: Path | io.BytesIO) -> Pixels:
    with _opened(path) as opened:
        return np.array(_coloured(ImageOps.exif_transpose(opened)))


def fitted(path: Path, longest_px: int, is_turned: bool = True) -> tuple[Pixels, float]:
    """No larger than that, and how many of the file's pixels one of these stands for."""
    with _opened(path) as opened:
        stored_px = max(opened.size)
        width, height = (side * longest_px // stored_px or 1 for side in opened.size)
        opened.draft("RGB", (width, height))
        picture = _coloured(ImageOps.exif_transpose(opened) if is_turned else opened)
        picture.thumbnail((longest_px, longest_px))
        return np.array(picture), stored_px / max(picture.size)


def values(path: Path) -> Pixels:
    """As they are stored, as in a picture of depth."""
    with _opened(path) as opened:
        return np.array(opened)


def is_depth(path: Path) -> bool:
    """By its 16 bits of grey."""
    with suppress(BadInputError), _opened(path) as opened:
        return opened.mode.startswith("I")
    return False


def _coloured(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16 bits, which `convert` would clip to white
        picture = picture.point(lambda value: value / 256)
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture.convert("RGB")


@contextmanager
def _opened(path: Path | io.BytesIO) -> Iterator[Image.Image]:
    too_large = BadInputError(f"The picture has more than {MAX_PIXELS // 10**6} million pixels.")
    try:
        with Image.open(path, formats=_FORMATS) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise too_large
            yield opened
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise NotAPictureError("This is not a picture. Save it as JPEG or PNG.") from None
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadInputError(f"The picture cannot be read: {cause}.") from error


def tags(path: Path) -> dict[str, str]:
    """When a photo that `read` accepts was taken, as a sound file's tags would give it."""
    with Image.open(path, formats=_FORMATS) as opened:
        exif = opened.getexif().get_ifd(ExifTags.IFD.Exif)
    day, _, clock = str(exif.get(ExifTags.Base.DateTimeOriginal, "")).partition(" ")
    return {
        "date": day,
        "creation_time": f"{clock}{exif.get(ExifTags.Base.OffsetTimeOriginal, '')}",
    }


def shrunk(pixels: Pixels, longest_px: int) -> Pixels:
    picture = Image.fromarray(pixels)
    picture.thumbnail((longest_px, longest_px))
    return np.array(picture)


def jpeg(pixels: Pixels, quality: int = 82, comment: str = "") -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality, comment=comment)
    return file.getvalue()
