"""Who would hear of a dig that began now, and how."""

import time
from dataclasses import dataclass

from apps.alerts import chains, kinds, people, routes
from apps.alerts.kinds import Severity
from apps.alerts.models import Alert, Channel, Delivery, Mute, Route
from apps.alerts.people import Person, Way
from apps.live import presence
from apps.projects.models import Area, Project

_KIND = "digging"
_OVERDUE_S = 30


@dataclass(frozen=True)
class Path:
    """A way to a person, or a channel that they share."""

    label: str
    address: str
    last: Delivery | None  # the last attempt that has ended

    @property
    def is_failing(self) -> bool:
        return bool(self.last and self.last.error)


@dataclass(frozen=True)
class Hearer:
    person: Person
    step: int | None  # from 1; None if no step names them
    paths: list[Path]
    browser: str  # as `presence.of` gives it

    @property
    def is_reached(self) -> bool:
        return self.step is not None and any(not path.is_failing for path in self.paths)


@dataclass(frozen=True)
class Reach:
    hearers: list[Hearer]
    shared: list[Path]
    mutes: list[Mute]
    is_stalled: bool

    @property
    def level(self) -> str:
        if not self.is_stalled and any(hearer.is_reached for hearer in self.hearers):
            return "people"
        if not self.is_stalled and any(not path.is_failing for path in self.shared):
            return "shared"
        return "browser" if any(hearer.browser for hearer in self.hearers) else "nobody"

    @property
    def warning(self) -> str:
        stalled = "Messages are not going out: the portal's log says why. " * self.is_stalled
        working = ", ".join(path.label for path in self.shared if not path.is_failing)
        return (
            stalled
            + {
                "people": "",
                "shared": f"Nobody would be texted or mailed. An alarm goes only to {working}.",
                "browser": "An alarm would reach only an open browser. Close it, and nobody hears.",
                "nobody": "An alarm would reach nobody.",
            }[self.level]
        )


def now(project: Project, area: Area | None = None, route: Route | None = None) -> Reach:
    area_id = area.pk if area else None
    chain = chains.under(route, _KIND) if route else chains.of(project, _KIND, area_id, time.time())
    channels = Channel.objects.exclude(pk__in=chain["skips"])
    taken = [channel for channel in channels if channel.takes(Severity.DANGER, area_id)]
    has_mail, hearers = people.uses_portal_mail() and not project.is_demo, []
    for person in people.of_project():
        steps = [n for n, targets in enumerate(chain["steps"], 1) if person.is_among(targets)]
        paths = [_path(way) for way in person.ways(taken, has_mail)]
        hearers.append(Hearer(person, min(steps, default=None), paths, presence.of(person.user.pk)))
    mutes = Mute.objects.filter(end_ts__gt=time.time())
    return Reach(
        sorted(hearers, key=lambda hearer: hearer.step or len(chain["steps"]) + 1),
        [Path(c.name, c.address, last_of(c)) for c in taken if c.way.reaches != "person"],
        [mute for mute in mutes if set(mute.kinds) & set(kinds.of(Severity.DANGER))],
        is_stalled(),
    )


def gaps(project: Project, usual: Reach) -> list[tuple[str, Reach]]:
    """The rules for dangers, and the areas, that are worse off than a dig on the site just now."""
    dangers = set(kinds.of(Severity.DANGER))
    found = [
        (routes.matched(route), now(project, route.area, route))
        for route in Route.objects.filter(severity__in=["", Severity.DANGER])
        if route.steps and dangers & set(route.kinds or dangers)
    ]
    if Channel.objects.exclude(area=None).exists():
        found += [(f"In {area}", now(project, area)) for area in Area.objects.all()]
    return [(where, its) for where, its in found if its.warning not in ("", usual.warning)]


def is_stalled() -> bool:
    return Alert.objects.filter(due_ts__lt=time.time() - _OVERDUE_S).exists()


def last_of(channel: Channel | None, **where: str) -> Delivery | None:
    ended = Delivery.objects.exclude(state=Delivery.State.QUEUED).filter(is_capped=False)
    ended = ended.exclude(event=Delivery.Event.OFF, state__in=Delivery.SENT)  # it proves no alarm
    return ended.filter(channel=channel, **where).order_by("-started_ts").first()


def _path(way: Way) -> Path:
    label = way.channel.way.label if way.channel else "Email"
    return Path(label, way.address, last_of(way.channel, address=way.address))
