"""Takes each alert through its chain, a step at a time, until somebody answers."""

import logging
import time

from django.db import transaction
from django_scopes import scopes_disabled

from apps.alerts import chains, kinds, outbox, people, services
from apps.alerts.kinds import Severity
from apps.alerts.models import Alert, Channel, Delivery
from apps.projects.models import Project
from apps.projects.tenancy import inside
from apps.web import times

_PATIENCE = 4  # attempts, which take 22 s

logger = logging.getLogger(__name__)


def advance_due() -> None:
    """It is read from the table, so a step that fell due while nothing ran is taken now."""
    with scopes_disabled():
        due = list(Alert.objects.filter(due_ts__lte=time.time()).values_list("project", "pk"))
        projects = Project.objects.select_related("organisation").in_bulk({pk for pk, _ in due})
    for project_id, pk in reversed(due):
        try:
            with inside(projects[project_id]), transaction.atomic():
                if alert := Alert.objects.filter(pk=pk, due_ts__lte=time.time()).first():
                    _advance(alert)
        except Exception:  # one alert must not hold up the others
            logger.exception("Alert %s could not be passed on", pk)


def pass_on_if_lost(failed: Delivery) -> None:
    """A step whose messages were all refused, or keep failing, has reached nobody."""
    alert = failed.alert
    if alert and alert.chain and (failed.round, failed.step) == (alert.round, alert.step):
        its = alert.deliveries.filter(round=alert.round, step=alert.step, user__isnull=False)
        hopeful = its.filter(error="").exclude(state=Delivery.State.QUEUED, attempt__gt=_PATIENCE)
        if failed.user_id and not hopeful.exists() and alert.step < len(alert.chain["steps"]):
            Alert.objects.filter(pk=alert.pk).update(due_ts=time.time())


def _advance(alert: Alert) -> None:
    if alert.is_alarm and alert.state == Alert.State.OPEN:
        _follow_mutes(alert)
    if alert.is_calling and alert.project.is_demo:  # which rings only in the browser
        Alert.objects.filter(pk=alert.pk).update(due_ts=None, called_ts=time.time())
    elif alert.is_calling:
        _take_step(alert)
    elif not (alert.due_ts and alert.due_ts > time.time()):
        Alert.objects.filter(pk=alert.pk).update(due_ts=None)


def _follow_mutes(alert: Alert) -> None:
    if mute := services.mute_on(alert):
        services.change(alert, muted=mute.reason, due_ts=mute.end_ts)
        services.log(
            alert, f"Kept quiet by {mute.by} until {times.briefly(mute.end_ts)}", None, mute.reason
        )
    elif alert.muted and (
        alert.severity == Severity.FAULT or alert.end_ts > time.time() - services.GOING_S
    ):
        services.change(alert, muted="", chain=None, step=0, round=alert.next_round)
        services.log(alert, "Alarmed: its mute has ended, and it is still going on")


def _take_step(alert: Alert) -> None:
    now = time.time()
    if alert.state != Alert.State.OPEN:  # a drill sounds again for each step
        services.change(alert, Alert.UNCLOSED, state=Alert.State.OPEN)
    chain = alert.chain = alert.chain or chains.of(alert.project, alert.kind, alert.area_id, now)
    severity = kinds.KINDS[chain["kind"]].severity
    channels = [
        channel
        for channel in Channel.objects.exclude(pk__in=chain["skips"])
        if channel.takes(severity, alert.area_id)
        or (alert.kind == kinds.SMS_CAP and channel.is_on and channel.way.reaches == "person")
    ]
    event = Delivery.Event.REPEATED if alert.round else Delivery.Event.RAISED
    for channel in channels:
        if channel.way.is_siren or (channel.way.is_feed and not alert.step):
            outbox.to_channel(channel, event, alert)
    _tell_people(alert, channels, Delivery.Event.ESCALATED if alert.step else event)
    wait_s = chain["wait_s"] if alert.step < len(chain["steps"]) else None
    alert.called_ts, alert.due_ts = now, now + wait_s if wait_s else None
    alert.save(update_fields=["chain", "step", "called_ts", "due_ts"])


def _tell_people(alert: Alert, channels: list[Channel], event: str) -> None:
    """Those of the next step that reaches somebody new."""
    assert alert.chain
    everybody, has_mail = people.of_project(), people.uses_portal_mail()
    told = set(alert.deliveries.filter(round=alert.round).values_list("user", flat=True))
    for targets in alert.chain["steps"][alert.step :]:
        alert.step += 1
        its = [person for person in everybody if person.is_among(targets)]
        ways = [
            (person.user, way)
            for person in its
            if person.user.pk not in told
            for way in person.ways(channels, has_mail)
        ]
        for user, way in ways:
            outbox.to_person(alert.project, user, way, event, alert)
        who = people.in_words(targets, everybody)
        if ways:
            reached = ", ".join(dict.fromkeys(str(user) for user, _ in ways))
            services.log(alert, f"{who}: sent to {reached}")
            return
        is_told = any(person.user.pk in told for person in its)
        services.log(alert, f"{who}: {'told already' if is_told else 'nobody could be reached'}")
