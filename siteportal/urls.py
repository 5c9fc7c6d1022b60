"""Every route. The gate reads `org` and `project` from the path before any view runs."""

from django.urls import include, path, re_path

from apps.accounts import urls as accounts
from apps.activity import urls as activity
from apps.alerts import urls as alerts
from apps.cameras import urls as cameras
from apps.crews import urls as crews
from apps.inspections import urls as inspections
from apps.jobs import urls as jobs
from apps.live import urls as live
from apps.live.consumer import LiveConsumer, NoSuchSocket
from apps.operations import urls as operations
from apps.overview import urls as overview
from apps.plans import urls as plans
from apps.projects import urls as projects
from apps.recordings import urls as recordings
from apps.retention import urls as retention
from apps.teaching import urls as teaching
from apps.toolmaps import urls as toolmaps
from apps.uptime import urls as uptime
from apps.web.schema import Schema
from apps.zones import urls as zones

PROJECT_PAGES = "o/<slug:org>/p/<slug:project>/"
PROJECT_API = "api/v1/orgs/<slug:org>/projects/<slug:project>/"
_IN_PROJECTS = (
    overview,
    retention,
    plans,
    teaching,
    activity,
    inspections,
    toolmaps,
    zones,
    cameras,
    crews,
    recordings,
    alerts,
    jobs,
    projects,
)

urlpatterns = [
    path("api/schema/", Schema.as_view(), name="schema"),
    *(
        route
        for app in (accounts, projects, recordings, overview, uptime, inspections, operations)
        for route in app.urlpatterns
    ),
    *(path(PROJECT_PAGES, include(app.project_pages)) for app in _IN_PROJECTS),
    *(path(PROJECT_API, include(app.project_api)) for app in (live, *_IN_PROJECTS)),
]

handler500 = "apps.web.outages.failed"

sockets = [
    path(f"{PROJECT_PAGES}events/", LiveConsumer.as_asgi()),
    re_path("", NoSuchSocket.as_asgi()),
]
