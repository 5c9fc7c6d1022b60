"""PDFs, by Typst. Users' text reaches it as JSON, so none of it is ever read as markup."""

import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import typst

from ml.errors import BadInputError

_HOUSE = Path(__file__).with_name("house.typ")


def pdf(template: Path, data: Any, files: Mapping[str, bytes], made_ts: float) -> bytes:
    """The template finds `data.json`, `house.typ` and the files beside it."""
    words = json.dumps(data, ensure_ascii=False)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, content in files.items():
            (folder / file).write_bytes(content)
        shutil.copy(_HOUSE, folder)
        while True:
            (folder / "data.json").write_text(words, "utf-8")
            try:
                return typst.compile(
                    Path(shutil.copy(template, folder)),
                    font_paths=_fonts(),
                    timestamp=int(made_ts),
                    pdf_standards="a-2b",  # for archives; it also refuses a letter that no font has
                )
            except typst.TypstError as error:
                if not (text := re.search(r'text `"(.*)"` could not be displayed', error.message)):
                    raise
                words = _without(text[1], words)


def _without(escaped: str, words: str) -> str:
    """A symbol that no font has is given by its number. A name must wait for its font."""
    text = re.sub(r"\\u\{(\w+)\}", lambda code: chr(int(code[1], 16)), escaped)
    spelled = words.translate({ord(c): f"[U+{ord(c):04X}]" for c in text if not c.isascii()})
    if spelled == words or any(map(str.isalpha, text)):
        _fonts.cache_clear()
        raise BadInputError(
            f"No font on the portal's computer can print “{text}”. Install one and try "
            "again, or change the text."
        )
    return spelled


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts()
