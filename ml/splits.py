"""Splits that never put one session on both sides."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ml.cards import Grouped
from ml.datasets import BACKGROUND


class Item(Grouped, Protocol):
    @property
    def labels(self) -> frozenset[str]: ...


def split[Some: Item](
    examples: Sequence[Some], fold: int, count: int
) -> tuple[list[Some], list[Some]]:
    """All but one fold, and that fold."""
    pairs = list(zip(examples, folds(examples, count), strict=True))
    return [e for e, its in pairs if its != fold], [e for e, its in pairs if its == fold]


def sessions_by_class(examples: Sequence[Item]) -> dict[str, set[str]]:
    sessions: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        for label in example.labels:
            sessions[label].add(example.session)
    return dict(sessions)


def folds(examples: Sequence[Item], count: int, seed: int = 0) -> list[int]:
    """A fold number for each example, by iterative stratification: the rarest class first.

    A class heard in one session only could be either learnt or tested, never both, so that
    session is split by recording. Reports say which classes this applies to.
    """
    lone = {s for each in sessions_by_class(examples).values() if len(each) == 1 for s in each}
    units = [(e.session, e.group if e.session in lone else "") for e in examples]
    sizes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for unit, example in zip(units, examples, strict=True):
        sizes[unit].update(example.labels or {BACKGROUND})
    rarity = Counter(label for held in sizes.values() for label in held)
    luck = dict(zip(sorted(sizes), np.random.default_rng(seed).random(len(sizes)), strict=True))

    def rarest(unit: tuple[str, str]) -> tuple[int, str]:
        return min((rarity[label], label) for label in sizes[unit])

    held_units = [Counter[str]() for _ in range(count)]
    held_clips = [Counter[str]() for _ in range(count)]
    fold_of = {}
    for unit in sorted(sizes, key=lambda unit: (rarest(unit), luck[unit])):
        label = rarest(unit)[1]
        need = [
            (u[label], c[label], u.total()) for u, c in zip(held_units, held_clips, strict=True)
        ]
        fold = fold_of[unit] = need.index(min(need))
        held_units[fold].update(sizes[unit].keys())
        held_clips[fold].update(sizes[unit])
    return [fold_of[unit] for unit in units]
