"""JSON for another program, signed as Standard Webhooks lays down."""

import base64
import json
import secrets
from datetime import UTC, datetime

from django import forms
from standardwebhooks import Webhook

from apps.alerts.transports import http
from apps.alerts.transports.contract import Message, Receipt, SecretField, Settings, Transport


class Form(forms.Form):
    url = http.UrlField(label="Address")
    secret = SecretField(
        label="Signing secret", required=False, help_text="Leave it empty, and one is made."
    )

    def clean_secret(self) -> str:
        secret = self.cleaned_data["secret"]
        try:
            key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
        except ValueError:
            key = b""
        if secret and not 24 <= len(key) <= 64:
            raise forms.ValidationError("A secret is whsec_ and then 24 to 64 bytes in base64.")
        return f"whsec_{base64.b64encode(key or secrets.token_bytes(32)).decode()}"


def send(settings: Settings, message: Message) -> Receipt:
    content, now = json.dumps(message.payload), datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message.key,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(settings["secret"]).sign(message.key, now, content),
    }
    http.check(http.request("POST", settings["url"], content=content, headers=headers))
    return Receipt()


TRANSPORT = Transport(
    "Webhook",
    "Posts signed JSON to another system as each alert is raised, answered and closed.",
    "program",
    Form,
    send,
    lambda settings: http.origin(settings["url"]),
    lambda settings: [http.host(settings["url"])],
)
