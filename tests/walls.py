"""What the tests of inspections upload, and how they read a PDF."""

import io
from dataclasses import asdict

import numpy as np
import pypdf
from PIL import Image
from pyhanko import keys
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign import validation
from pyhanko_certvalidator import ValidationContext

from ml.media import clips
from ml.simulate import procedures
from ml.steps.methods import PLASTERING

PLASTER = {"name": "Plastering", "steps": [asdict(step) for step in PLASTERING]}
FIGURES = {"name": "Figures", "steps": [{"name": name.title()} for name in procedures.ORDER]}
STEPS = {
    "p": "surface_preparation",
    "m": "mesh_covering",
    "s": "screeding",
    "c": "coat_application",
}


def video(path, seconds=8):
    """Nobody is in it. It grows lighter, so a picture tells its time."""
    shades = [np.full((90, 160, 3), 25 * n / 5, np.uint8) for n in range(5 * seconds)]
    clips.write(path, [(n / 5, pixels) for n, pixels in enumerate(shades)])
    return path.read_bytes()


def photo(taken="", format="JPEG"):
    picture, file = Image.new("RGB", (320, 200), "tan"), io.BytesIO()
    exif = picture.getexif()
    if taken:
        exif.get_ifd(0x8769)[0x9003] = taken
    picture.save(file, format, exif=exif.tobytes())
    return file.getvalue()


def table(path, order):
    poses, _ = procedures.acted(np.random.default_rng(99), order)
    return procedures.write_table(path, poses).read_bytes()


def text_of(pdf):
    pages = pypdf.PdfReader(io.BytesIO(pdf)).pages
    return " ".join(" ".join(page.extract_text() for page in pages).replace("\u200b", "").split())


def pictures_of(pdf):
    return [each.image for page in pypdf.PdfReader(io.BytesIO(pdf)).pages for each in page.images]


def is_sealed(pdf, certificate):
    """As somebody without the portal would check it."""
    trust = ValidationContext(trust_roots=list(keys.load_certs_from_pemder_data(certificate)))
    (seal,) = PdfFileReader(io.BytesIO(pdf)).embedded_signatures
    return validation.validate_pdf_signature(seal, trust).bottom_line


def with_a_byte_changed(pdf):
    at = pdf.index(b"stream") + 20
    return pdf[:at] + bytes([pdf[at] ^ 1]) + pdf[at + 1 :]
