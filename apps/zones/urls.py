from django.urls import path

from apps.web.api import routes
from apps.zones import api, permit_api, permit_views, views

project_pages = [
    path("cameras/<int:pk>/", views.camera, name="camera"),
    path("cameras/<int:pk>/new-zone/", views.new, name="zone-new"),
    path("zones/<int:pk>/", views.zone, name="zone"),
    path("zones/<int:pk>/delete/", views.delete, name="zone-delete"),
    path("permits/", permit_views.permits, name="permits"),
    path("permits/new/", permit_views.new, name="permit-new"),
    path("permits/<int:pk>/", permit_views.permit, name="permit"),
    path("permits/<int:pk>/extend/", permit_views.extend, name="permit-extend"),
    path("permits/<int:pk>/revoke/", permit_views.revoke, name="permit-revoke"),
    path("settings/camera-model/", views.model, name="camera-model"),
]
project_api = routes(zones=api.Zones, permits=permit_api.Permits)
