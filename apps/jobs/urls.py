from django.urls import path

from apps.jobs import api, views
from apps.web.api import routes

project_pages = [
    path("jobs/<int:pk>/cancel/", views.cancel, name="job-cancel"),
    path("jobs/<int:pk>/retry/", views.retry, name="job-retry"),
]
project_api = routes(jobs=api.Jobs)
