"""The project's model of work steps. There is no starter, so there may be none."""

import json
import shutil
from dataclasses import asdict
from functools import partial

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.inspections.models import Footage, Held, StepModel
from apps.projects.models import Project
from apps.projects.services import audit
from apps.recordings import services as recordings
from apps.recordings.models import STEPS
from ml import cards
from ml.errors import BadInputError
from ml.steps import shapes

_MOST_CARD_BYTES = 10**6


def in_use() -> cards.Model | None:
    row = StepModel.objects.first()
    return cards.load(row.folder, STEPS) if row else None


@transaction.atomic
def load(project: Project, actor: User, card: bytes, weights: bytes) -> StepModel:
    try:
        given = cards.Card(**json.loads(card[:_MOST_CARD_BYTES]))
    except ValueError, TypeError, RecursionError:
        raise ValidationError({"card": "This is not a model's card.json."}) from None
    try:
        cards.check(given, weights, STEPS, "This")
        shapes.check(given)
    except BadInputError as error:
        raise ValidationError(str(error)) from error
    _drop()
    row = StepModel.objects.create(
        project=project, card=asdict(given), version=given.version, loaded_by=str(actor)
    )
    cards.save(row.folder, given, weights)
    audit(project, actor, "loaded a model of work steps", given.version)
    _analyse_again(actor)
    return row


@transaction.atomic
def remove(project: Project, actor: User) -> None:
    _drop()
    audit(project, actor, "removed the model of work steps")
    _analyse_again(actor)


def _drop() -> None:
    for row in StepModel.objects.all():
        transaction.on_commit(partial(shutil.rmtree, row.folder, ignore_errors=True))
        row.delete()


def _analyse_again(actor: User) -> None:
    """What a signed report rests on is left as it was."""
    unsigned = Footage.objects.exclude(pk__in=Held.objects.values("footage"))
    moving = unsigned.exclude(kind__in=[Footage.Kind.PHOTO, Footage.Kind.STATEMENT])
    for footage in moving.filter(recording__is_live=False).select_related("recording"):
        recordings.restart_analysis(footage.recording, actor)
