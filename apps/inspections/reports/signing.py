"""Signing fixes a report's words at once. A worker then prints and seals it."""

import math
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from apps.accounts.models import User
from apps.inspections import checks, deciding, services
from apps.inspections.models import Held, Inspection, NonConformance, Report, Use
from apps.inspections.reports import certificates, content
from apps.jobs import services as jobs
from apps.jobs.models import Job

MOST_AT_ONCE = 200
_TASK = "apps.inspections.reports.printing.print_report"


def sign_all(
    inspections: Sequence[Inspection], actor: User, shown_ts: float = math.inf
) -> tuple[list[Report], list[str]]:
    """The reports, and why any others were refused. Each is a transaction: alerts go on between."""
    if len(inspections) > MOST_AT_ONCE:
        raise ValidationError(f"Sign {MOST_AT_ONCE} at most at a time.")
    reports, refusals = [], []
    for inspection in inspections:
        try:
            reports.append(sign(inspection, actor, shown_ts))
        except ValidationError as error:
            refusals += error.messages
    return reports, refusals


@transaction.atomic
def sign(inspection: Inspection, actor: User, shown_ts: float) -> Report:
    """Nobody signs a decision that is newer than those they were shown."""
    project = services.unsigned(inspection).project
    gathered, verdict = checks.recheck(inspection)
    if problem := _problem(inspection, gathered.uses, shown_ts):
        raise ValidationError(f"{inspection} cannot be signed: {problem}.")
    last = inspection.reports.first()
    report = Report(
        project=project,
        inspection=inspection,
        number=last.number if last else _next_number(),
        revision=last.revision + 1 if last else 1,
        signed_by=actor.signature,
        signed_at=timezone.now(),
        certificate=certificates.usable(project.organisation),
    )
    report.content = content.of(report, inspection, gathered, verdict)
    report.save()
    Held.objects.bulk_create(
        Held(project=project, report=report, footage=use.footage) for use in gathered.uses
    )
    report.job = jobs.enqueue(
        project, f"Print {report}", _TASK, Job.Queue.ANALYSIS, report_id=report.pk
    )
    report.save(update_fields=["job"])
    inspection.is_signed = True
    inspection.save(update_fields=["is_signed"])
    if inspection.decision == "pass":
        so_far = NonConformance.objects.filter(
            inspection__element=inspection.element, inspection__lte=inspection.pk
        )
        deciding.close_all(so_far, actor, f"It was signed as passed, in {report}.")
    services.record(inspection, actor, "signed a report", report)
    return report


def _next_number() -> int:
    return Report.objects.aggregate(last=Max("number", default=0))["last"] + 1


def _problem(inspection: Inspection, uses: list[Use], shown_ts: float) -> str:
    if not inspection.decided_at:
        return "it has no decision"
    if inspection.decided_at.timestamp() > shown_ts:
        return f"{inspection.decided_by} has decided it again, so look at it first"
    if inspection.is_outdated:
        return "it has changed since the decision, so decide again"
    if inspection.camera_id:
        return "its camera is still recording"
    for use in uses:
        job = use.footage.recording.job
        if use.footage.recording.is_live or (job and job.is_unfinished):
            return f"{use.footage} is still being analysed"
        if not use.footage.sha256:
            return f"{use.footage} cannot be read, so take it out"
        if job and job.state != Job.State.DONE:
            return f"{use.footage} was not read to its end, so try it again or take it out"
        if not use.footage.is_ready:
            return f"{use.footage} needs its start time"
    return ""
