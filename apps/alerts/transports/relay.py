"""A siren on a relay that is switched over HTTP."""

import httpx
from django import forms

from apps.alerts.transports import http
from apps.alerts.transports.contract import Message, Receipt, SecretField, Settings, Transport
from apps.alerts.transports.fields import SirenForm


class Form(SirenForm):
    on_url = http.UrlField(
        label="Address that turns it on", help_text="Such as http://192.168.1.30/relay/0?turn=on"
    )
    off_url = http.UrlField(label="Address that turns it off")
    method = forms.ChoiceField(choices=[(m, m) for m in ("GET", "POST", "PUT")], initial="GET")
    user = forms.CharField(label="User name", max_length=100, required=False)
    password = SecretField(required=False, strip=False)
    field_order = ["on_url", "off_url", "method", "user", "password"]

    def clean(self) -> None:
        if (url := self.cleaned_data.get("on_url")) and url == self.cleaned_data.get("off_url"):
            self.add_error("off_url", "It needs its own address: a repeated toggle would undo it.")


def send(settings: Settings, message: Message) -> Receipt:
    """A relay asks for a Basic or a Digest login, and does not say which in its manual."""
    url, login = settings[f"{_wanted(message)}_url"], (settings["user"], settings["password"])
    for auth in [httpx.DigestAuth(*login), login] if any(login) else [None]:
        if (answer := http.request(settings["method"], url, auth=auth)).status_code != 401:
            break
    http.check(answer)
    return Receipt()


def _wanted(message: Message) -> str:
    return "off" if message.event == "off" else "on"


TRANSPORT = Transport(
    "Siren by HTTP relay",
    "Switches a network relay on the site. It needs no internet.",
    "siren",
    Form,
    send,
    lambda settings: http.origin(settings["on_url"]),
    lambda settings: [http.host(settings[name]) for name in ("on_url", "off_url")],
)
