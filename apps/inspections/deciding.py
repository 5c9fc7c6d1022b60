"""An inspector's decision, and what follows a failure."""

from datetime import date

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.inspections import checks
from apps.inspections.models import Inspection, NonConformance
from apps.inspections.services import record, unsigned


@transaction.atomic
def decide(
    inspection: Inspection,
    actor: User,
    decision: str,
    reason: str = "",
    owner: User | None = None,
    due: date | None = None,
    evidence: str = "",
) -> Inspection:
    """`evidence` is the digest that the person was shown."""
    if unsigned(inspection).is_practice:
        raise ValidationError("A practice is graded, not decided.")
    if inspection.camera_id:
        raise ValidationError("Stop the camera first.")
    gathered, verdict = checks.recheck(inspection)
    if evidence and evidence != inspection.evidence:
        raise ValidationError("The evidence has just changed. Look at it again, then decide.")
    seen = {step.label for step in gathered.standing.steps}
    absent = [
        step.name
        for step, its in zip(inspection.version.plain, verdict.placed, strict=True)
        if not (step.is_optional or its)
        and (step.activity not in seen or any(f.step == step.name for f in verdict.findings))
    ]
    if decision == "pass" and absent:
        raise ValidationError(
            f"It cannot pass with no evidence of {', '.join(absent)}. "
            "Mark the step on a recording, or record that you witnessed it."
        )
    if decision != verdict.outcome and not reason.strip():
        raise ValidationError({"reason": f"The check says {verdict.outcome}. Say why you differ."})
    if decision == "fail":
        faults = " ".join(finding.text for finding in verdict.findings if finding.fails)
        _open(inspection, f"{faults} {reason}".strip(), owner, due)
    elif not inspection.reports.exists():  # only a signature undoes a signed failure
        close_all(
            NonConformance.objects.filter(inspection=inspection), actor, "Decided again: pass."
        )
    inspection.decision, inspection.reason, inspection.decided_by = decision, reason, str(actor)
    inspection.decided_at, inspection.decided_on = timezone.now(), inspection.evidence
    inspection.save()
    return record(inspection, actor, "decided an inspection", f"{decision}. {reason}".strip())


def _open(inspection: Inspection, description: str, owner: User | None, due: date | None) -> None:
    if not (owner and due):
        field = "due" if owner else "owner"
        raise ValidationError({field: "A failure needs somebody to mend it, and a date."})
    fields = {"description": description, "owner": owner, "due": due}
    signed = inspection.reports.first()
    if not signed or signed.content["decision"] != "fail":  # or it may be mended already
        fields |= {"closed_at": None, "closed_by": "", "closed_why": ""}
    NonConformance.objects.update_or_create(
        project=inspection.project, inspection=inspection, defaults=fields
    )


def close_all(rows: QuerySet[NonConformance], actor: User, why: str) -> int:
    closing = {"closed_at": timezone.now(), "closed_by": str(actor), "closed_why": why}
    return rows.filter(closed_at=None).update(**closing)


@transaction.atomic
def close(nonconformance: NonConformance, actor: User, reason: str) -> NonConformance:
    """With no re-inspection, as when the client accepts the work as it is."""
    if not close_all(NonConformance.objects.filter(pk=nonconformance.pk), actor, reason):
        raise ValidationError("It is closed already.")
    record(nonconformance.inspection, actor, "closed a non-conformance", reason)
    nonconformance.refresh_from_db()
    return nonconformance


@transaction.atomic
def reassign(nonconformance: NonConformance, actor: User, owner: User, due: date) -> NonConformance:
    nonconformance.owner, nonconformance.due = owner, due
    nonconformance.save(update_fields=["owner", "due"])
    record(nonconformance.inspection, actor, "changed a non-conformance", f"{owner}, by {due}")
    return nonconformance


@transaction.atomic
def reinspect(inspection: Inspection, actor: User) -> Inspection:
    inspection.refresh_from_db()
    if inspection.state != Inspection.State.FAILED or not inspection.is_current:
        raise ValidationError("Only a signed failure can be inspected again, and only once.")
    assert inspection.element
    inspection.is_current = False
    inspection.save(update_fields=["is_current"])
    again = Inspection.objects.create(
        project=inspection.project,
        element=inspection.element,
        version=inspection.element.method.latest,
        follows=inspection,
    )
    return record(again, actor, "started a re-inspection")


@transaction.atomic
def correct(inspection: Inspection, actor: User, reason: str) -> Inspection:
    """Its signed report stays as it is. Signing again makes the next revision."""
    inspection.refresh_from_db()
    if not inspection.is_signed:
        raise ValidationError("It is not signed, so it can be changed as it is.")
    inspection.is_signed, inspection.correction, inspection.decided_on = False, reason, ""
    inspection.save()
    return record(inspection, actor, "started a correction", reason)


@transaction.atomic
def drop_correction(inspection: Inspection, actor: User) -> Inspection:
    if not (signed := unsigned(inspection).reports.first()):
        raise ValidationError("It has never been signed.")
    if (
        inspection.decided_on
        or inspection.camera_id
        or inspection.evidence != signed.content["evidence"]
    ):
        raise ValidationError("It differs from its signed report, so it needs a new revision.")
    inspection.is_signed, inspection.decided_on = True, inspection.evidence
    inspection.correction = signed.content["correction"]
    inspection.save()
    return record(inspection, actor, "dropped a correction")
