"""The demo project. Its sound is simulated, and goes through the real upload, worker and model."""

from apps.accounts.models import Organisation, User
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.projects import services, tenancy


def create(organisation: Organisation, owner: User) -> None:
    project = services.create_project(
        organisation, owner, "Demo site", time_zone="UTC", is_demo=True
    )
    with tenancy.inside(project):
        task = "apps.overview.tasks.record_demo"
        jobs.enqueue(
            project, "Simulate the demo's sound", task, Job.Queue.ANALYSIS, user_id=owner.pk
        )
