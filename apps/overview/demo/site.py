"""Makes the demo project, and keeps its camera from running for ever."""

import time
from pathlib import Path

from django_scopes import scopes_disabled

from apps.accounts.models import Organisation, User
from apps.cameras.links import LOOP_ADDRESS
from apps.cameras.models import Camera
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.projects import services, tenancy
from apps.projects.models import Area, Project

INPUTS = Path(__file__).with_name("inputs")
YARD, INSIDE = "Yard", "Ground floor"
_RUNS_S = 2 * 3600


def create(organisation: Organisation, owner: User) -> None:
    project = services.create_project(
        organisation, owner, "Demo site", time_zone="UTC", is_demo=True
    )
    with tenancy.inside(project):
        Area.objects.bulk_create(Area(project=project, name=name) for name in (YARD, INSIDE))
        for stage in ("camera", "walls", "sound", "crew"):
            then(project, owner.pk, stage)


def then(project: Project, user_id: int, stage: str, **arguments: object) -> None:
    """It runs after whatever is queued already."""
    title, task = (
        f"Set up the demo's {stage.replace('_', ' ')}",
        f"apps.overview.demo.stages.{stage}",
    )
    jobs.enqueue(project, title, task, Job.Queue.ANALYSIS, user_id=user_id, **arguments)


def sweep() -> None:
    """Or it would use a tenth of a core, and store a clip every ten minutes. It can be resumed."""
    with scopes_disabled():
        looping = Camera.objects.filter(
            project__is_demo=True, address=LOOP_ADDRESS, is_paused=False
        )
        if (spent := looping.filter(started_ts__lt=time.time() - _RUNS_S)).exists():
            spent.update(is_paused=True)
