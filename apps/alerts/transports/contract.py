"""What a transport is given, and how it answers."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from django import forms

from apps.accounts import outgoing
from apps.accounts.models import Organisation
from apps.files.places import Place

TIMEOUT_S = 10
Settings = dict[str, Any]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Message:
    key: str  # the same when it is tried again
    event: str
    to: str  # a person's number or address
    title: str  # one line
    brief: str  # stands alone, in as few words as will do
    body: str
    payload: dict[str, Any]
    pictures: list[Place] = field(default_factory=list)


@dataclass(frozen=True)
class Receipt:
    is_delivered: bool = True  # or only accepted
    reference: str = ""
    sent_ts: float | None = None


class TransportError(Exception):
    """Its text is shown to a project's members, so it holds no secret."""

    def __init__(
        self, cause: str, is_permanent: bool = False, is_unknown: bool = False, wait_s: float = 0
    ) -> None:
        super().__init__(cause)
        self.is_permanent, self.is_unknown, self.wait_s = is_permanent, is_unknown, wait_s


class _SecretInput(forms.PasswordInput):
    """Hidden by its style, since a browser would offer to keep a password as this site's own."""

    input_type = "text"


class SecretField(forms.CharField):
    """Never shown again. Left empty when a channel is changed, it keeps its value."""

    widget = _SecretInput(
        {"class": "masked", "autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}
    )

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=1000, **kwargs)


@dataclass(frozen=True)
class Transport:
    label: str
    about: str
    reaches: Literal["person", "siren", "chat", "program"]
    form: type[forms.Form]
    send: Callable[[Settings, Message], Receipt]
    address: Callable[[Settings], str]  # as a URL with no login and no path
    hosts: Callable[[Settings], list[str]]  # those to check when it is saved

    @property
    def is_siren(self) -> bool:
        return self.reaches == "siren"

    @property
    def is_feed(self) -> bool:
        """It is also told how an alert ends."""
        return self.reaches in ("chat", "program")

    @property
    def groups(self) -> bool:
        return self.reaches in ("person", "chat")


def attempt[Result](organisation: Organisation | None, work: Callable[[], Result]) -> Result:
    """Under the organisation's address policy, and soon. It fails only with a TransportError."""
    watch = outgoing.Watch(organisation)
    try:
        with outgoing.watched(watch, TIMEOUT_S):
            return work()
    except Exception as error:
        if watch.refusal:
            raise TransportError(watch.refusal, is_permanent=True) from None
        if isinstance(error, TransportError) and (error.is_unknown or not watch.is_late):
            raise
        if watch.is_late or isinstance(error, TimeoutError):
            raise TransportError(
                f"No answer within {TIMEOUT_S} s.", is_unknown=watch.was_connected
            ) from None
        if isinstance(error, OSError):
            raise TransportError(f"Cannot connect: {error.strerror or 'it hung up'}.") from None
        logger.warning("A transport failed with %s", type(error).__name__)  # its text may be secret
        raise TransportError("Its answer could not be understood.") from None
