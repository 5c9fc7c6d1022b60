"""The things that are inspected. Each has an inspection from the moment that it is added."""

import unicodedata

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import RestrictedError

from apps.accounts.models import User
from apps.inspections import alerting
from apps.inspections.models import Element, Inspection, Method
from apps.live.events import publish
from apps.projects.models import Area
from apps.projects.services import audit


def key(name: str) -> str:
    """Names that differ only in case or spacing are one name."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


@transaction.atomic
def save(
    element: Element, actor: User, name: str, method: Method, area: Area | None = None
) -> Element:
    neighbours = Element.objects.filter(area=area).exclude(pk=element.pk)
    if key(name) in map(key, neighbours.values_list("name", flat=True)):
        raise ValidationError({"name": "This area already has an element with this name."})
    is_moved = element.pk and (element.name, element.area) != (name, area)
    if is_moved and element.inspections.filter(is_current=True, is_signed=True).exists():
        raise ValidationError("Its signed report gives its name and area. Start a correction.")
    element.name, element.area = name, area
    store(element, method)
    audit(element.project, actor, "saved an element", f"{name}, {element.place}: {method}")
    publish(element.project, "inspection")
    return element


def store(element: Element, method: Method) -> None:
    is_new = element.pk is None
    if not is_new and element.method_id != method.pk:
        waiting = element.inspections.filter(is_current=True, state=Inspection.State.NOT_STARTED)
        if not waiting.update(version=method.latest):
            raise ValidationError(
                {"method": f"The inspection of {element} has begun, so its method cannot change."}
            )
    element.method = method
    element.save()
    if is_new:
        Inspection.objects.create(project=element.project, element=element, version=method.latest)


@transaction.atomic
def delete(element: Element, actor: User) -> None:
    """Its recordings stay."""
    for inspection in element.inspections.all():
        alerting.withdraw(inspection, f"{actor} deleted the element.")
    audit(element.project, actor, "deleted an element", f"{element}, {element.place}")
    publish(element.project, "inspection")
    try:
        element.delete()
    except RestrictedError:
        raise ValidationError("It has a signed report, so it cannot be deleted.") from None
