"""What people do to a scan: its pins, its walkways and its hazards."""

import math
from typing import Any

import numpy as np
import shapely
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from apps.accounts.models import User
from apps.projects.services import audit
from apps.recordings import senses
from apps.recordings import services as recordings
from apps.recordings.models import TOOLS, Span
from apps.toolmaps import hazards
from apps.toolmaps.models import Pin, Point, Scan, Walkway
from ml.tools.classes import PERSON

MOST_PINS, MOST_WALKWAYS = 1000, 50
_OFF_THE_MAP_M = 50

Decision = Span.Decision


def labels() -> list[str]:
    """What a person can call a pin, whether or not the model has been taught it."""
    card = senses.model_in_use(TOOLS).card
    return [*sorted(card.labels + card.needs_teaching), PERSON]


def next_number(scan: Scan) -> int:
    return scan.pins.aggregate(last=Max("number", default=0))["last"] + 1


@transaction.atomic
def add_pin(scan: Scan, actor: User, label: str, **place: Point) -> Pin:
    if not place:
        raise ValidationError("Give its position_m, or its plan_m.")
    if scan.pins.count() >= MOST_PINS:
        raise ValidationError(f"A scan may have {MOST_PINS} pins.")
    return correct(
        Pin(project=scan.project, scan=scan, number=next_number(scan)), actor, label, **place
    )


@transaction.atomic
def correct(
    pin: Pin,
    actor: User,
    label: str | None = None,
    position_m: Point | None = None,
    plan_m: Point | None = None,
) -> Pin:
    """Rename it or move it. With neither, this confirms it."""
    _refresh(pin)
    if label and label not in (*labels(), pin.found_label):
        raise ValidationError({"label": "This is not one of the tools."})
    if position_m or plan_m:
        _move(pin, position_m, plan_m)
    pin.label = label or pin.label
    is_same = (pin.label, pin.position_m) == (pin.found_label, pin.found_position_m)
    decision = Decision.CONFIRMED if is_same else Decision.CORRECTED
    return _decide(pin, actor, decision if pin.found_label else Decision.ADDED)


@transaction.atomic
def reject(pin: Pin, actor: User) -> Pin:
    _refresh(pin)
    return _decide(pin, actor, Decision.REJECTED)


@transaction.atomic
def undo(pin: Pin, actor: User) -> None:
    """Back to what the model found: nothing, for a pin that a person added."""
    _refresh(pin)
    pin.label, pin.position_m = pin.found_label or pin.label, pin.found_position_m
    pin.decision, pin.decided_by, pin.decided_at = Decision.NONE, "", None
    pin.save() if pin.found_label else pin.delete()
    _record(pin.scan, actor, "undid a decision on a pin", pin)


@transaction.atomic
def assign(pin: Pin, actor: User, assignee: User | None) -> Pin:
    if not _refresh(pin).is_hazard:
        raise ValidationError("It is not a hazard, or has been cleared.")
    pin.assignee = assignee
    return _saved(pin, actor, f"assigned a hazard to {assignee or 'nobody'}"[:100])


@transaction.atomic
def clear(pin: Pin, actor: User, note: str = "") -> Pin:
    if not _refresh(pin).is_hazard:
        raise ValidationError("It is not a hazard, or has been cleared.")
    pin.cleared_by, pin.cleared_at, pin.note = str(actor), timezone.now(), note
    return _saved(pin, actor, "cleared a hazard")


@transaction.atomic
def reopen(pin: Pin, actor: User) -> Pin:
    _refresh(pin)
    pin.cleared_by, pin.cleared_at, pin.note = "", None, ""
    return _saved(pin, actor, "opened a hazard again")


@transaction.atomic
def save_walkway(walkway: Walkway, actor: User, **fields: Any) -> Walkway:
    for name, value in fields.items():
        setattr(walkway, name, value)
    scan = walkway.scan
    _check_on_map(scan, walkway.outline)
    if not (shape := shapely.Polygon(walkway.outline)).is_valid or shape.area < 0.01:
        raise ValidationError({"outline": "Its sides must enclose some floor, and not cross."})
    if not walkway.pk and scan.walkways.count() >= MOST_WALKWAYS:
        raise ValidationError(f"A scan may have {MOST_WALKWAYS} walkways.")
    walkway.scanned = hazards.scanned_share(scan, walkway.outline)
    walkway.save()
    _record(scan, actor, "drew a walkway", walkway)
    return walkway


@transaction.atomic
def delete_walkway(walkway: Walkway, actor: User) -> None:
    walkway.delete()
    _record(walkway.scan, actor, "deleted a walkway", walkway)


@transaction.atomic
def turn(scan: Scan, actor: User, up: str) -> None:
    """A PLY or PCD file does not say which way is up, so that was guessed."""
    if scan.kind != Scan.Kind.CLOUD or scan.walkways.exists():
        raise ValidationError("Only a bare cloud with no walkways can be turned.")
    scan.up = up
    scan.save(update_fields=["up"])
    recordings.analyse_again(scan.recording, actor)


def _refresh(pin: Pin) -> Pin:
    """A worker, or somebody else, may have changed it since the request read it."""
    try:
        if pin.pk:
            pin.refresh_from_db()
    except Pin.DoesNotExist:
        raise ValidationError("This pin is gone.") from None
    return pin


def _move(pin: Pin, position_m: Point | None, plan_m: Point | None) -> None:
    """What was cleared in one place has not been in another."""
    scan = pin.scan
    _check_on_map(scan, [])
    position_m = position_m or scan.from_plan(np.array(plan_m)).round(4).tolist()
    _check_on_map(scan, [scan.in_plan(position_m)])
    if pin.position_m and math.dist(pin.position_m, position_m) > hazards.NEAR_M:
        pin.cleared_by, pin.cleared_at, pin.note = "", None, ""
    pin.position_m = position_m


def _check_on_map(scan: Scan, points: list[Point]) -> None:
    if not scan.extent:
        raise ValidationError("This scan has no map.")
    x1, y1, x2, y2 = scan.extent
    for x, y, *z in points:
        if max(x1 - x, x - x2, y1 - y, y - y2, *(abs(each) - 1000 for each in z)) > _OFF_THE_MAP_M:
            raise ValidationError("That lies far outside the scan.")


def _decide(pin: Pin, actor: User, decision: str) -> Pin:
    pin.decision, pin.decided_by, pin.decided_at = decision, str(actor), timezone.now()
    return _saved(pin, actor, f"{decision} a pin")


def _saved(pin: Pin, actor: User, action: str) -> Pin:
    pin.save()
    _record(pin.scan, actor, action, pin)
    pin.refresh_from_db()
    return pin


def _record(scan: Scan, actor: User, action: str, subject: object) -> None:
    hazards.review(scan)
    audit(scan.project, actor, action, f"{subject}, {scan}")
