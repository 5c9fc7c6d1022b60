"""SMS, by Twilio's REST API. A site has no public address, so statuses and replies are polled."""

from collections.abc import Callable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from django import forms
from django.conf import settings as portal

from apps.alerts.transports import http
from apps.alerts.transports.contract import (
    Message,
    Receipt,
    SecretField,
    Settings,
    Transport,
    TransportError,
)
from apps.alerts.transports.fields import PhoneField

VALID_FOR_S = 1800  # left to itself, Twilio would still send an alarm ten hours on
_LONGEST = 1600


class Form(forms.Form):
    account = forms.RegexField(
        r"^AC[0-9a-fA-F]{32}\Z",
        strip=True,
        label="Account SID",
        error_messages={"invalid": "An account SID is AC and 32 more characters."},
    )
    token = SecretField(label="Auth token")
    number = PhoneField(
        label="Twilio number", help_text="It must be able to receive SMS too, for the replies."
    )
    daily_cap = forms.IntegerField(
        label="Most messages a day",
        min_value=1,
        max_value=10_000,
        initial=100,
        help_text="Past this, only the first message of a danger or an unwatched zone is sent.",
    )


@dataclass(frozen=True)
class Text:
    """A message as Twilio lists it, sent or received."""

    sid: str
    status: str
    sender: str
    body: str
    created_ts: float
    error: str


def send(settings: Settings, message: Message) -> Receipt:
    fields = {"From": settings["number"], "To": message.to, "Body": message.brief[:_LONGEST]}
    answer = _call(settings, "POST", data=fields | {"ValidityPeriod": VALID_FOR_S})
    text = _read(answer, _text)
    return Receipt(False, text.sid, text.created_ts)


def latest(settings: Settings, side: str) -> list[Text]:
    """The newest messages `From` or `To` the channel's number."""
    answer = _call(settings, "GET", params={side: settings["number"], "PageSize": 100})
    return _read(answer, lambda page: [_text(each) for each in page["messages"]])


def _call(settings: Settings, method: str, **options: Any) -> httpx.Response:
    url = f"{portal.TWILIO_URL}/2010-04-01/Accounts/{settings['account']}/Messages.json"
    answer = http.request(method, url, auth=(settings["account"], settings["token"]), **options)
    try:
        cause = "{message} (Twilio error {code})".format_map(answer.json())
    except ValueError, LookupError, TypeError:
        cause = ""
    http.check(answer, cause)
    return answer


def _read[Result](answer: httpx.Response, read: Callable[[Any], Result]) -> Result:
    try:
        return read(answer.json())
    except ValueError, LookupError, TypeError, AttributeError:
        raise TransportError("Twilio's answer could not be understood.", is_unknown=True) from None


def _text(listed: dict[str, Any]) -> Text:
    code, said = listed.get("error_code"), listed.get("error_message") or "No reason was given"
    return Text(
        listed["sid"].strip()[:64],
        str(listed["status"]),
        str(listed.get("from")),
        str(listed.get("body") or ""),
        parsedate_to_datetime(listed["date_created"]).timestamp(),
        f"{said} (Twilio error {code})",
    )


TRANSPORT = Transport(
    "SMS",
    "Texts each person who has given a number, through Twilio. A reply acknowledges the alert.",
    "person",
    Form,
    send,
    lambda settings: settings["number"],
    lambda settings: [],
)
