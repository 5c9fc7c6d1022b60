"""Each kind of alert, and how much it matters."""

from dataclasses import dataclass

from django.db import models


class Severity(models.TextChoices):
    DANGER = "danger"  # always escalates
    WARNING = "warning"
    FAULT = "fault"  # of equipment: it closes itself
    NOTICE = "notice"  # sent, but it sounds no alarm


@dataclass(frozen=True)
class Kind:
    label: str
    severity: Severity


UNWATCHED, DRILL, SMS_CAP, TRIP_HAZARD = "unwatched", "drill", "sms_cap", "trip_hazard"
FALL, SILENT_WEARABLE, DISK = "fall", "silent_wearable", "disk"
LOUD_WORK, HOT_WORK = "loud_work", "hot_work"
KINDS = {
    FALL: Kind("Possible fall", Severity.DANGER),
    "digging": Kind("Digging", Severity.DANGER),
    "breaking": Kind("Breaking", Severity.DANGER),
    "crouching": Kind("Worker crouching", Severity.DANGER),
    "earth_rod": Kind("Earth rod", Severity.DANGER),
    "machine_in_zone": Kind("Machine at work", Severity.WARNING),
    LOUD_WORK: Kind("Loud work outside hours", Severity.WARNING),
    HOT_WORK: Kind("Hot work without a permit", Severity.WARNING),
    "wrong_order": Kind("Work off its method", Severity.WARNING),
    "hold_point": Kind("Hold point reached", Severity.NOTICE),
    TRIP_HAZARD: Kind("Possible trip hazard", Severity.NOTICE),
    UNWATCHED: Kind("Unwatched camera", Severity.FAULT),
    SILENT_WEARABLE: Kind("Wearable stopped", Severity.FAULT),
    "permit_ending": Kind("Permit running out", Severity.NOTICE),
    "downtime": Kind("Portal was not running", Severity.NOTICE),
    DISK: Kind("Disk filling", Severity.NOTICE),
    SMS_CAP: Kind("SMS cap reached", Severity.NOTICE),
    DRILL: Kind("Drill", Severity.DANGER),
}
CHOICES = [(name, kind.label) for name, kind in KINDS.items()]
ROUTED = [(name, label) for name, label in CHOICES if name not in (DRILL, SMS_CAP, TRIP_HAZARD)]

# How long a step waits for an answer, unless a rule says otherwise.
WAIT_MIN = {Severity.DANGER: 2, Severity.WARNING: 15, Severity.FAULT: 30}
# A hazard that is still seen this long after it was acknowledged alarms again.
AGAIN_AFTER_S = {Severity.DANGER: 180, Severity.WARNING: 1800}


def of(*severities: str) -> list[str]:
    return [name for name, kind in KINDS.items() if kind.severity in severities]
