"""Lays the steps that were seen along a method, in the way that breaks the fewest of its rules."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ml import spans
from ml.spans import Span
from ml.steps.methods import Method, Step

SAME_BOUT_S = 60  # a step that goes on after a shorter pause has not been done twice
# Costs, where a required step that was passed over costs 1.
_STRAY, _TOO_LONG, _TOO_SOON, _UNBEGUN, _ELSEWHERE = 1.5, 0.4, 0.35, 0.3, 0.25

_Laid = tuple[float, tuple[int | None, ...]]  # a cost, and the step that each run went to


def lay(method: Method, seen: Sequence[Span]) -> tuple[list[list[Span]], list[Span]]:
    """The spans of each step, and the strays. Each run of one activity goes to one of those.

    A required step with nothing costs most, but only once a later step has begun. So a first coat
    is the optional base coat, and not a top coat after three missing steps.
    """
    runs = list(_runs(method, seen))
    # One that was done elsewhere has been paid for as a stray.
    activities, labels = [step.activity for step in method], {span.label for span in seen}
    elsewhere = {name for name in labels if activities.count(name) == 1}
    skips = [(not s.is_optional) * (_ELSEWHERE if s.activity in elsewhere else 1) for s in method]
    costs: dict[int, _Laid] = {-1: (0, ())}  # by the last step used
    for before, run in pairwise([[], *runs]):
        run_s, reached = worked_s(run), dict[int, _Laid]()
        own = {
            at: _TOO_LONG * (run_s > (step.most_s or run_s))
            for at, step in enumerate(method)
            if step.activity == run[0].label
        }
        for last, (cost, places) in costs.items():
            options: list[tuple[int, int | None, float]] = [(last, None, _STRAY + run_s * 1e-9)]
            options += [(last, last, own[last])] if last in own else []
            options += [
                (at, at, its + sum(skips[last + 1 : at]) + _parting(method[at], before, run))
                for at, its in own.items()
                if at > last
            ]
            for state, place, more in options:
                if state not in reached or cost + more < reached[state][0]:
                    reached[state] = (cost + more, (*places, place))
        costs = reached
    last = min(costs, key=lambda at: costs[at][0] + _UNBEGUN * _required(method[at + 1 :]))
    placed: list[list[Span]] = [[] for _ in method]
    strays: list[Span] = []
    for run, place in zip(runs, costs[last][1], strict=True):
        (strays if place is None else placed[place]).extend(run)
    return placed, strays


def homes(method: Method) -> dict[str, int]:
    """The step that each activity stands for when it fits none: its first required one."""
    ranked = sorted(enumerate(method), key=lambda each: each[1].is_optional)
    return {step.activity: place for place, step in reversed(ranked)}


def worked_s(its: Sequence[Span]) -> float:
    return spans.length((span.start_s, span.end_s) for span in its)


def _runs(method: Method, seen: Sequence[Span]) -> Iterator[list[Span]]:
    """Where a second coat may follow a first with nothing between, a pause may part them."""
    pauses_s: dict[str, float] = {}
    for at, step in enumerate(method):
        alike = [place for place in range(at) if method[place].activity == step.activity]
        if alike and not _required(method[alike[-1] + 1 : at]):
            least_s = min(step.wait_s or SAME_BOUT_S, SAME_BOUT_S)
            pauses_s[step.activity] = min(least_s, pauses_s.get(step.activity, least_s))
    for label, (first, *rest) in groupby(seen, lambda span: span.label):
        run, end_s = [first], first.end_s
        for span in rest:
            if label in pauses_s and span.start_s - end_s >= pauses_s[label]:
                yield run
                run = []
            run.append(span)
            end_s = max(end_s, span.end_s)
        yield run


def _parting(step: Step, before: Sequence[Span], run: Sequence[Span]) -> float:
    """Of beginning a step just after one that looks the same. The longest pause is likeliest."""
    if not before or before[0].label != run[0].label:
        return 0
    pause_s = run[0].start_s - max(span.end_s for span in before)
    return _TOO_SOON * (pause_s < (step.wait_s or 0)) + 0.01 / (1 + pause_s)


def _required(steps: Method) -> int:
    return sum(not step.is_optional for step in steps)
