"""An organisation as a whole: its limits, its export and its erasure."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import ProtectedError, QuerySet
from django_scopes import scope

from apps.accounts import services as accounts
from apps.accounts.models import Member, Organisation, Token, User
from apps.files.discarding import discard
from apps.operations import rows
from apps.projects.models import Invitation, Project
from apps.recordings.models import ModelVersion, Span

LIMITS = ("storage_gb", "jobs_waiting", "jobs_at_once", "requests_a_minute")
_PATHS = {"organisation": "organisation", "project": "project__organisation"}
_PATHS["zone"] = "zone__project__organisation"

logger = logging.getLogger(__name__)


@transaction.atomic
def set_limits(organisation: Organisation, actor: User, **limits: int | None) -> Organisation:
    Organisation.objects.filter(pk=organisation.pk).update(**limits)
    organisation.refresh_from_db()
    said = (f"{name.replace('_', ' ')}: {getattr(organisation, name) or 'none'}" for name in LIMITS)
    accounts.audit(organisation, actor, "set the organisation's limits", "; ".join(said))
    return organisation


def rows_of(organisation: Organisation) -> Iterator[QuerySet[Any]]:
    """In every table that leads to an organisation."""
    yield Organisation.objects.filter(pk=organisation.pk)
    for model in apps.get_models(include_auto_created=True):
        names = {field.name for field in model._meta.fields}
        if path := next((path for name, path in _PATHS.items() if name in names), None):
            yield model._base_manager.filter(**{path: organisation})


def export(organisation: Organisation, actor: User) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Its rows and files, without passwords, tokens or keys."""
    accounts.audit(organisation, actor, "exported the organisation")
    projects = list(Project._base_manager.filter(organisation=organisation))

    def members() -> Iterator[tuple[str, Iterable[bytes]]]:
        folders = {each.slug: f"files/{each.folder.key}" for each in projects}
        about = {"organisation": organisation.name, "folders": folders}
        yield "about.json", [json.dumps(about, indent=1).encode()]
        for its in (*rows_of(organisation), _people(organisation), _models(organisation)):
            names = [f.attname for f in rows.fields_of(its.model) if not _is_secret(f)]
            yield f"rows/{its.model._meta.label_lower}.jsonl", rows.written(its, names)
        for place in (
            each for project in projects for each in project.folder.files() if each.exists()
        ):
            yield f"files/{place.key}", place.parts()

    return members()


def erase(organisation: Organisation, actor: User, name: str) -> bool:
    """With the accounts of those who belong to no other."""
    if name.strip() != organisation.name:
        raise ValidationError({"name": "This is not its name, so nothing was erased."})
    with scope(organisation=organisation, project=None), transaction.atomic():
        people, models = list(_people(organisation)), list(_models(organisation))
        discard(*(project.folder for project in Project.objects.all()))
        logger.warning("User %s is erasing organisation %s", actor.pk, organisation.pk)
        Organisation.objects.filter(pk=organisation.pk).delete()
        leavers = [x for x in people if not (x.is_operator or accounts.memberships(x))]
        for each in (*leavers, *models):
            with suppress(ProtectedError):  # another organisation's records name it
                each.delete()
    return True


def _people(organisation: Organisation) -> QuerySet[User]:
    members = Member._base_manager.filter(organisation=organisation)
    return User.objects.filter(pk__in=members.values("user"))


def _models(organisation: Organisation) -> QuerySet[ModelVersion]:
    spans = Span._base_manager.filter(project__organisation=organisation)
    return ModelVersion.objects.filter(pk__in=spans.values("model"))


def _is_secret(field: Any) -> bool:
    is_token = field.name == "digest" and issubclass(field.model, Token | Invitation)
    return is_token or field.name.startswith(("sealed", "password"))
