"""Email, through a project's own mail server or else the portal's."""

import smtplib
import ssl
from contextlib import suppress
from email.utils import make_msgid

from django import forms
from django.core.mail import EmailMessage, mailers
from django.core.mail.backends.smtp import EmailBackend

from apps.alerts.transports.contract import (
    TIMEOUT_S,
    Message,
    Receipt,
    SecretField,
    Settings,
    Transport,
    TransportError,
)
from apps.alerts.transports.fields import HostField


class Form(forms.Form):
    host = HostField(label="Mail server")
    port = forms.IntegerField(min_value=1, max_value=65535, initial=587)
    security = forms.ChoiceField(
        choices=[("starttls", "STARTTLS"), ("tls", "TLS"), ("none", "None")], initial="starttls"
    )
    user = forms.CharField(label="User name", max_length=254, required=False)
    password = SecretField(required=False, strip=False)
    sender = forms.EmailField(label="Sent from", max_length=254)


def send(settings: Settings, message: Message) -> Receipt:
    mail = written(settings, message.to, message.title, message.body)
    for number, picture in enumerate(message.pictures, 1):
        with suppress(OSError):
            mail.attach(f"picture-{number}.jpg", picture.read(), "image/jpeg")
    return post(settings, mail)


def written(settings: Settings, to: str, title: str, body: str) -> EmailMessage:
    headers = {
        "Auto-Submitted": "auto-generated",
        "Message-ID": make_msgid(domain="siteportal.invalid"),
    }
    return EmailMessage(title, body, settings.get("sender"), [to], headers=headers)


def post(settings: Settings, mail: EmailMessage) -> Receipt:
    """With no settings, through the portal's server."""
    mailer = mailers.default
    if settings:
        mailer = EmailBackend(
            alias="channel",
            host=settings["host"],
            port=settings["port"],
            username=settings["user"],
            password=settings["password"],
            use_tls=settings["security"] == "starttls",
            use_ssl=settings["security"] == "tls",
            timeout=TIMEOUT_S,
        )
    try:
        mailer.send_messages([mail])
    except smtplib.SMTPRecipientsRefused as error:
        raise _refusal(*next(iter(error.recipients.values()))) from None
    except smtplib.SMTPResponseException as error:
        raise _refusal(error.smtp_code, error.smtp_error) from None
    except smtplib.SMTPNotSupportedError as error:
        raise TransportError(str(error), is_permanent=True) from None
    except ssl.SSLCertVerificationError as error:
        cause = f"Its certificate is not trusted: {error.verify_message}."
        raise TransportError(cause, is_permanent=True) from None
    return Receipt(is_delivered=False)


def _refusal(code: int, said: bytes | str) -> TransportError:
    if not 400 <= code < 600:
        return TransportError("It does not answer as a mail server does.")
    words = said.decode(errors="replace") if isinstance(said, bytes) else said
    return TransportError(f"The mail server answered {code} {words}", is_permanent=code >= 500)


TRANSPORT = Transport(
    "Email",
    "Mails each person, with the picture, through your own mail server.",
    "person",
    Form,
    send,
    lambda settings: f"smtp://{settings['host']}:{settings['port']}",
    lambda settings: [settings["host"]],
)
