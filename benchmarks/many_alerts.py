"""How long pages and API calls take with years of alerts stored: `make many-alerts`."""

import time
from typing import Any

import numpy as np
import pytest

from apps.alerts.courier import Courier
from apps.alerts.models import Alert, Channel, Delivery
from tests.apps.cast import MONDAY_9AM, Tenant, body, ts

ALERTS = 20_000
FIRST = ts(MONDAY_9AM)


def took_ms(site: Tenant, url: str) -> int:
    """The best of three."""
    times = []
    for _ in range(3):
        began = time.perf_counter()
        response = site.owner.get(url)
        assert response.status_code == 200
        assert body(response) if response.streaming else response.content
        times.append(time.perf_counter() - began)
    return round(1000 * min(times))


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
        print(url, took_ms(site, url), sep="\t")
    began = time.perf_counter()
    Courier().tick()
    print("the courier's round", round(1000 * (time.perf_counter() - began)), sep="\t")
