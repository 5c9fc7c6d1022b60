"""Fills the review queue from the rest of the portal: corrections, wrong alerts, unsure findings.

Each becomes an example that follows its source, until somebody edits it here.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import Max

from apps.alerts.models import Alert
from apps.crews.models import Wearing
from apps.inspections import training_data
from apps.inspections.models import Footage
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.recordings import stills
from apps.recordings.models import MOTION, SOUND, STEPS, TOOLS, Recording, Span, personal
from apps.teaching import examples
from apps.teaching.models import Example
from apps.teaching.subjects import SUBJECTS
from apps.toolmaps.models import Pin
from apps.web import times
from ml.datasets import BACKGROUND
from ml.motion.classes import NOT_WORN
from ml.tools.classes import PERSON

CAMERA = "excavation"
_CONTEXT_S, _LONGEST_S = 2, 60
_UNSURE, _MOST_UNSURE, _RECENT = 0.8, 10, 5000
_FOLLOWED = ("reason", "rank", "window_s", "state", "marks", "checked", "seen")

Reason, State, Decision = Example.Reason, Example.State, Span.Decision


@personal()
def gather(project: Project) -> None:
    """It takes the database's lock only to write, which is seldom."""
    mirrored = Example.objects.exclude(source=None)
    known = {each.source: each for each in mirrored.defer("suggestions", "likeness")}
    wanted = [*_wrong_alerts(project), *_span_decisions(), *_marked_footage(), *_pin_decisions()]
    told = {each.source for each in wanted}
    for old in list(known.values()):
        is_asked = old.reason in (Reason.UNSURE, Reason.ALIKE)
        if not (old.revision or is_asked or old.source in told):  # its decision has been undone
            examples.discard(known.pop(old.source))
    taken, recent = {*known, *told}, _recent_doubts()
    for sense in SUBJECTS:
        asked = [
            e
            for e in known.values()
            if (e.sense, e.reason, e.state) == (sense, Reason.UNSURE, State.WAITING)
        ]
        fresh = (each for each in _unsure(sense, recent) if each.source not in taken)
        wanted += [each for _, each in zip(range(_MOST_UNSURE - len(asked)), fresh, strict=False)]
    if fresh_ones := [each for each in wanted if each.source not in known]:
        Example.objects.bulk_create(fresh_ones, ignore_conflicts=True)
    for each in wanted:
        if each.source in known:
            _follow(known[each.source], each)
    is_owed = Example.objects.filter(is_ready=False, problem="").exists()
    if is_owed and not examples.is_preparing(Job.UNFINISHED):
        examples.prepare_soon(project)


def _follow(old: Example, new: Example) -> None:
    changed = {
        name: getattr(new, name) for name in _FOLLOWED if getattr(new, name) != getattr(old, name)
    }
    if changed.get("reason") == Reason.CORRECTION:  # which is newer than anything said here
        changed |= {"revision": 0, "tags": [], "is_complete": False}
    if changed and not changed.get("revision", old.revision):
        changed |= {"is_ready": False, "problem": ""} if "window_s" in changed else {}
        Example.objects.filter(pk=old.pk, revision=old.revision).update(**changed)


def of_recording(
    recording: Recording, source: str, reason: str, start_ts: float, end_ts: float, doubt: float = 0
) -> Example:
    """That stretch, with a little on either side."""
    project, (first_ts, last_ts) = recording.project, recording.extent
    edges = max(start_ts - _CONTEXT_S, first_ts), min(end_ts + _CONTEXT_S, last_ts)
    if recording.sense != STEPS:
        edges = edges[0], min(edges[1], edges[0] + _LONGEST_S)
    example = Example(
        project=project,
        sense=recording.sense,
        name=f"{recording.title}, {times.local(start_ts):%-d %b %H:%M:%S}"[-255:],
        group=_day(project, start_ts),
        source=source,
        recording=recording,
        window_s=[round(ts - first_ts, 2) for ts in edges],
    )
    if recording.sense == MOTION:
        wearing = Wearing.objects.get(recording=recording)
        example.group = examples.group_of(project, MOTION, f"wearer {wearing.wearer_id}")
        example.owner_id = wearing.uploader_id
    example.ask(reason, doubt)
    return example


def _day(project: Project, ts: float) -> str:
    return f"site-{project.pk}-{times.local(ts):%F}"


def _wrong_alerts(project: Project) -> Iterator[Example]:
    """Nobody has said what was wrong with them, so each is a question."""
    wrong = list(Alert.objects.filter(state=Alert.State.WRONG))
    keys = [each.source.removeprefix("recording:") for each in wrong]
    heard = Recording.objects.filter(pk__in=filter(str.isdecimal, keys), sense__in=(SOUND, MOTION))
    recordings = {each.source: each for each in heard.select_related("project")}
    for alert in wrong:
        source, recording = f"alert:{alert.pk}", recordings.get(alert.source)
        if alert.has_frames:
            name = f"{alert.title}, {times.local(alert.start_ts):%-d %b %H:%M}"
            group = _day(project, alert.start_ts)
            example = Example(project=project, sense=CAMERA, name=name, group=group, source=source)
            example.ask(Reason.WRONG)
            yield example
        elif recording and recording.start_ts:
            reach_s = 8 * (recording.sense == MOTION)
            yield of_recording(
                recording, source, Reason.WRONG, alert.start_ts - reach_s, alert.end_ts + reach_s
            )


