"""Prometheus metrics. They come from the database, so any web process gives the same."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from django.db.models import Count, Min
from django_scopes import scopes_disabled
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from apps.alerts.models import Alert, Delivery
from apps.cameras.models import Camera
from apps.jobs import processes
from apps.jobs.models import Job
from apps.operations import checks
from apps.uptime.models import Portal


class _Portal(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        up = answering()
        yield _gauge("service_up", "Whether it answers.", "service", up)
        if up["database"]:
            yield from (*_of_processes(), *_of_work())


@scopes_disabled()
def text() -> bytes:
    return generate_latest(_Portal())


def answering() -> dict[str, bool]:
    asks = {"database": checks.ask_database, "store": checks.ask_store, "redis": checks.ask_redis}
    up = dict.fromkeys(asks, False)
    for name, ask in asks.items():
        with suppress(Exception):
            ask()
            up[name] = True
    return up


def queues() -> dict[str, dict[str, float]]:
    """For each: the jobs that wait and run, and how long the oldest has waited."""
    found = {name: {"queued": 0.0, "running": 0, "waited_s": 0} for name in Job.Queue.values}
    unfinished = Job._base_manager.filter(state__in=Job.UNFINISHED).order_by()
    rows = unfinished.values_list("queue", "state").annotate(Count("pk"), Min("created_at"))
    for queue, state, count, since in rows:
        found[queue][state] = count
        if state == Job.State.QUEUED:
            found[queue]["waited_s"] = time.time() - since.timestamp()
    return found


def _of_processes() -> Iterator[GaugeMetricFamily]:
    alive, roles = list(processes.alive()), ("web", "worker", "watcher", "courier")
    counts = {role: sum(each.role == role for each in alive) for role in roles}
    yield _gauge("processes", "That are alive.", "role", counts)
    yield _gauge(
        "disk_free_bytes", "Under the data folder.", "host", {x.host: x.free_bytes for x in alive}
    )
    yield _one("sockets", "That are open.", sum(x.load for x in alive if x.role == "web"))
    yield _one("backup_timestamp_seconds", "Of the last backup.", Portal.one().backed_up_ts or 0)


def _of_work() -> Iterator[GaugeMetricFamily]:
    every, cameras = queues(), list(Camera.objects.exclude(sealed=""))
    for key, name, about in (
        ("queued", "jobs_waiting", "Jobs that wait."),
        ("running", "jobs_running", "Jobs under way."),
        ("waited_s", "job_wait_seconds", "Of the oldest that waits."),
    ):
        yield _gauge(name, about, "queue", {queue: its[key] for queue, its in every.items()})
    yield _one(
        "jobs_failed", "And not tried again.", Job.objects.filter(state=Job.State.FAILED).count()
    )
    yield _gauge("cameras", "Live ones.", "state", Counter(each.state.value for each in cameras))
    lags_s = (each.lag_s or 0 for each in cameras if not each.is_unwatched)
    yield _one("camera_lag_seconds", "The worst, from frame to result.", max(lags_s, default=0))
    yield _one(
        "alarms_ringing", "That nobody has answered.", Alert.objects.filter(Alert.RINGING).count()
    )
    yield _one(
        "messages_waiting",
        "To be sent.",
        Delivery.objects.filter(state=Delivery.State.QUEUED).count(),
    )


def _gauge(name: str, about: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"siteportal_{name}", about, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def _one(name: str, about: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"siteportal_{name}", about, value)
