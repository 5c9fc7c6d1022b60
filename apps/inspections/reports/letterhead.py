"""The client and the logo at the head of a project's reports."""

import io

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.inspections.models import Letterhead
from apps.projects.models import Project
from apps.projects.services import audit
from ml.errors import BadInputError
from ml.media import pictures

_LOGO_PX = 800


def of(project: Project) -> Letterhead:
    return Letterhead.objects.first() or Letterhead(project=project)


@transaction.atomic
def save(
    project: Project, actor: User, client: str, logo: bytes = b"", without_logo: bool = False
) -> Letterhead:
    letterhead = of(project)
    letterhead.client = client
    if logo:
        try:
            letterhead.logo = pictures.jpeg(
                pictures.shrunk(pictures.read(io.BytesIO(logo)), _LOGO_PX), 95
            )
        except BadInputError as error:
            raise ValidationError({"logo": str(error)}) from error
    elif without_logo:
        letterhead.logo = b""
    letterhead.save()
    audit(project, actor, "changed the reports' letterhead", client)
    return letterhead