def _span_decisions() -> Iterator[Example]:
    """A decision says nothing of the classes that it does not name."""
    decided = Span.objects.filter(decided_at__isnull=False, recording__sense__in=(SOUND, CAMERA))
    for span in decided.prefetch_related("recording__project").order_by():  # so its index is used
        example, is_rejected = _of_span(span, Reason.CORRECTION), span.decision == Decision.REJECTED
        if span.recording.is_sound:
            zero_ts = span.recording.extent[0] + example.window_s[0]
            length_s = example.window_s[1] - example.window_s[0]
            example.marks = [
                _mark(
                    BACKGROUND if is_rejected else span.label,
                    span.start_ts - zero_ts,
                    min(span.end_ts - zero_ts, length_s),
                )
            ]
            example.state = State.LABELLED
            example.checked = sorted({span.label, span.found_label} - {""})
            yield example
        elif span.decision != Decision.CONFIRMED and _has_still(span):
            yield example


def _marked_footage() -> Iterator[Example]:
    for footage in training_data.marked():
        example, zero_ts = _of_footage(footage, Reason.CORRECTION), footage.recording.extent[0]
        example.marks = [
            _mark(label, start - zero_ts, end - zero_ts)
            for label, start, end in training_data.labels(footage)
        ]
        example.state, example.checked = State.LABELLED, example.labels
        if example.marks:
            yield example


def _pin_decisions() -> Iterator[Example]:
    """The picture is cut down to the pin's box, which is all that was judged."""
    for pin in _pins().exclude(decision=Decision.NONE):
        example = _of_pin(pin, Reason.CORRECTION)
        is_tool = not (pin.is_rejected or pin.is_person)
        example.marks = [{"label": pin.label, "frame": 0, "box": examples.PIN_BOX}] * is_tool
        example.checked = sorted({pin.label, pin.found_label} - {PERSON})
        example.state, example.seen = State.LABELLED, [0]
        yield example


def _recent_doubts() -> dict[str, list[int]]:
    """The keys of each sense's spans, the least sure first."""
    newest = Span.objects.aggregate(pk=Max("pk", default=0))["pk"]
    recent = Span.objects.filter(pk__gt=newest - _RECENT, score__lt=_UNSURE).exclude(label=NOT_WORN)
    recent = recent.filter(decision=Decision.NONE, recording__is_practice=False)
    found = defaultdict(list)
    for sense, pk in recent.order_by("score").values_list("recording__sense", "pk"):
        found[sense].append(pk)
    return found


def _unsure(sense: str, recent: dict[str, list[int]]) -> Iterator[Example]:
    if sense == TOOLS:
        pins = _pins().filter(decision=Decision.NONE, score__lt=_UNSURE).order_by("score")
        yield from (_of_pin(pin, Reason.UNSURE) for pin in pins[:200])
        return
    footage = set()
    spans = Span.objects.filter(pk__in=recent[sense][:200]).prefetch_related("recording__project")
    for span in spans.order_by("score") if recent[sense] else ():
        if sense != STEPS:
            yield from [_of_span(span, Reason.UNSURE)] * (sense != CAMERA or _has_still(span))
        elif span.recording_id not in footage and not span.recording.is_live:
            footage.add(span.recording_id)
            yield _of_footage(Footage.objects.get(pk=span.recording_id), Reason.UNSURE)


def _of_span(span: Span, reason: str) -> Example:
    return of_recording(
        span.recording,
        f"span:{span.pk}",
        reason,
        span.start_ts,
        span.end_ts,
        min(span.score or 0, 0.99),
    )


def _of_footage(footage: Footage, reason: str) -> Example:
    return of_recording(
        footage.recording, f"footage:{footage.pk}", reason, *footage.recording.extent
    )


def _pins() -> Any:
    found = Pin.objects.filter(box__isnull=False).exclude(found_label__in=(PERSON, ""))
    return found.select_related("project", "scan__recording")


def _of_pin(pin: Pin, reason: str) -> Example:
    example = Example(
        project=pin.project,
        sense=TOOLS,
        name=f"Pin {pin.number} of {pin.scan}"[:255],
        group=f"site-{pin.project_id}-scan-{pin.scan_id}",
        source=f"pin:{pin.pk}",
        recording=pin.scan.recording,
    )
    example.ask(reason, min(pin.score or 0, 0.99))
    return example


def _has_still(span: Span) -> bool:
    return bool(stills.within(span.recording, span.start_ts, span.end_ts))


def _mark(label: str, start_s: float, end_s: float) -> dict[str, Any]:
    return {"label": label, "start_s": round(max(start_s, 0), 2), "end_s": round(end_s, 2)}
