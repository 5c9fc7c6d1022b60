from django.urls import path

from apps.overview import views

urlpatterns = [
    path("", views.home, name="home"),
    path("projects/", views.projects, name="projects"),
    path("setup/<slug:secret>/", views.setup, name="setup"),
    path("connect/", views.connect, name="connect"),
    path("connect/siteportal.crt", views.authority, name="authority"),
]
project_pages = [path("", views.overview, name="overview"), path("live/", views.live, name="live")]
