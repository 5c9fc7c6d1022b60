"""How long pages and API calls take with a busy month stored: `make busy-month`."""

import time
from typing import Any

import numpy as np
import pytest

from apps.alerts.courier import Courier
from apps.alerts.models import Alert, Channel, Delivery
from apps.projects.models import Area
from apps.recordings import senses
from apps.recordings.models import Coverage, Recording, Span
from tests.apps.cast import MONDAY_9AM, Tenant, body, ts

AREAS, DAYS, SPANS_A_DAY, SHIFT_S = 4, 30, 1000, 10 * 3600
ALERTS = 20_000
FIRST = ts(MONDAY_9AM)
RANGES = {"hour": 3600, "day": 86_400, "month": DAYS * 86_400}


def fill(site: Tenant) -> None:
    rng, labels, project = np.random.default_rng(), senses.labels("sound"), site.project
    for area in (Area.objects.create(project=project, name=f"Area {n}") for n in range(AREAS)):
        for first in FIRST + 86_400 * np.arange(DAYS):
            recording = Recording.objects.create(
                project=project, name="day.wav", area=area, start_ts=first, duration_s=SHIFT_S
            )
            its: dict[str, Any] = {"project": project, "recording": recording}
            Coverage.objects.create(**its, start_ts=first, end_ts=first + SHIFT_S)
            Span.objects.bulk_create(
                Span(**its, label=rng.choice(labels), start_ts=at, end_ts=at + rng.uniform(1, 30))
                for at in first + rng.uniform(0, SHIFT_S - 30, SPANS_A_DAY)
            )


def took_ms(site: Tenant, url: str, seconds: int) -> int:
    """The best of three."""
    times = []
    for _ in range(3):
        began = time.perf_counter()
        response = site.owner.get(url, {"start": FIRST, "end": FIRST + seconds})
        assert response.status_code == 200
        assert body(response) if response.streaming else response.content
        times.append(time.perf_counter() - began)
    return round(1000 * min(times))


@pytest.mark.django_db
def test_a_busy_month() -> None:
    site = Tenant("Busy")
    with site.inside():
        fill(site)
    pages = ("", "activity/", "activity/details/", "recordings/", "live/")
    calls = ("timeline/", "totals/", "spans/", "spans/csv/")
    print(f"\n{AREAS * DAYS * SPANS_A_DAY} spans: ms", *RANGES, sep="\t")
    for url in [site.pages + page for page in pages] + [site.api + call for call in calls]:
        print(url, *(took_ms(site, url, seconds) for seconds in RANGES.values()), sep="\t")


@pytest.mark.django_db
def test_years_of_alerts() -> None:
    site = Tenant("Loud")
    for number in range(20):
        site.person("supervisor", f"supervisor{number}")
    with site.inside():
        its: dict[str, Any] = {"project": site.project}
        mail = Channel.objects.create(**its, name="Mail", transport="email", severities=["danger"])
        alerts = Alert.objects.bulk_create(
            Alert(**its, kind="digging", is_alarm=True, start_ts=at, end_ts=at, state=state)
            for n, at in enumerate(FIRST + 3600 * np.arange(ALERTS))
            for state in ["resolved" if n % 100 else "open"]
        )
        Delivery.objects.bulk_create(
            Delivery(
                **its,
                alert=alert,
                event="raised",
                channel=mail,
                transport="email",
                address=f"supervisor{number}@loud.example",
                state="accepted",
                started_ts=alert.start_ts,
            )
            for alert in alerts
            for number in range(5)
        )
    pages = ("", "alerts/", "alerts/banner/", "alerts/reach/", "alerts/deliveries/")
    urls = [site.pages + page for page in (*pages, "settings/channels/", f"alerts/{alerts[0].pk}/")]
    print(f"\n{ALERTS} alerts, and five deliveries of each: ms")
    for url in urls + [site.api + call for call in ("alerts/", "deliveries/", "reach/")]:
        print(url, took_ms(site, url, 0), sep="\t")
    began = time.perf_counter()
    Courier().tick()
    print("the courier's round", round(1000 * (time.perf_counter() - began)), sep="\t")
