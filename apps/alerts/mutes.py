"""A mute keeps some alerts from sounding or being sent, for a reason and for a time."""

import time

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.alerts import kinds as known
from apps.alerts import services
from apps.alerts.kinds import Severity
from apps.alerts.models import Alert, Mute
from apps.live.events import publish
from apps.projects.models import Area, Project
from apps.projects.services import audit
from apps.web import times

LONGEST_S, LONGEST_FOR_DANGER_S = 31 * 86400, 86400


@transaction.atomic
def create(
    project: Project,
    actor: User,
    kinds: list[str],
    reason: str,
    end_ts: float,
    area: Area | None = None,
    subject: str = "",
) -> Mute:
    if not set(kinds) <= dict(known.ROUTED).keys():
        raise ValidationError("This kind of alert cannot be muted.")
    if end_ts <= time.time():
        raise ValidationError({"end_ts": "The end has already passed."})
    if end_ts > time.time() + LONGEST_FOR_DANGER_S and set(kinds) & set(known.of(Severity.DANGER)):
        raise ValidationError({"end_ts": "A danger can be muted for a day at most. Use a permit."})
    if end_ts > time.time() + LONGEST_S:
        raise ValidationError({"end_ts": "A mute can last for 31 days at most."})
    like = Alert.objects.filter(subject=subject).first() if subject else None
    if subject and not like:
        raise ValidationError({"subject": "No alert has had this subject."})
    mute = Mute.objects.create(
        project=project,
        kinds=sorted(set(kinds)),
        area=area,
        subject=subject,
        about=f"{like.title} ({like.place})"[:310] if like else "",
        reason=reason,
        by=str(actor),
        end_ts=end_ts,
    )
    for alert in Alert.objects.filter(state=Alert.State.OPEN, is_alarm=True, muted=""):
        if services.mute_on(alert):
            services.change(alert, muted=reason, due_ts=time.time())
    _record(mute, actor, "muted alerts")
    return mute


@transaction.atomic
def end(mute: Mute, actor: User) -> Mute:
    if not mute.is_active:
        raise ValidationError("This mute has already ended.")
    waiting = Alert.objects.exclude(muted="").filter(due_ts=mute.end_ts)
    waiting.update(due_ts=time.time())
    mute.end_ts = time.time()
    mute.save()
    _record(mute, actor, "ended a mute")
    return mute


def _record(mute: Mute, actor: User, action: str) -> None:
    where = mute.about or mute.area or "anywhere"
    detail = f"{mute.kinds_in_words}, {where}, until {times.briefly(mute.end_ts)}: {mute.reason}"
    audit(mute.project, actor, action, detail)
    publish(mute.project, "delivery", alert=None)
