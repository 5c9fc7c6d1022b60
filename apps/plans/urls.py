from django.urls import path

from apps.plans import api, views
from apps.web.api import routes

project_pages = [
    path("plan/", views.plan, name="plan"),
    path("plan/import/", views.schedule, name="task-import"),
    path("plan/tasks/new/", views.task, name="task-new"),
    path("plan/tasks/<int:pk>/", views.task, name="task"),
    path("plan/tasks/<int:pk>/delete/", views.delete, name="task-delete"),
]
project_api = [path("plan/", api.Comparison.as_view(), name="api-plan"), *routes(tasks=api.Tasks)]
