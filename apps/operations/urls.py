from django.urls import path

from apps.operations import api, views

urlpatterns = [
    path("operator/health/", views.health, name="operator-health"),
    path("operator/orgs/<int:pk>/limits/", views.limits, name="limits"),
    path("o/<slug:org>/data/", views.data, name="organisation-data"),
    path("api/v1/operator/orgs/<int:pk>/limits/", api.Limits.as_view(), name="api-limits"),
    path("api/v1/orgs/<slug:org>/export/", api.Export.as_view(), name="api-organisation-export"),
    path("api/v1/orgs/<slug:org>/erase/", api.Erase.as_view(), name="api-organisation-erase"),
]
