"""A day's report as plain tables, which the page, the PDF, the mail and the API all show."""

import statistics
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from itertools import islice
from pathlib import Path

from django.db.models import Q

from apps.alerts.models import Alert
from apps.crews import totals
from apps.inspections.models import NonConformance, Report
from apps.overview import work
from apps.overview.daily import gaps
from apps.overview.models import Note
from apps.plans import comparing
from apps.plans.observed import Observed
from apps.projects.models import Project
from apps.toolmaps import hazards
from apps.web import times, typesetting
from apps.web.templatetags.ui import spoken, when
from apps.web.times import in_words
from ml import spans
from ml.spans import Interval

_MOST_ROWS, _MOST_GAPS = 200, 8


@dataclass(frozen=True)
class Row:
    cells: list[str]
    url: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    says: str
    headings: Sequence[str]
    rows: list[Row]


@dataclass(frozen=True)
class Daily:
    title: str
    project: str
    day: str
    about: str
    sections: list[Section]


def of(project: Project, day: date) -> Daily:
    start_ts, end_ts = times.day_bounds(day)
    so_far = start_ts, max(min(end_ts, time.time()), start_ts)
    observed = Observed(project, *so_far)
    sections = [
        _work(observed),
        _plan(observed),
        _crews(project, day),
        _alerts(project, so_far),
        _inspections(project, so_far),
        _hazards(so_far),
        _section(
            "Gaps in coverage",
            "Of live sensors. Gaps of under two minutes are left out. A crew is observed in the "
            "quarters of an hour in which three or more wore a device.",
            "No live sensor had begun, so only what was uploaded is known.",
            ("Sensor", "Observed", "Not observed"),
            (Row(_gap_cells(x), project.chart_url(*so_far, x.area)) for x in gaps.of(*so_far)),
        ),
        _section(
            "Notes",
            "",
            "None was written.",
            ("Note", "By"),
            (Row([x.text, f"{x.by}, {when(x.written_at)}"]) for x in Note.objects.filter(day=day)),
        ),
    ]
    about = (
        f"As it stood on {when(time.time())}. Activities are a model's findings, with any "
        "corrections. Nothing is known of time that was not observed."
    ) + " This is the demo: its input is simulated." * project.is_demo
    shown = [each for each in sections if each.rows or each.says]
    return Daily("Daily report", project.name, f"{day:%A %-d %B %Y}", about, shown)


def pdf(report: Daily) -> bytes:
    return typesetting.pdf(Path(__file__).with_name("daily.typ"), asdict(report), {}, time.time())


def _section(
    title: str, says: str, if_none: str, headings: Sequence[str], rows: Iterable[Row]
) -> Section:
    some = list(islice(rows, _MOST_ROWS + 1))
    more = f" Only the first {_MOST_ROWS} are listed." * (len(some) > _MOST_ROWS)
    return Section(title, (says + more).strip() if some else if_none, headings, some[:_MOST_ROWS])


def _durations(activities: Iterable[tuple[str, float]]) -> str:
    return "; ".join(f"{spoken(label)} {in_words(seconds)}" for label, seconds in activities)


def _work(observed: Observed) -> Section:
    rows = (
        Row(
            [
                x.name,
                _durations(x.activities) or ("None found" if x.is_known else "Unknown"),
                x.observed,
            ],
            x.url,
        )
        for x in work.by_area(observed)
    )
    return _section("Work by area", "", "", ("Area", "Found", "Out of"), rows)


def _plan(observed: Observed) -> Section:
    progress = comparing.planned(observed)[0]
    progress += comparing.judged(
        observed, comparing.untied(observed).select_related("area")[: _MOST_ROWS + 1]
    )
    rows = [
        Row([f"{x.task}, {x.task.place}", x.state.label, x.says], x.chart_url)
        for x in sorted(progress, key=lambda each: not each.has_slipped)
    ] + [
        Row(
            [f"{spoken(x.label)}, {x.place}", "Outside the plan", in_words(x.work_s)],
            observed.project.chart_url(observed.start_ts, observed.end_ts, x.area),
        )
        for x in comparing.unplanned(observed)
    ]
    return _section(
        "Against the plan",
        "Work that ran over is also outside the plan.",
        "",
        ("Task", "State", "Observed"),
        rows,
    )


