from django.urls import path

from apps.web.api import routes
from apps.zones import api, views

project_pages = [
    path("cameras/<int:pk>/", views.camera, name="camera"),
    path("cameras/<int:pk>/new-zone/", views.new, name="zone-new"),
    path("zones/<int:pk>/", views.zone, name="zone"),
    path("zones/<int:pk>/delete/", views.delete, name="zone-delete"),
    path("settings/camera-model/", views.model, name="camera-model"),
]
project_api = routes(zones=api.Zones)
