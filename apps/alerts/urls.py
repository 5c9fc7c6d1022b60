from django.urls import path

from apps.alerts import api, views
from apps.web.api import routes

project_pages = [
    path("alerts/", views.inbox, name="alerts"),
    path("alerts/banner/", views.banner, name="alert-banner"),
    path("alerts/<int:pk>/", views.detail, name="alert"),
]
project_api = routes(alerts=api.Alerts)
