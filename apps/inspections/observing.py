"""Finds the steps in some skeletons, and writes them down. Not for the web process."""

from dataclasses import replace
from uuid import UUID

from apps.inspections import checks
from apps.inspections.models import Footage
from apps.live.events import publish
from apps.recordings import findings, senses
from ml import spans
from ml.cards import Model
from ml.pose import optional
from ml.pose.skeletons import Poses
from ml.spans import Interval
from ml.steps import features, lapses, recognising
from ml.steps.verdicts import Evidence


def prepare(model: Model | None) -> None:
    """The first use of a model takes a while."""
    if model:
        recognising.of(model)


def see(poses: Poses, model: Model | None) -> Evidence:
    if model:
        return recognising.of(model).see(poses)
    blind = lapses.of(features.motion(poses))
    return Evidence([], [each for each in blind if each.kind == "gap" or optional.is_available()])


def write(
    footage: Footage,
    seen: Evidence,
    model: Model | None,
    part: Interval,
    analysis: UUID | None = None,
    offset_s: float = 0,
) -> None:
    """Only that `part` of the recording. `seen` counts from `offset_s`. Inside a transaction."""
    recording, (from_s, to_s) = footage.recording, part

    def clipped(start_s: float, end_s: float) -> list[Interval]:
        return spans.intersect([(start_s + offset_s, end_s + offset_s)], [part])

    blind = [(b.kind, *each) for b in seen.blind for each in clipped(b.start_s, b.end_s)]
    blind += footage.blind if from_s else []
    footage.blind = [
        [kind, round(start_s, 2), round(end_s, 2)]
        for kind in sorted({each[0] for each in blind})
        for start_s, end_s in spans.union([(b[1], b[2]) for b in blind if b[0] == kind], 0.11)
    ]
    footage.model, footage.taught = (
        (model.card.version, [*(seen.taught or ())]) if model else ("", [])
    )
    footage.seen_s = to_s
    footage.save(update_fields=["blind", "model", "taught", "seen_s"])
    if model and (zero_ts := recording.start_ts) is not None:
        steps = [
            replace(span, start_s=zero_ts + start_s, end_s=zero_ts + end_s)
            for span in seen.steps
            for start_s, end_s in clipped(span.start_s, span.end_s)
        ]
        findings.add_spans(recording, steps, senses.version_of(model), analysis)
        clear = spans.subtract([part], [(each[1], each[2]) for each in blind])
        findings.add_coverage(recording, [(zero_ts + a, zero_ts + b) for a, b in clear])
    publish(footage.project, "spans", recording=recording.pk)
    checks.recheck_users(recording, by_model=True)
