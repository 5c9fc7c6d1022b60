"""The demo project. Its input is simulated, and goes through the real upload, worker and models."""

from apps.accounts.models import Organisation, User
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.projects import services, tenancy


def create(organisation: Organisation, owner: User) -> None:
    project = services.create_project(
        organisation, owner, "Demo site", time_zone="UTC", is_demo=True
    )
    with tenancy.inside(project):
        for what, task in (("video", "film_demo"), ("sound", "record_demo")):
            title, task = f"Simulate the demo's {what}", f"apps.overview.tasks.{task}"
            jobs.enqueue(project, title, task, Job.Queue.ANALYSIS, user_id=owner.pk)
