"""The project that `siteportal bench alerts` listens to, and the worker's part in it."""

import time

import numpy as np
from django.test import Client
from django_scopes import scopes_disabled

from apps.accounts.models import Member
from apps.alerts import services as alerts
from apps.alerts.models import Alert
from apps.jobs import services as jobs
from apps.jobs.leases import Lease
from apps.jobs.models import Job
from apps.projects import services as projects
from apps.projects.models import WHOLE_SITE
from apps.projects.tenancy import inside
from apps.recordings import pieces, uploads
from ml.simulate import sounds
from ml.spans import Span

_EVERY_S = 0.37  # out of step with every poll and pulse
_SOUND_MIN = 120  # takes longer to analyse than the alerts take to raise


class Site:
    """A project whose worker is analysing a long recording."""

    def __init__(self) -> None:

        with scopes_disabled():
            owner = Member.objects.get()
            self.project = projects.create_project(
                owner.organisation, owner.user, "Bench", time_zone="UTC"
            )
        self.user = owner.user

    def log_in(self) -> str:
        """The cookie of a new session."""
        browser = Client()
        browser.force_login(self.user)
        return browser.cookies.output(attrs=[], header="", sep=";").strip()

    def analyse(self) -> None:
        minute = sounds.site([Span("drilling", 10, 40)], 60, np.random.default_rng(0))
        flac = pieces.encode(np.tile(minute, _SOUND_MIN))
        with inside(self.project):
            start_ts = time.time() - 86400
            upload = uploads.begin(self.project, self.user, "Bench.flac", len(flac), None, start_ts)
            for offset in range(0, len(flac), 2**23):
                uploads.append(upload, self.user, offset, flac[offset : offset + 2**23])
            while Job.objects.filter(state__in=Job.UNFINISHED, progress=0).exists():
                time.sleep(0.1)

    def is_analysing(self) -> bool:
        with inside(self.project):
            return Job.objects.filter(queue=Job.Queue.ANALYSIS, state=Job.State.RUNNING).exists()

    def raise_some(self, count: int) -> None:
        task = "apps.overview.bench.raise_some"
        with inside(self.project):
            jobs.enqueue(self.project, "Bench", task, Job.Queue.LIVE, count=count)
            while Job.objects.filter(task=task, state__in=Job.UNFINISHED).exists():
                time.sleep(0.5)

    def raised(self) -> dict[int, float]:
        with inside(self.project):
            return dict(Alert.objects.filter(source="bench").values_list("pk", "start_ts"))


def raise_some(lease: Lease, count: int) -> None:
    """Each alert's start is the moment just before it is raised."""
    for number in range(count):
        time.sleep(_EVERY_S)
        now = time.time()
        with lease.commit():
            alerts.raise_alert(
                lease.job.project,
                kind="digging",
                source="bench",
                is_alarm=True,
                title=f"Benchmark {number}",
                place=WHOLE_SITE,
                start_ts=now,
                end_ts=now,
            )
