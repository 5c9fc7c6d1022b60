"""What is said. A message stands alone: the site, what happened, where and when."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings

from apps.alerts.models import Alert, Delivery
from apps.alerts.transports.contract import Message
from apps.web import times

_PREFACES = {
    Delivery.Event.ESCALATED.value: "Unanswered: ",
    Delivery.Event.REPEATED.value: "Still going on: ",
    Delivery.Event.ACKNOWLEDGED.value: "Acknowledged: ",
    Delivery.Event.RESOLVED.value: "Resolved: ",
    Delivery.Event.WRONG.value: "Marked wrong: ",
    Delivery.Event.WITHDRAWN.value: "Over: ",
}
_POSTED = (
    *("id", "kind", "severity", "state", "title", "summary", "breach", "place", "subject"),
    *("person", "acknowledged_by", "closed_by", "note"),
)
_TEST = "This is a test from SitePortal. Alerts will reach you this way."


def of(deliveries: Sequence[Delivery]) -> Message:
    """They are all for one recipient, the most urgent first."""
    first = deliveries[0]
    site = _line(first.project.name, 60)
    told = [(each, each.alert) for each in deliveries if each.alert]
    if not told:
        text, payload = f"{site}: {_TEST}", _payload(first)
        return Message(
            str(first.key), first.event, first.address, f"{site}: test", text, text, payload
        )
    more = f", and {len(told) - 1} more" * (len(told) > 1)
    calls = [alert for each, alert in told if each.event in Delivery.CALLS]
    brief = [f"{site}:", *(_sentence(*each) for each in told)]
    if calls:
        brief.append(f"Reply {calls[0].pk if len(calls) == 1 else 'OK'} to acknowledge.")
        if settings.PUBLIC_URL.startswith("https"):  # any other is this computer's alone
            brief.append(_link(calls[0]))
    return Message(
        str(first.key),
        first.event,
        first.address,
        f"{site}: {_heading(*told[0])}{more}",
        " ".join(brief),
        "\n\n".join(_paragraph(site, *each) for each in told),
        _payload(first),
        [alert.file("still") for alert in calls if alert.has_still],
    )


def _heading(delivery: Delivery, alert: Alert) -> str:
    return _PREFACES.get(delivery.event, "") * (not alert.is_drill) + _line(alert.title, 130)


def _sentence(delivery: Delivery, alert: Alert) -> str:
    where = f"{_who(alert)}{_line(alert.place, 60)}, {times.briefly(alert.start_ts)}"
    return f"{_heading(delivery, alert)} ({where}). {_line(alert.breach, 130)}".strip()


def _paragraph(site: str, delivery: Delivery, alert: Alert) -> str:
    detail = f"{alert.summary} {alert.breach}"
    if delivery.event not in Delivery.CALLS:
        is_seen = delivery.event == Delivery.Event.ACKNOWLEDGED
        detail = f"By {alert.acknowledged_by if is_seen else alert.closed_by}. {alert.note}"
    where = f"{_who(alert)}{_line(alert.place)}, {times.briefly(alert.start_ts)}"
    return "\n".join([f"{site}: {_heading(delivery, alert)}", where, _line(detail), _link(alert)])


def _who(alert: Alert) -> str:
    return f"{_line(alert.person, 60)}, " if alert.person else ""


def _payload(delivery: Delivery) -> dict[str, Any]:
    project, alert = delivery.project, delivery.alert
    data: dict[str, Any] = {
        "organisation": project.organisation.slug,
        "project": {"slug": project.slug, "name": project.name},
    }
    if alert:
        data["alert"] = {name: getattr(alert, name) for name in _POSTED} | {
            "start": times.iso(alert.start_ts),
            "end": times.iso(alert.end_ts),
            "url": _link(alert),
        }
    kind = f"alert.{delivery.event}" if alert else delivery.event
    return {"type": kind, "timestamp": times.iso(delivery.queued_ts), "data": data}


def _link(alert: Alert) -> str:
    return settings.PUBLIC_URL + alert.url


def _line(text: str, most: int = 2000) -> str:
    """A name cannot start a new line, or a new header."""
    words = "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text).split()
    line = " ".join(words)
    return line if len(line) <= most else f"{line[: most - 3]}..."
