from django.urls import path

from apps.retention import views

project_pages = [path("settings/retention/", views.retention, name="retention")]
project_api = [path("retention/", views.Retention.as_view(), name="api-retention")]
