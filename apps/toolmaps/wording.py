"""What the page and the exports both say about a scan and its pins."""

from django.template.defaultfilters import pluralize

from apps.recordings.models import Span
from apps.toolmaps import hazards
from apps.toolmaps.models import Pin, Scan, Walkway
from apps.web.templatetags.ui import when
from ml.tools.classes import LABELS


def search(scan: Scan) -> str:
    if scan.kind == Scan.Kind.CLOUD:
        return "A bare cloud has no pictures to detect tools in. People can pin them on it."
    untaught = [label for label in LABELS if label not in scan.sought]
    said = f"{scan.frames} picture{pluralize(scan.frames)} searched by {scan.model}"
    said += ", which can miss a tool."
    said += f" It has not been taught: {', '.join(untaught)}." * bool(untaught)
    if scan.kind == Scan.Kind.PHOTOS:
        return f"{said} Plain photos have no depth, so there is no map."
    return said + " The flat surface that most faces up is taken as the floor." * (
        scan.kind == Scan.Kind.FRAME
    )


def hazard(pin: Pin) -> str:
    return "Possible trip hazard" if pin.is_hazard else "Cleared" if pin.cleared_at else ""


def uncertainty_m(pin: Pin) -> float | None:
    """The model's, so long as the position is."""
    is_models = pin.uncertainty_m and pin.position_m == pin.found_position_m
    return round(pin.uncertainty_m or 0, 3) if is_models else None


def whereabouts(pin: Pin) -> str:
    if not (at := pin.plan_m):
        return pin.frame if pin.scan.kind == Scan.Kind.PHOTOS else "No position: it had no depth"
    said = f"x {at[0]:.2f} m, y {at[1]:.2f} m"
    if pin.scan.floor_m2 is not None and not pin.is_person:
        said += f", {max(at[2], 0):.2f} m up"
    return f"{said}, ±{1000 * within:.0f} mm" if (within := uncertainty_m(pin)) else said


def finding(pin: Pin) -> str:
    if not pin.found_label:
        return ""
    seen = f", in {pin.sightings} frames" * (pin.sightings > 1)
    sure = min(pin.score or 0, 0.99)
    return f"The model found: {pin.found_label.replace('_', ' ')}, {sure:.0%} sure{seen}"


def decision(pin: Pin) -> str:
    if pin.decision == Span.Decision.NONE:
        return "Not checked by a person"
    return f"{pin.get_decision_display()} by {pin.decided_by}, {when(pin.decided_at)}"


def distance(nearest: tuple[Pin, float] | None) -> str:
    return f"{nearest[1]:.1f} m from the nearest tool, {nearest[0]}" if nearest else ""


def mending(pin: Pin) -> str:
    if pin.cleared_at:
        return f"Cleared by {pin.cleared_by}, {when(pin.cleared_at)}. {pin.note}".strip()
    assigned = f"Assigned to {pin.assignee}" if pin.assignee else "Not assigned"
    return f"In or near {pin.walkway}. {assigned}" if pin.is_hazard else ""


def facts(pin: Pin, nearest: tuple[Pin, float] | None) -> list[str]:
    return [whereabouts(pin), distance(nearest), mending(pin), finding(pin), decision(pin)]


def walkway(its: Walkway) -> str:
    pins = [pin for pin in its.scan.pins.all() if not pin.is_rejected]
    count = len(hazards.lying_in(its, (pin for pin in pins if pin.is_hazard)))
    said = "No uncleared tool is pinned in it."
    said = f"{count} possible trip hazard{pluralize(count)}." if count else said
    if unplaced := sum(not pin.position_m for pin in pins):
        said += f" {unplaced} tool{pluralize(unplaced)} with no position could not be judged."
    if its.scan.kind == Scan.Kind.CLOUD:
        return f"{said} It was not searched."
    return f"{said} {int(100 * its.scanned)}% of its floor was scanned."
