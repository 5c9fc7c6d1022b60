"""Photos, turned upright."""

import io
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
    too_large = BadInputError(f"The picture has more than {MAX_PIXELS // 10**6} million pixels.")
    try:
        with Image.open(path, formats=_FORMATS) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise too_large
            upright = ImageOps.exif_transpose(opened)
            if upright.mode.startswith("I"):  # 16 bits, which `convert` would clip to white
                upright = upright.point(lambda value: value / 256)
            if upright.has_transparency_data:
                paper = Image.new("RGBA", upright.size, "white")
                upright = Image.alpha_composite(paper, upright.convert("RGBA"))
            return np.array(upright.convert("RGB"))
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
