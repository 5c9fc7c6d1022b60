"""The mail backend of a portal that has no mail server."""

from typing import Any

from django.core.mail.backends.base import BaseEmailBackend


class NoServer(BaseEmailBackend):
    def send_messages(self, email_messages: Any) -> int:
        raise OSError("SITEPORTAL_EMAIL_URL is not set")
