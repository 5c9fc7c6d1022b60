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

MAX_PIXELS, MAX_DEPTH_PIXELS = 80 * 10**6, 20 * 10**6
MAX_SIDE_PX, MAX_BYTES = 65_535, 500 * 10**6
MAX_SCANS = 500  # of a progressive JPEG, each a pass over the whole picture; encoders write ten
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
    with _opened(path, MAX_DEPTH_PIXELS) as opened:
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
def _opened(path: Path | io.BytesIO, most: int = MAX_PIXELS) -> Iterator[Image.Image]:
    too_large = BadInputError(f"The picture has more than {most // 10**6} million pixels.")
    try:
        if isinstance(path, Path) and path.stat().st_size > MAX_BYTES:  # some are read whole
            kind = BadInputError if is_picture(path) else NotAPictureError
            raise kind(f"A picture may have {MAX_BYTES // 10**6} MB.")
        with Image.open(path, formats=_FORMATS) as opened:
            if opened.width * opened.height > most:
                raise too_large
            if max(opened.size) > MAX_SIDE_PX:
                raise BadInputError(f"The picture has more than {MAX_SIDE_PX:,} pixels on a side.")
            if opened.info.get("progressive") and _scans(path) > MAX_SCANS:
                raise BadInputError(f"A progressive JPEG may have {MAX_SCANS} scans.")
            yield opened
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise NotAPictureError("This is not a picture. Save it as JPEG or PNG.") from None
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadInputError(f"The picture cannot be read: {cause}.") from error


def _scans(path: Path | io.BytesIO) -> int:
    """By their marker and the length of its header, which other data seldom holds by chance."""
    content = path.read_bytes() if isinstance(path, Path) else path.getvalue()
    return content.count(b"\xff\xda\0")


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
