"""Alerts for work that has left its method, and for a hold point that waits."""

import time

from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.inspections.models import Inspection
from ml.steps import verdicts
from ml.steps.verdicts import Evidence, Finding, Verdict

WRONG_ORDER, HOLD_POINT = "wrong_order", "hold_point"
_TITLES = {
    "missing": "not seen",
    "out_of_order": "out of order",
    "too_short": "too short",
    "too_long": "too long",
    "repeated": "done again",
    "too_soon": "begun too soon",
    "hold_point": "not released",
}


def review(inspection: Inspection, seen: Evidence, verdict: Verdict, by_model: bool) -> None:
    """With a live camera it alarms, whoever saw it. From a file, it is an item to review."""
    if not (element := inspection.element):
        return
    is_live, known = inspection.camera_id is not None, _alerts(inspection)
    faults = verdicts.departures(inspection.version.plain, seen)
    waits = [f for f in verdict.findings if f.kind == "hold_point" and not f.fails]
    wanted = {_title(each): each for each in (*faults, *waits)}
    for alert in known:
        if alert.is_unclosed and inspection.is_signed:
            alerts.withdraw(alert, "The inspection has been signed.")
        elif alert.is_unclosed and alert.title not in wanted:
            alerts.withdraw(alert, "The inspection no longer shows this.")
    answered = {alert.title for alert in known if alert.state != Alert.State.WITHDRAWN}
    for title, finding in wanted.items():
        is_news = is_live or (by_model and (verdict.outcome == "fail" or not finding.fails))
        if is_news and title not in answered and not inspection.is_signed:
            at_ts = finding.end_s or time.time()
            alerts.raise_alert(
                inspection.project,
                kind=WRONG_ORDER if finding.fails else HOLD_POINT,
                source=inspection.source,
                subject=inspection.source,
                is_alarm=is_live,
                title=title,
                summary=finding.text,
                place=f"{element}, {element.place}",
                area=element.area,
                start_ts=at_ts,
                end_ts=at_ts,
                link=inspection.url,
            )


def withdraw(inspection: Inspection, why: str) -> None:
    for alert in _alerts(inspection):
        alerts.revise(alert, link="")
        if alert.is_unclosed:
            alerts.withdraw(alert, why)


def _alerts(inspection: Inspection) -> list[Alert]:
    return list(Alert.objects.filter(source=inspection.source))


def _title(finding: Finding) -> str:
    """It also tells one alert from another, so it holds nothing that grows."""
    what = _TITLES[finding.kind] if finding.fails else "waits for release"
    return f"{verdicts.spoken(finding.step)} {what}"
