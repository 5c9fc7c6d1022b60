from django.urls import path

from apps.toolmaps import api, views
from apps.web.api import routes

project_pages = [
    path("scans/", views.scans, name="scans"),
    path("scans/<int:pk>/", views.scan, name="scan"),
    path("scans/<int:pk>/place/", views.place, name="scan-place"),
    path("scans/<int:pk>/delete/", views.delete, name="scan-delete"),
    path("walkways/<int:pk>/delete/", views.delete_walkway, name="walkway-delete"),
    path("pins/<int:pk>/", views.pin, name="pin"),
    path("hazards/", views.hazard_list, name="hazards"),
    path("settings/tool-model/", views.model, name="tool-model"),
]
project_api = routes(
    scans=api.Scans,
    pins=api.Pins,
    hazards=api.Hazards,
    walkways=api.Walkways,
    **{"scan-uploads": api.ScanUploads},
)
