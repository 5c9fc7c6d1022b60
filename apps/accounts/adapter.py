"""How allauth behaves here."""

import logging
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from apps.accounts import sealing, services
from apps.accounts.models import User
from ml.errors import BadInputError

_SEALED = "second factor"

logger = logging.getLogger(__name__)


class Adapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_reset_password_from_key_url(self, key: str) -> str:
        return settings.PUBLIC_URL + urlsplit(super().get_reset_password_from_key_url(key)).path

    def send_mail(self, *args: Any, **kwargs: Any) -> None:
        """An error page here would tell a stranger that the address has an account."""
        try:
            super().send_mail(*args, **kwargs)
        except OSError as error:
            logger.error("The mail server did not take a message: %s", error)

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        services.audit_everywhere(user, user, "logged in")

    def set_password(self, user: User, password: str) -> None:
        """Whoever knew the old password may have made tokens, so those end with it."""
        super().set_password(user, password)
        for token in user.tokens.all():
            services.revoke_token(token)
        services.audit_everywhere(user, user, "set a new password")


class SecondFactorAdapter(DefaultMFAAdapter):
    """The secrets behind the codes are stored encrypted."""

    def encrypt(self, text: str) -> str:
        return sealing.seal(_SEALED, text)

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return sealing.unseal(_SEALED, encrypted_text)
        except BadInputError:
            raise ValidationError(
                "The portal's secret key has changed, so no code works. Ask its operator."
            ) from None
