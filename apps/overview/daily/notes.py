"""A manager's notes on a day."""

from datetime import date

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.overview.models import Note
from apps.projects.models import Project
from apps.projects.services import audit

_MOST_A_DAY = 100


@transaction.atomic
def add(project: Project, actor: User, day: date, text: str) -> Note:
    if day > timezone.localdate():
        raise ValidationError({"day": "That is in the future."})
    if Note.objects.filter(day=day).count() >= _MOST_A_DAY:
        raise ValidationError(f"A day may have {_MOST_A_DAY} notes.")
    audit(project, actor, "wrote a note in a daily report", str(day))
    return Note.objects.create(project=project, day=day, text=text, by=str(actor))


@transaction.atomic
def delete(note: Note, actor: User) -> None:
    audit(note.project, actor, "removed a note from a daily report", f"{note.day}: {note.text}")
    note.delete()
