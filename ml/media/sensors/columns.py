"""What the name of a column, or of a file, says about a sensor."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from ml.media.sensors.vocabulary import ACC, GRAVITY, GYRO, LINEAR, MAG

_IGNORED = "ignored"
# The first that fits. In a column's name, `#` stands where the axis was.
_KINDS = {
    _IGNORED: r"quat|euler|orient|angle|bias|drift|delta|position|(?<!angular )(?<!angular)veloc",
    GYRO: r"gyr|giro|rot\w* ?rate|angular|ang ?vel|rad ?/ ?s|radps|(deg|°) ?/ ?s|dps|\b[gw] ?#",
    MAG: r"\bmag|magnet|compass|\b[uμ]t\b|\bm ?#",
    LINEAR: r"linear|\blin ?acc|free|user ?acc|without g|no ?grav",
    ACC: r"acc|acel|beschl|\ba ?#|\bgf ?#|g ?force",
    GRAVITY: r"grav",
}
_UNITS = {
    "mps2": r"m ?/ ?\(?s|mps2|\bms ?2|\bm s ?2|\bmss\b",
    "mg": r"\bmg\b|milli ?g",
    "g": r"#.*\bg\b|\(g\)|\[g\]|\bgf ?#|g ?force",
    "radps": r"\brad",
    "dps": r"deg|°|dps",
}
_POSITIONS = {
    "wrist": r"wrist|\bwatch",
    "arm": r"\b(upper ?)?arm\b",
    "chest": r"chest|torso|sternum",
    "back": r"\bback\b|lumbar",
    "waist": r"waist|\bhip\b|\bbelt\b|trousers",
    "leg": r"\bleg\b|thigh|ankle|tibia|\bshin\b|\bfoot\b|pocket",
    "head": r"\bhead\b|helmet|headphone",
}


@dataclass(frozen=True)
class Triple:
    columns: tuple[str, ...]  # x, y and z
    kind: str
    unit: str = ""
    position: str = ""


def triples(names: Sequence[str], file: str) -> list[Triple]:
    """Three names that differ in one letter, which is x, y and z, are one sensor."""
    stems: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        for axis in re.finditer("[wxyz]", text := plain(name)):
            stems[f"{text[: axis.start()]}#{text[axis.end() :]}"][axis[0]] = name
    is_vtt = any("trousers" in stem for stem in stems)  # where `hand` is the upper arm
    found = [
        Triple(
            tuple(axes[each] for each in "xyz"),
            _first(_KINDS, stem) or kind_of_file(file),
            _first(_UNITS, stem),
            position(stem.replace("hand", "arm") if is_vtt else stem),
        )
        for stem, axes in stems.items()
        if axes.keys() == {*"xyz"}
    ]
    return [each for each in found if each.kind != _IGNORED]


def kind(text: str) -> str:
    """Of a file, or of rows. Whether acceleration has gravity is left to its readings."""
    kinds = {kind: words for kind, words in _KINDS.items() if kind != LINEAR}
    return _first(kinds | {_IGNORED: r"^orientation$"}, plain(text))


def kind_of_file(name: str) -> str:
    return kind(PurePath(name).stem) or ACC


def position(text: str) -> str:
    return _first(_POSITIONS, plain(text))


def position_in_heading(heading: str) -> str:
    said = re.findall(r"(?:limb|location|position|placement|worn)\b([^\n]{0,30})", plain(heading))
    return position(" ".join(said))


def plain(text: str) -> str:
    return re.sub(r"[_.\-]", " ", unicodedata.normalize("NFKC", text).lower())


def _first(patterns: Mapping[str, str], text: str) -> str:
    return next((name for name, pattern in patterns.items() if re.search(pattern, text)), "")
