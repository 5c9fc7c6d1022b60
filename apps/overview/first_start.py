"""The first account: it operates the portal and owns the first organisation."""

from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django_scopes import scope

from apps.accounts import secrets
from apps.accounts import services as accounts
from apps.accounts.models import Member, User
from apps.overview.demo import site as demo
from apps.uptime.models import Portal


def is_due() -> bool:
    return not User.objects.exists()


def link(with_demo: bool) -> str:
    """A new link, in place of any earlier one. It works until there is an account."""
    secret, digest = secrets.new()
    Portal.note(setup={digest: with_demo})
    return settings.PUBLIC_URL + reverse("setup", args=[secret])


def offers_demo(secret: str) -> bool | None:
    """None if the link does not work."""
    return Portal.one().setup.get(secrets.digest(secret)) if is_due() else None


@transaction.atomic
def create_owner(
    email: str,
    password: str,
    with_demo: bool,
    name: str = "",
    organisation: str = "My organisation",
) -> User:
    if not is_due():
        raise ValidationError("This portal already has its owner.")
    validate_password(password)
    user = accounts.create_user(email, password, name, is_operator=True)
    home = accounts.create_organisation(organisation)
    with scope(organisation=home):
        Member.objects.create(organisation=home, user=user, is_owner=True)
        accounts.audit(home, user, "set up the portal")
        if with_demo:
            demo.create(home, user)
    return user
