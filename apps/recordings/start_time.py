"""When a file's recording began, as far as the file itself says."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from django.core.exceptions import ValidationError

from apps.recordings.models import Recording
from apps.web import times

EARLIEST_YEAR = 2015  # a clock that was never set counts from 2000 or so
FUTURE_SLACK_S = 24 * 3600  # a recorder may have been left on another zone's time
# Year first, the only order that cannot be misread: 20270103_081500, 2027-01-03 08.15.00, ...
_STAMP = re.compile(
    r"(?<!\d)(20\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)(?:[-_ T]+| at )?"
    r"(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?(?:\.\d+)?"
    r"(?P<zone>Z(?![a-z])|[-_ ]?UTC(?![-+]\d)|\+\d\d:?\d\d|-\d\d:\d\d)?(?!\d)"
    r"(?P<half>[-_\s]?[AP]\.?M(?![a-z]))?",
    re.IGNORECASE,
)
# What is left after a stamp, and may be a zone: -0500, +2, UTC+2, EST.
_MAYBE_ZONE = re.compile(r"-\d{4}(?!\d)|\+\d|[-_\s]?((?i:UTC|GMT)|[A-Z]{1,3}T(?![A-Za-z]))")


@dataclass(frozen=True)
class Clue:
    ts: float
    origin: str  # blank: only a suggestion, which a person must confirm


def find(name: str, tags: dict[str, str]) -> Clue | None:
    created = tags.get("creation_time", "")
    if moments := _read(f"{tags.get('date', '')} {created}".strip()) if "T" not in created else []:
        return _clue(moments, Recording.Origin.TAGS)  # Broadcast WAV's origination date and time
    if moments := _read(name):
        return _clue(moments, "" if _is_doubtful(name, tags) else Recording.Origin.NAME)
    if moments := _read(created):
        return _clue(moments, "")  # phones differ: it may be the start, the end or the last edit
    return None


def _is_doubtful(name: str, tags: dict[str, str]) -> bool:
    stamp = _STAMP.search(name)
    assert stamp
    may_be_a_counter = stamp[6] is None and stamp.end(4) == stamp.start(5)  # 20270103_0001
    # These name a file by when it was sent, or in UTC without saying so.
    misleads = "whatsapp" in name.lower() or name.startswith("PXL_") or "AudioMoth" in str(tags)
    has_other_zone = not stamp["zone"] and _MAYBE_ZONE.match(name, stamp.end())
    return may_be_a_counter or misleads or bool(has_other_zone)


def _clue(moments: list[float], origin: str) -> Clue:
    return Clue(moments[0], origin if len(moments) == 1 else "")


def _read(text: str) -> list[float]:
    if not (found := _STAMP.search(text)) or found["half"]:
        return []
    year, month, day, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
    try:
        moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        clock = moment.replace(tzinfo=None)
        if not (zone := found["zone"]):
            moments = times.readings(clock)
        elif zone[-1].isdecimal():
            moments = [datetime.fromisoformat(clock.isoformat() + zone).timestamp()]
        else:
            moments = [moment.timestamp()]
    except ValueError, ValidationError:
        return []
    return [ts for ts in moments if year >= EARLIEST_YEAR and ts < time.time() + FUTURE_SLACK_S]
