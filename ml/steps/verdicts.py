"""Holds the steps that were seen against a method statement.

The steps come from a decoder that knows no order, or from a person's marks. They are laid along the
method in the way that breaks the fewest of its rules, and what is still broken is a finding.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

from ml import spans
from ml.spans import Interval, Span, in_words
from ml.steps import laying
from ml.steps.methods import Method

SURE = 0.75  # a span that scores less may or may not be there
_WORTH_NAMING_S = 2  # a shorter lapse is not given as the reason that a step was not seen
_OVERLAP_S = 2  # marks may be this careless

Outcome = Literal["pass", "fail", "inconclusive"]
Kind = Literal[
    "missing", "out_of_order", "too_short", "too_long", "repeated", "too_soon", "hold_point",
    "not_seen", "unsure", "nobody", "gap", "crowd", "unknown", "part_seen", "not_taught",
    "unrecorded", "overlap",
]  # fmt: skip


@dataclass(frozen=True)
class Blind:
    """Time in which a step could have been done unseen."""

    kind: Kind
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Finding:
    kind: Kind
    text: str
    step: str = ""
    start_s: float | None = None
    end_s: float | None = None
    fails: bool = False  # or else it only leaves the matter open


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    findings: list[Finding]
    placed: list[list[Span]]  # the evidence of each of the method's steps


@dataclass(frozen=True)
class Evidence:
    steps: Sequence[Span]
    blind: Sequence[Blind] = ()
    taught: Sequence[str] | None = None  # what the model knows, if the steps are a model's alone
    released_s: Mapping[int, float] = field(default_factory=dict)  # hold points, by place
    is_finished: bool = True  # if not, steps after the last one seen are still to come


_BLIND = {
    "nobody": "nobody was in view",
    "gap": "there is a gap in the recording",
    "crowd": "too many people were in view to tell who was working",
    "unknown": "the movement is unlike anything that the model was taught",
    "part_seen": "too little of the worker was in view",
}


def judge(method: Method, evidence: Evidence) -> Verdict:
    """It must come out the same with and without the doubtful spans."""
    ranks = laying.homes(method)
    seen = [span for span in evidence.steps if span.label in ranks]
    seen.sort(key=lambda span: (span.start_s, ranks[span.label]))
    whole = _judge(method, seen, evidence)
    doubtful = [span for span in seen if span.score < SURE]
    plain = _judge(method, [span for span in seen if span.score >= SURE], evidence)
    if whole.outcome == plain.outcome:
        return whole
    unsure = [
        Finding("unsure", f"The model is unsure of {spoken(s.label)}.", s.label, s.start_s, s.end_s)
        for s in doubtful
    ]
    open_ = [finding for finding in whole.findings if not finding.fails]
    return Verdict("inconclusive", unsure + open_, whole.placed)


def departures(method: Method, evidence: Evidence) -> list[Finding]:
    """Of work that goes on: why no allowed order fits what was seen, whatever may have been missed.

    An optional step that has begun says nothing yet of the required ones before it.
    """
    verdict = judge(method, replace(evidence, blind=(), taught=None, is_finished=False))
    begun = [at for at, its in enumerate(verdict.placed) if its and not method[at].is_optional]
    absent = [
        (at, step)
        for at, step in enumerate(method)
        if any(f.step == step.name and f.kind in ("missing", "not_seen") for f in verdict.findings)
        and (evidence.taught is None or step.activity in evidence.taught)
    ]
    due = "".join(f" {spoken(step.name)} has not been seen." for _, step in absent[:1])
    lapses = spans.union(_intervals(evidence.blind))
    found = []
    for each in (finding for finding in verdict.findings if finding.fails):
        if each.kind == "missing":
            if any(step.name == each.step and at < max(begun, default=0) for at, step in absent):
                text = f"{spoken(each.step)} was not seen, and a later step has begun."
                found.append(replace(each, text=text))
        elif each.kind != "too_short" or not lapses:
            found.append(replace(each, text=each.text + due * (each.kind == "too_long")))
    if lapses and verdict.outcome == "fail":  # which may hide the rest of a step
        found += [f for f in judge(method, evidence).findings if f.kind == "too_short" and f.fails]
    return found


def _judge(method: Method, seen: list[Span], evidence: Evidence) -> Verdict:
    placed, strays = laying.lay(method, seen)
    findings = [*_absent(method, placed, strays, evidence), *_misplaced(strays)]
    for index, its in enumerate(placed):
        findings += _broken(method, index, placed, evidence) if its else []
    if doubt := _other_work(method, seen, evidence):
        findings = [doubt, *(each for each in findings if not each.fails)]
    outcome: Outcome = "inconclusive" if findings else "pass"
    return Verdict("fail" if any(each.fails for each in findings) else outcome, findings, placed)


def _absent(
    method: Method, placed: list[list[Span]], strays: list[Span], evidence: Evidence
) -> Iterator[Finding]:
    """Missing only if all the time in which it could have been done was seen."""
    for index, step in enumerate(method):
        if step.is_optional or placed[index] or any(s.label == step.activity for s in strays):
            continue
        start_s = max((s.end_s for its in placed[:index] for s in its), default=None)
        end_s = min((s.start_s for its in placed[index:] for s in its), default=None)
        hidden = _within(evidence.blind, start_s, end_s)
        if evidence.taught is not None and step.activity not in evidence.taught:
            yield Finding("not_taught", f"The model was not taught {step.name}.", step.name)
        elif end_s is None and not evidence.is_finished:
            yield Finding("not_seen", f"{spoken(step.name)} is still to come.", step.name, start_s)
        elif worst := _reason(hidden):
            text = f"{spoken(step.name)} was not seen: {_BLIND[worst.kind]}."
            yield Finding(worst.kind, text, step.name, worst.start_s, worst.end_s)
        elif hidden:
            yield Finding("unrecorded", f"{spoken(step.name)} has no evidence.", step.name)
        elif not any(placed):
            text = f"{spoken(step.name)} was not seen: no step of the method was."
            yield Finding("not_seen", text, step.name)
        else:
            text = f"{spoken(step.name)} is missing."
            yield Finding("missing", text, step.name, start_s, end_s, fails=True)


def _reason(hidden: Sequence[Blind]) -> Blind | None:
    """The longest lapse within a recording, unless that is slight beside time outside any."""
    inside = [each for each in hidden if each.kind != "unrecorded"]
    worst = max(inside, key=lambda each: each.end_s - each.start_s, default=None)
    is_slight = worst and worst.end_s - worst.start_s < _WORTH_NAMING_S
    return None if is_slight and len(inside) < len(hidden) else worst


def _misplaced(strays: list[Span]) -> Iterator[Finding]:
    for label, run in groupby(strays, lambda span: span.label):
        its, text = list(run), f"{spoken(label)} is out of order."
        yield Finding("out_of_order", text, label, its[0].start_s, its[-1].end_s, fails=True)


def _broken(
    method: Method, index: int, placed: list[list[Span]], evidence: Evidence
) -> Iterator[Finding]:
    step, its = method[index], placed[index]
    before = [span for earlier in placed[:index] for span in earlier]
    after = [span for later in placed[index + 1 :] for span in later]
    start_s, end_s, worked_s = its[0].start_s, max(s.end_s for s in its), laying.worked_s(its)
    last_s = max((s.end_s for s in before), default=None)
    next_s = min((s.start_s for s in after), default=None)

    def found(kind: Kind, text: str, fails: bool = True) -> Finding:
        return Finding(kind, f"{spoken(step.name)} {text}.", step.name, start_s, end_s, fails)

    if step.least_s and worked_s < step.least_s:
        unseen_s = spans.length(_clipped(evidence.blind, last_s, next_s))
        unseen_s = unseen_s if after or evidence.is_finished else step.least_s
        text = f"was seen for {in_words(worked_s)}, and needs {in_words(step.least_s)}"
        yield found("too_short", text, fails=worked_s + unseen_s < step.least_s)
    if step.most_s and worked_s > step.most_s:
        yield found("too_long", f"took {in_words(worked_s)}, and may take {in_words(step.most_s)}")
    if not step.repeats and len(spans.union(_intervals(its), laying.SAME_BOUT_S)) > 1:
        yield found("repeated", "was done more than once")
    if step.wait_s and last_s is not None and start_s - last_s < step.wait_s:
        waited = in_words(max(start_s - last_s, 0))
        yield found("too_soon", f"began after {waited}, and must wait {in_words(step.wait_s)}")
    if last_s is not None and last_s - start_s > _careless_s([*before[-1:], its[0]]):
        yield found("overlap", "began before the step before it ended, so no order shows", False)
    if not step.is_hold_point:
        return
    released_s = evidence.released_s.get(index)
    if next_s is not None and (released_s is None or released_s > next_s):
        yield found("hold_point", "is a hold point, and work went on before it was released")
    elif released_s is None:
        yield found("hold_point", "is a hold point, and waits to be released", False)
    elif released_s < max(end_s - laying.SAME_BOUT_S, start_s if worked_s > _OVERLAP_S else 0):
        text = "is a hold point, and was released before it was finished"
        yield found("hold_point", text, fails=next_s is not None)


def _careless_s(neighbours: Sequence[Span]) -> float:
    return min(_OVERLAP_S, *((span.end_s - span.start_s) / 2 for span in neighbours))


def _other_work(method: Method, seen: list[Span], evidence: Evidence) -> Finding | None:
    """In other work, a model may find a step or two by chance. Only a person's mark scores 1."""
    if evidence.taught is None or not seen or any(span.score == 1 for span in seen):
        return None
    unknown = [each for each in evidence.blind if each.kind == "unknown"]
    required = {step.activity for step in method if not step.is_optional}
    if spans.length(_intervals(unknown)) > laying.worked_s(seen):
        text = "Much of the movement is unlike anything that the model was taught."
        return Finding("unknown", text, "", unknown[0].start_s, unknown[-1].end_s)
    if evidence.is_finished and 2 * len(required & {span.label for span in seen}) < len(required):
        return Finding("not_seen", "So few of its steps were seen that this may be other work.")
    return None


def _within(blind: Sequence[Blind], start_s: float | None, end_s: float | None) -> list[Blind]:
    return [
        each
        for each in blind
        if (start_s is None or each.end_s > start_s) and (end_s is None or each.start_s < end_s)
    ]


def _clipped(blind: Sequence[Blind], start_s: float | None, end_s: float | None) -> list[Interval]:
    return [
        (
            each.start_s if start_s is None else max(each.start_s, start_s),
            min(each.end_s, end_s or each.end_s),
        )
        for each in _within(blind, start_s, end_s)
    ]


def _intervals(things: Sequence[Span | Blind]) -> list[Interval]:
    return [(each.start_s, each.end_s) for each in things]


def spoken(name: str) -> str:
    spaced = name if " " in name else name.replace("_", " ")
    return spaced[:1].upper() + spaced[1:]
