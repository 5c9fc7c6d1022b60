from django.urls import path

from apps.overview import api, views
from apps.overview.daily import views as daily
from apps.web.api import routes

urlpatterns = [
    path("", views.home, name="home"),
    path("projects/", views.projects, name="projects"),
    path("setup/<slug:secret>/", views.setup, name="setup"),
    path("connect/", views.connect, name="connect"),
    path("connect/siteportal.crt", views.authority, name="authority"),
]
project_pages = [
    path("", views.overview, name="overview"),
    path("live/", views.live, name="live"),
    path("alerts/<int:pk>/around/", views.witnesses, name="alert-around"),
    path("daily/", daily.daily, name="daily"),
    path("daily/email/", daily.subscribe, name="daily-email"),
    path("notes/<int:pk>/delete/", daily.delete_note, name="note-delete"),
]
project_api = [
    path("alerts/<int:pk>/around/", api.Around.as_view(), name="api-around"),
    path("daily-report/", api.Daily.as_view(), name="api-daily"),
    path("daily-report/pdf/", api.DailyPdf.as_view(), name="api-daily-pdf"),
    *routes(notes=api.Notes),
]
