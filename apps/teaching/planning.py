"""What there is to learn from, what is still missing, and what to keep back for the test."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.template.defaultfilters import pluralize

from apps.recordings import senses
from apps.recordings.models import STEPS
from apps.teaching import exporting
from apps.teaching.models import Example
from apps.teaching.subjects import SUBJECTS, Subject
from ml.cards import Model
from ml.datasets import BACKGROUND

_HELD_SHARE = 0.25
_COUNTED_IN_CLIPS = ["marks", "tags", "is_complete", "duration_s"]


@dataclass(frozen=True)
class Need:
    """One class. `background` stands for the examples that hold none."""

    label: str
    count: int
    groups: int
    is_new: bool
    missing: str


@dataclass(frozen=True)
class Plan:
    subject: Subject
    parent: Model | None
    examples: Sequence[Example]  # whole only if it is to train, which `split` needs

    @cached_property
    def counts(self) -> dict[str, Counter[str]]:
        """By class, and then by group."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for example in self.examples:
            for label in self._units(example):
                counts[label][example.group] += 1
        return dict(sorted(counts.items()))

    @cached_property
    def needs(self) -> list[Need]:
        """A model of steps is trained afresh, so all of its classes count as new."""
        is_afresh = self.subject.key == STEPS or not self.parent
        known = () if is_afresh or not self.parent else (*self.parent.card.labels, BACKGROUND)
        needs = []
        for label, groups in self.counts.items():
            short, is_new = self.subject.needed - groups.total(), label not in known
            short = short if label != BACKGROUND or not is_afresh else 0
            elsewhere = f", from another {self.subject.another}" * (
                is_new and len(groups) < 2 and label != BACKGROUND
            )
            short = max(short, bool(elsewhere))
            missing = f"{short} more {self.subject.unit}{pluralize(short)}{elsewhere}" * (short > 0)
            needs.append(
                Need(label, groups.total(), len(groups), is_new and label != BACKGROUND, missing)
            )
        return needs

    @property
    def left_out(self) -> list[str]:
        return [need.label for need in self.needs if need.is_new and need.missing]

    @property
    def obstacle(self) -> str:
        """Why it cannot be trained yet."""
        ready = [need.label for need in self.needs if not need.missing]
        if not self.needs:
            return "Nothing has been labelled yet."
        if self.subject.key == STEPS:
            if BACKGROUND not in self.counts:
                return "It needs a run that is marked from end to end, with the time between steps."
            if lost := sorted({*(self.parent.card.labels if self.parent else ())} - {*ready}):
                return f"It would forget {', '.join(lost)}. Add enough runs of those too."
            ready.remove(BACKGROUND)
        nearest = max((n for n in self.needs if n.missing), key=lambda n: n.count, default=None)
        if ready or not nearest:
            return "" if ready else "No step has been marked yet."
        return f"It needs {nearest.missing} of “{spoken(nearest.label)}”."

    def split(self) -> tuple[list[Example], list[Example]]:
        """To learn from, and to test on: whole groups, which the model in use has never learnt."""
        learnt = set(self.parent.card.groups) if self.parent else set()
        held: set[str] = set()
        taught = {label: its for label, its in self.counts.items() if label not in self.left_out}

        def can_spare(group: str) -> bool:
            return all(
                its.total() - sum(its[each] for each in (*held, group))
                >= max(min(self.subject.kept, its.total()), its.total() / 2)
                for its in taught.values()
                if group in its
            )

        for groups in sorted(taught.values(), key=Counter.total):
            for group in sorted(groups.keys() - learnt, key=lambda g: zlib.crc32(g.encode())):
                is_wanted = sum(groups[each] for each in held) < _HELD_SHARE * groups.total()
                if is_wanted and group not in held and can_spare(group):
                    held.add(group)
        return (
            [each for each in self.examples if each.group not in held],
            [each for each in self.examples if each.group in held],
        )

    def _units(self, example: Example) -> list[str]:
        marks = example.marks or []
        if self.subject.is_boxed:
            frames = [{m["label"] for m in marks if m["frame"] == frame} for frame in example.seen]
            return [label for labels in frames for label in labels or [BACKGROUND]]
        if self.subject.key == "sound":
            return [*example.tags, *(mark["label"] for mark in marks)] or [BACKGROUND]
        return sorted({label for label, *_ in exporting.labelled(example)})


def plan(sense: str, is_to_train: bool = False) -> Plan:
    """Unless it is to train, it reads only the fields that are counted, as named tuples."""
    rows = exporting.usable(Example.objects.all(), sense)
    counted = ["marks", "seen"] if SUBJECTS[sense].is_boxed else _COUNTED_IN_CLIPS
    examples: Any = rows if is_to_train else rows.values_list("group", *counted, named=True)
    return Plan(SUBJECTS[sense], senses.in_use(sense), list(examples))


def spoken(label: str) -> str:
    return "nothing" if label == BACKGROUND else label.replace("_", " ")
