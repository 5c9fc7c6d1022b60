"""What a view asks of its caller. `apps.projects.gate` enforces it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any


class Right(StrEnum):
    LOGIN = auto()  # be a person who is logged in
    READ = auto()  # see the organisation or project that the path names
    RESPOND = auto()  # acknowledge and close alerts
    GUARD = auto()  # draw zones, and confirm them when a camera has moved
    DECIDE = auto()  # confirm, correct, add and reject spans; run inspections
    SIGN = auto()  # sign an inspection's report
    RECORD = auto()  # upload files and stream sound
    WEAR = auto()  # stream one wearer's readings
    WEARERS = auto()  # see who wears a device, by pseudonym, and the files that one has uploaded
    PERSONAL = auto()  # see and export any one wearer's activity
    MANAGE = auto()  # a project's settings, people, devices and recordings
    OWN = auto()  # an organisation's projects and members
    OPERATE = auto()  # invite organisations


@dataclass(frozen=True)
class Access:
    """The right needed to look (GET, HEAD, OPTIONS), and to change. Decorates a view."""

    read: Right
    write: Right

    def __call__[View: Callable[..., Any]](self, view: View) -> View:
        view.access = self  # type: ignore[attr-defined]
        return view


def only(right: Right) -> Access:
    return Access(right, right)


def writes_need(right: Right) -> Access:
    return Access(Right.READ, right)