def _crews(project: Project, day: date) -> Section:
    rows = (
        Row(
            [x.crew, str(x.total.people), _durations(x.total.activities.items())]
            if x.total
            else [x.crew, "Too few to show", ""],
            project.url("crews"),
        )
        for x in totals.by_day(day, day)
    )
    return _section(
        "Crews", "The time of all of them together.", "", ("Crew", "People", "Found"), rows
    )


def _alerts(project: Project, day: Interval) -> Section:
    alerts = list(
        Alert.objects.filter(start_ts__gte=day[0], start_ts__lt=day[1]).order_by("start_ts")
    )
    owed = (x for x in alerts if x.acknowledged_at or x.state != Alert.State.WITHDRAWN)
    waits_s = [_wait_s(alert) for alert in owed if alert.is_alarm and not alert.is_drill]
    says = f"{len(alerts)} in all."
    if answered := [each for each in waits_s if each is not None]:
        median, worst = in_words(statistics.median(answered)), in_words(max(answered))
        says += (
            f" The median live alarm was answered in {median}, and the slowest in {worst}."
            if answered[1:]
            else f" One live alarm was answered in {worst}."
        )
    if unanswered := waits_s.count(None):
        says += f" Live alarms that nobody answered: {unanswered}."
    rows = (
        Row(
            [when(x.start_ts, "%H:%M"), f"{x.title}, {x.place}", x.get_state_display(), _answer(x)],
            project.url("alert", x.pk),
        )
        for x in alerts
    )
    none = "None was raised. Only time that was observed can raise one."
    return _section("Alerts", says, none, ("At", "What", "State", "Answered"), rows)


def _wait_s(alert: Alert) -> float | None:
    by_a_person = alert.closed_at if alert.state != Alert.State.WITHDRAWN else None
    at = alert.acknowledged_at or by_a_person
    return (at - alert.raised_at).total_seconds() if at else None


def _answer(alert: Alert) -> str:
    if (wait_s := _wait_s(alert)) is None:
        return "" if alert.state == Alert.State.WITHDRAWN else "By nobody"
    return f"After {in_words(wait_s)}, by {alert.acknowledged_by or alert.closed_by}"


def _inspections(project: Project, day: Interval) -> Section:
    first, last = map(times.local, day)
    signed = Report.objects.filter(signed_at__gte=first, signed_at__lte=last).order_by("signed_at")
    faults = NonConformance.objects.filter(
        Q(closed_at=None) | Q(closed_at__gt=last), opened_at__lte=last
    )
    rows = [
        Row(
            [str(x.inspection), f"Signed: {x.content['decision']}", f"{x}, by {x.signed_by}"],
            project.url("inspection", x.inspection_id),
        )
        for x in signed.select_related("inspection__element")[: _MOST_ROWS + 1]
    ] + [
        Row(
            [
                str(x.inspection),
                "Non-conformance open",
                f"{x.owner}, by {x.due:%-d %b}: {x.description}",
            ],
            project.url("inspection", x.inspection_id),
        )
        for x in faults.select_related("inspection__element", "owner")[: _MOST_ROWS + 1]
    ]
    none = "None was signed, and no non-conformance was open."
    return _section("Inspections", "", none, ("Element", "State", "Detail"), rows)


def _hazards(day: Interval) -> Section:
    first, last = map(times.local, day)
    pins = hazards.every().filter(
        Q(cleared_at=None) | Q(cleared_at__gte=first), scan__recording__start_ts__lt=day[1]
    )
    rows = (
        Row(
            [
                str(x),
                x.scan.recording.place,
                when(x.scan.recording.start_ts, "%-d %b %H:%M"),
                f"Cleared by {x.cleared_by}"
                if x.cleared_at and x.cleared_at <= last
                else "Not cleared",
            ],
            x.scan.url,
        )
        for x in pins.select_related("scan__recording__area", "scan__project__organisation")[
            : _MOST_ROWS + 1
        ]
    )
    none = "None is known. Only floors that were scanned can show one."
    return _section("Possible trip hazards", "", none, ("Tool", "Area", "Scanned", "State"), rows)


def _gap_cells(found: gaps.Watched) -> list[str]:
    if found.is_hidden:
        return [found.name, "Too few to show", ""]
    shown, more = found.gaps[:_MOST_GAPS], len(found.gaps[_MOST_GAPS:])
    listed = ", ".join(f"{when(a, '%H:%M')} to {when(b, '%H:%M')}" for a, b in shown)
    missed = f"{in_words(spans.length(found.gaps))}: {listed}" + f", and {more} more" * bool(more)
    return [found.name, in_words(found.seen_s), missed if shown else "No gap"]
