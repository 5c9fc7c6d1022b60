"""Keeps each inspection's verdict and state in line with its evidence."""

import hashlib
import math
from typing import Any

from django.db import transaction

from apps.inspections import alerting, evidence
from apps.inspections.evidence import Gathered
from apps.inspections.models import Footage, Inspection
from apps.live.events import publish
from apps.recordings.models import Recording
from ml.steps import verdicts
from ml.steps.verdicts import Verdict

State = Inspection.State


def recheck_users(recording: Recording, by_model: bool = False) -> None:
    Footage.objects.get_or_create(project=recording.project, recording=recording)
    for inspection in Inspection.objects.filter(uses__footage=recording.pk):
        recheck(inspection, by_model)
    publish(recording.project, "inspection")


@transaction.atomic
def recheck(inspection: Inspection, by_model: bool = False) -> tuple[Gathered, Verdict]:
    """`by_model` says that nobody has seen the change yet, so that a fault in it is news."""
    inspection.refresh_from_db()
    method, gathered = inspection.version.plain, evidence.gather(inspection)
    verdict = verdicts.judge(method, gathered.standing)
    models = verdicts.judge(method, gathered.found) if gathered.found else None
    fields = {
        "verdict": verdict.outcome,
        "findings": _stored(verdict),
        "model_verdict": models.outcome if models else "",
        "model_findings": _stored(models) if models else [],
        "evidence": _digest(inspection, gathered, verdict),
    }
    if inspection.is_signed:  # its check stays as its report has it
        fields = {"evidence": fields["evidence"]}
    fields["state"] = _state(inspection, gathered, verdict, fields["evidence"])
    if any(getattr(inspection, name) != value for name, value in fields.items()):
        vars(inspection).update(fields)
        inspection.save(update_fields=list(fields))
        publish(inspection.project, "inspection", id=inspection.pk, verdict=verdict.outcome)
    alerting.review(inspection, gathered.standing, verdict, by_model)
    return gathered, verdict


def _stored(verdict: Verdict) -> list[dict[str, Any]]:
    def moment(ts: float | None) -> float | None:
        return round(ts, 2) if ts is not None and math.isfinite(ts) else None

    return [
        {"kind": each.kind, "text": each.text, "step": each.step, "fails": each.fails}
        | {"start_ts": moment(each.start_s), "end_ts": moment(each.end_s)}
        for each in verdict.findings
    ]


def _digest(inspection: Inspection, gathered: Gathered, verdict: Verdict) -> str:
    facts = (
        inspection.version_id,
        [(use.footage_id, use.from_s, use.to_s) for use in gathered.uses],
        sorted((s.label, round(s.start_s, 2), round(s.end_s, 2)) for s in gathered.standing.steps),
        sorted(gathered.standing.released_s.items()),
        [finding.text for finding in verdict.findings],
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _state(inspection: Inspection, gathered: Gathered, verdict: Verdict, digest: object) -> str:
    if inspection.is_signed:
        return State.PASSED if inspection.decision == "pass" else State.FAILED
    if inspection.decision:
        return State.TO_SIGN if inspection.decided_on == digest else State.TO_REVIEW
    if not (gathered.uses or gathered.releases or inspection.camera_id):
        return State.NOT_STARTED
    if verdict.outcome != "inconclusive":
        return State.TO_REVIEW
    is_held = any(finding.kind == "hold_point" for finding in verdict.findings)
    return State.HOLD_POINT if is_held else State.UNDER_WAY
