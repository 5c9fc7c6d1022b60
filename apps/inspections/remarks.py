"""What a reader should know about the evidence, though it changes no verdict."""

from collections.abc import Iterator

from apps.inspections import evidence, wording
from apps.inspections.evidence import Gathered
from apps.inspections.models import Footage, Inspection, Use
from apps.inspections.timeline import Timeline
from ml import spans
from ml.steps.verdicts import spoken

_MOST_NAMED = 6


def of(inspection: Inspection, gathered: Gathered, laid: Timeline) -> list[str]:
    return [
        *_shared(inspection, gathered.uses),
        *_stale(inspection, gathered),
        *_untimed(laid),
        *_set_aside(gathered),
    ]


def _shared(inspection: Inspection, uses: list[Use]) -> Iterator[str]:
    """One wall's work would pass them all."""
    theirs = Use.objects.filter(footage__in=[use.footage_id for use in uses])
    theirs = theirs.exclude(inspection__element=inspection.element)
    others = list(theirs.select_related("inspection__element__area", "footage__recording"))
    for number, use in enumerate(uses, 1):
        names = {
            f"{each.inspection} ({each.inspection.place})": None
            for each in others
            if each.footage_id == use.footage_id
            and use.footage.is_ready
            and spans.intersect([use.extent], [each.extent])
        }
        if names:
            yield f"The same time in recording {number} is also evidence for {_listed([*names])}."


def _stale(inspection: Inspection, gathered: Gathered) -> Iterator[str]:
    if inspection.follows and gathered.standing.steps:
        before = evidence.gather(inspection.follows).standing.steps
        last_s = max(step.end_s for step in gathered.standing.steps)
        if any(step.end_s >= last_s for step in before):
            yield "No step here is later than those of the inspection that failed."


def _untimed(laid: Timeline) -> Iterator[str]:
    for row in laid.rows:
        kinds = {bar.mark.use.footage.kind for bar in row.bars}
        if kinds == {Footage.Kind.PHOTO} and (row.step.most_s or row.step.wait_s):
            yield (
                f"{spoken(row.step.name)} is only in photos, which do not show when it began or "
                "how long it took. So they do not show that it kept to its times."
            )


def _set_aside(gathered: Gathered) -> Iterator[str]:
    standing = set(map(id, gathered.standing.steps))
    aside = [
        f"{mark.label.replace('_', ' ')} at {wording.stretch(mark)}, "
        + (f"rejected by {mark.row.decided_by}" if mark.is_persons else "overruled by marks")
        for mark in gathered.marks
        if id(mark) not in standing
    ]
    if aside:
        yield f"These were set aside: {_listed(aside)}."


def _listed(things: list[str]) -> str:
    more = len(things) - _MOST_NAMED
    return "; ".join(things[:_MOST_NAMED]) + f"; and {more} more" * (more > 0)
