"""What the frame round every page needs."""

import time
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from apps.accounts.access import Right
from apps.accounts.models import User
from apps.alerts import banner
from apps.projects import tenancy
from apps.projects.models import Project

_LAST_PROJECT, _SEEN = "project", "day"


def current_project(request: HttpRequest, projects: list[Project]) -> Project | None:
    """The one in the path. On other pages the last one visited, so that its alarms still ring."""
    if project := getattr(request, "project", None):
        if request.session.get(_LAST_PROJECT) != project.pk:
            request.session[_LAST_PROJECT] = project.pk
        return project
    last = [project for project in projects if project.pk == request.session.get(_LAST_PROJECT)]
    return next(iter(last or projects), None)


def frame(request: HttpRequest) -> dict[str, Any]:
    common = {"has_mail": settings.HAS_MAIL, "on_lan": settings.PUBLIC_URL.startswith("https")}
    if not isinstance(user := getattr(request, "user", None), User):
        return common
    if request.session.get(_SEEN) != (today := int(time.time() // 86400)):
        request.session[_SEEN] = today  # which renews it: a screen left open must stay logged in
    projects = tenancy.projects_of(user)
    project = current_project(request, projects)

    @cache
    def waiting() -> banner.Waiting:
        assert project
        return banner.waiting(projects, project)

    rights = getattr(request, "rights", ())
    can = {right.value: right in rights for right in Right}
    return common | {"project": project, "projects": projects, "can": can, "waiting": waiting}
