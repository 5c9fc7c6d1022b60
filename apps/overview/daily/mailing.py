"""Mails each day's report the next morning. One that cannot go waits its turn."""

import time
from datetime import date, timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts.models import Member, User
from apps.alerts import people
from apps.alerts.models import Channel
from apps.alerts.transports import contract, email
from apps.overview.daily import content
from apps.overview.models import Subscription
from apps.projects import tenancy
from apps.projects.models import Project
from apps.web import times
from ml.errors import BadInputError

_SENT_AFTER_S, _AGAIN_S = 6 * 3600, 300  # after midnight, and after a failure
_OLDEST = timedelta(days=31)


def is_possible(project: Project) -> bool:
    return not project.is_demo and bool(_channel() or people.uses_portal_mail())


def of(user: User) -> Subscription | None:
    return Subscription.objects.filter(member__user=user).first()


def subscribe(project: Project, user: User, is_wanted: bool) -> None:
    if not is_wanted:
        Subscription.objects.filter(member__user=user).delete()
    elif not is_possible(project):
        raise ValidationError("This project has no way to send email.")
    else:
        first, member = _owed(timezone.localdate()), Member.objects.get(user=user)
        Subscription.objects.get_or_create(project=project, member=member, defaults=first)


def sweep() -> None:
    with scopes_disabled():
        rows = Subscription.objects.filter(due_ts__lte=time.time())
        due = list(rows.select_related("project__organisation", "member__user"))
    for each in due:
        with tenancy.inside(each.project):
            its = Subscription.objects.filter(pk=each.pk)
            if not (
                each.member.user.is_active
                and tenancy.standing(each.member.user, *each.project.path)
            ):
                its.delete()
            elif its.filter(due_ts=each.due_ts).update(due_ts=time.time() + _AGAIN_S):
                its.update(**_tried(each))


def _tried(subscription: Subscription) -> dict[str, object]:
    """Returns what changes."""
    day = max(subscription.day, timezone.localdate() - _OLDEST)
    error, after = "", _owed(day + timedelta(days=1))
    try:
        _send(subscription.project, subscription.member.user, day)
    except BadInputError as fault:  # it cannot be printed, which must not hold up the next
        error = str(fault)
    except contract.TransportError as fault:
        error = str(fault)
        if fault.is_unknown:  # to try again might send it every five minutes
            error += " It may have arrived, so it is not sent again."
        else:
            after = {"due_ts": time.time() + _AGAIN_S * (12 if fault.is_permanent else 1)}
    return after | {"error": error and f"{day:%-d %b}: {error}"[:400]}


def _send(project: Project, user: User, day: date) -> None:
    if not is_possible(project):
        raise contract.TransportError("The project's email channel is turned off, or gone.")
    report, channel = content.of(project, day), _channel()
    lines = [f"{each.title}: {each.says}" for each in report.sections if each.says]
    link = f"{settings.PUBLIC_URL}{project.url('daily')}?day={day}"
    body = "\n\n".join([report.about, *lines, f"Read it, or stop these emails:\n{link}"])
    title = " ".join(f"{report.title}: {report.project}, {report.day}".split())
    mail = email.written(channel.settings if channel else {}, user.email, title, body)
    mail.attach(f"{project.slug}-{day}.pdf", content.pdf(report), "application/pdf")
    policy = project.organisation if channel else None
    contract.attempt(policy, lambda: email.post(channel.settings if channel else {}, mail))


def _owed(day: date) -> dict[str, object]:
    return {"day": day, "due_ts": times.day_bounds(day)[1] + _SENT_AFTER_S}


def _channel() -> Channel | None:
    return Channel.objects.filter(transport=people.EMAIL, is_on=True).first()
