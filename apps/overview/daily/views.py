"""The daily report's page."""

from datetime import date, timedelta
from functools import partial

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only
from apps.overview.api import DayQuery
from apps.overview.daily import content, mailing, notes
from apps.overview.models import Note
from apps.projects.gate import PortalRequest
from apps.web.forms import act, posted, submit


class NoteForm(forms.Form):
    text = forms.CharField(
        label="Add a note",
        max_length=4000,
        widget=forms.Textarea({"rows": 3}),
        help_text="Weather, deliveries, visitors, delays. It goes in the PDF.",
    )


def daily(request: PortalRequest, **_: str) -> HttpResponse:
    if not (query := DayQuery(data=request.GET)).is_valid():
        raise BadRequest
    day: date = query.validated_data["day"]
    form = NoteForm(posted(request))
    if submit(form, partial(notes.add, request.project, request.user, day)):
        return redirect(request.get_full_path())
    context = {
        "report": content.of(request.project, day),
        "day": day,
        "before": day - timedelta(days=1),
        "after": day + timedelta(days=1) if day < timezone.localdate() else None,
        "today": timezone.localdate(),
        "form": form,
        "notes": Note.objects.filter(day=day),
        "can_mail": mailing.is_possible(request.project),
        "subscription": mailing.of(request.user),
    }
    return render(request, "overview/daily.html", context)


@require_POST
def delete_note(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(notes.delete, get_object_or_404(Note, pk=pk), request.user)
    return act(request, remove, "The note has been removed.")


@only(Right.READ)
@require_POST
def subscribe(request: PortalRequest, **_: str) -> HttpResponse:
    is_wanted = request.POST.get("value") == "yes"
    done = (
        "You will get each day's report the next morning." if is_wanted else "The emails will stop."
    )
    return act(request, partial(mailing.subscribe, request.project, request.user, is_wanted), done)
