"""When a file's recording began, as far as the file itself says."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from django.core.exceptions import ValidationError

from apps.recordings.models import Recording
from apps.recordings.services import FUTURE_SLACK_S
from apps.web import times

# Year first, the only order that cannot be misread: 20270103_081500, 2027-01-03 08.15.00, ...
_STAMP = re.compile(
    r"(?<!\d)(20\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)(?:[-_ T]+| at )?"
    r"(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?(?:\.\d+)?"
    r"(?P<zone>Z\b|[-_ ]?UTC|\+\d\d:?\d\d)?(?!\d)(?P<half>\s?[AP]\.?M\b)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Clue:
    ts: float
    origin: str  # blank: only a suggestion, which a person must confirm


def find(name: str, tags: dict[str, str]) -> Clue | None:
    created = tags.get("creation_time", "")
    if moments := _read(f"{tags.get('date', '')} {created}".strip()) if "T" not in created else []:
        return _clue(moments, Recording.Origin.TAGS)  # Broadcast WAV's origination date and time
    if moments := _read(name):
        # These name a file by when it was sent, or in UTC without saying so.
        is_doubtful = (
            "whatsapp" in name.lower() or name.startswith("PXL_") or "AudioMoth" in str(tags)
        )
        return _clue(moments, "" if is_doubtful else Recording.Origin.NAME)
    if moments := _read(created):
        return _clue(moments, "")  # phones differ: it may be the start, the end or the last edit
    return None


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
        elif zone.startswith("+"):
            moments = [datetime.fromisoformat(clock.isoformat() + zone).timestamp()]
        else:
            moments = [moment.timestamp()]
    except (ValueError, ValidationError):
        return []
    # A recorder whose clock was never set counts from 2000 or so.
    return [ts for ts in moments if year >= 2015 and ts < time.time() + FUTURE_SLACK_S]
