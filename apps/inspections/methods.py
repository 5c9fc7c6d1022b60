"""Writing method statements. A change makes a new version."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import RestrictedError

from apps.accounts.models import User
from apps.inspections.models import Inspection, Method, Version
from apps.live.events import publish
from apps.projects.services import audit
from ml import tables
from ml.errors import BadInputError
from ml.steps import methods
from ml.steps.methods import Step


def activities() -> list[str]:
    """Of every version in the project."""
    return sorted({name for version in Version.objects.all() for name in version.activities})


@transaction.atomic
def save(
    method: Method,
    actor: User,
    name: str,
    steps: Sequence[Step],
    note: str = "",
    based_on: int | None = None,
) -> Method:
    """Inspections that have begun keep their version."""
    others = Method.objects.exclude(pk=method.pk)
    if tables.name(name) in {tables.name(other.name) for other in others} | {""}:
        raise ValidationError({"name": "Give it a name that no other method has."})
    last = method.latest if method.pk else None
    if last and based_on and based_on != last.number:
        raise ValidationError(
            f"{last.written_by} has saved version {last.number} meanwhile. Open it, and edit that."
        )
    checked = _checked(steps)
    method.name = name
    method.save()
    if not last or last.plain != checked:
        last = Version.objects.create(
            project=method.project,
            method=method,
            number=last.number + 1 if last else 1,
            steps=list(map(asdict, checked)),
            note=note,
            written_by=str(actor),
        )
        waiting = Inspection.objects.filter(state=Inspection.State.NOT_STARTED)
        waiting.filter(version__method=method).update(version=last)
    audit(method.project, actor, "saved a method statement", str(last))
    publish(method.project, "inspection")
    return method


@transaction.atomic
def delete(method: Method, actor: User) -> None:
    audit(method.project, actor, "deleted a method statement", method.name)
    try:
        method.delete()
    except RestrictedError:
        raise ValidationError("Elements or inspections use this method.") from None


def _checked(steps: Sequence[Step]) -> methods.Method:
    try:
        return methods.checked(
            tuple(replace(step, activity=tables.name(step.activity or step.name)) for step in steps)
        )
    except BadInputError as error:
        raise ValidationError(str(error)) from error
