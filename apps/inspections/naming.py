"""Which elements a file's name speaks of, as in `L2 wall-12 wall-13 0830.mp4`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath

from apps.inspections.models import Inspection

Words = tuple[str, ...]


class Names:
    def __init__(self, inspections: Iterable[Inspection]) -> None:
        self.known: dict[Words, list[Inspection]] = defaultdict(list)
        for inspection in inspections:
            words = _words(str(inspection))
            if not all(word.isdecimal() for word in words):  # or any date would name it
                self.known[words].append(inspection)

    def within(self, file_name: str) -> list[Inspection]:
        """`Wall 1 north` is not also `Wall 1`. A name that areas share needs its area too."""
        words, found, at = _words(PurePath(file_name).stem), [], 0
        while at < len(words):
            ends = [end for end in range(at + 1, len(words) + 1) if words[at:end] in self.known]
            its = self.known[words[at : ends[-1]]] if ends else []
            if len(its) > 1:
                its = [each for each in its if _spaced(_words(each.place)) in _spaced(words)]
            found += its if len(its) == 1 and its[0] not in found else []
            at = ends[-1] if ends else at + 1
        return found


def _words(name: str) -> Words:
    found = re.findall(r"\d+|[^\W\d_]+", name.casefold())
    return tuple(str(int(word)) if word.isdecimal() else word for word in found)


def _spaced(words: Words) -> str:
    return f" {' '.join(words)} "
