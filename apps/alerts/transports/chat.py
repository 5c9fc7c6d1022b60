"""Chat and push services, through Apprise."""

import logging
import re
from contextvars import ContextVar
from typing import Any

from django import forms

from apps.alerts.transports import http
from apps.alerts.transports.contract import (
    TIMEOUT_S,
    Message,
    Receipt,
    SecretField,
    Settings,
    Transport,
    TransportError,
)

# Apprise has many more, of which some read this computer's files or run its programs.
_SCHEMES = [
    "dingtalk",
    "discord",
    "feishu",
    "gchat",
    "gotify",
    "gotifys",
    "lark",
    "line",
    "matrix",
    "matrixs",
    "mmost",
    "mmosts",
    "nctalk",
    "nctalks",
    "ntfy",
    "ntfys",
    "pover",
    "rocket",
    "rockets",
    "signal",
    "signals",
    "slack",
    "telegram",
    "tgram",
    "webex",
    "wecombot",
    "workflow",
    "workflows",
    "wxteams",
    "zulip",
]
_MARKUP = re.compile(r"(?<=[@<\]])")  # what begins a mention or a link

_statuses: ContextVar[list[int]] = ContextVar("statuses")


class _Statuses(logging.Handler):
    """Apprise says why it failed only in its log, which may quote the address's secrets."""

    def emit(self, record: logging.LogRecord) -> None:
        found = re.findall(r"error=([345]\d\d)\b", record.getMessage())
        _statuses.get([]).extend(map(int, found))


logging.getLogger("apprise").addHandler(_Statuses())
logging.getLogger("apprise").propagate = False


class Form(forms.Form):
    url = SecretField(
        label="Address",
        help_text=(
            "The webhook address from Slack, Teams, Discord or Google Chat, or an Apprise address "
            "such as tgram://TOKEN/CHAT or ntfy://192.168.1.5/site."
        ),
    )

    def clean_url(self) -> str:
        _service(self.cleaned_data["url"])
        return self.cleaned_data["url"]


def _service(url: str) -> Any:
    from apprise import Apprise, AppriseAsset, plugins

    parts = plugins.url_to_dict(url) or {}
    if parts.get("template") or parts.get("attach"):
        raise forms.ValidationError("Leave templates and attachments out of the address.")
    asset = AppriseAsset(app_id="SitePortal", app_desc="SitePortal")
    is_known = parts.get("schema") in _SCHEMES and (parts.get("port") or 0) < 2**16
    if (service := Apprise.instantiate(url, asset) if is_known else None) is None:
        raise forms.ValidationError("That is not the whole address of a chat service.")
    return service


def send(settings: Settings, message: Message) -> Receipt:
    """The service is called directly: `Apprise.notify` would leave this thread and its policy."""
    _statuses.set(statuses := list[int]())
    text = _MARKUP.sub("\N{ZERO WIDTH SPACE}", message.body)
    service = _service(settings["url"])
    service.socket_read_timeout = 2 * TIMEOUT_S  # so that a late answer is told from none
    if not service.notify(body=text, body_format="text"):
        raise http.refusal(statuses[-1]) if statuses else TransportError("It cannot be reached.")
    return Receipt()


def _hosts(settings: Settings) -> list[str]:
    """Where a service has no server of your own, the place of the host holds a token."""
    service = _service(settings["url"])
    is_own = service.service_name in ("Gotify", "Mattermost", "Rocket.Chat", "Signal API")
    return [service.host] if is_own or getattr(service, "mode", "") == "private" else []


TRANSPORT = Transport(
    "Chat",
    "Slack, Teams, Telegram, Discord, Google Chat, Matrix, Signal, ntfy and others.",
    "chat",
    Form,
    send,
    lambda settings: str(_service(settings["url"]).service_name),
    _hosts,
)
