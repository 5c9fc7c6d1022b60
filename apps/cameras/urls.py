from django.urls import path

from apps.cameras import api, views
from apps.web.api import routes

project_pages = [
    path("cameras/new/", views.new, name="camera-new"),
    path("cameras/<int:pk>/settings/", views.settings, name="camera-settings"),
    path("cameras/<int:pk>/pause/", views.pause, name="camera-pause"),
    path("cameras/<int:pk>/confirm/", views.confirm, name="camera-confirm"),
    path("cameras/<int:pk>/delete/", views.delete, name="camera-delete"),
]
project_api = [
    path("cameras/<int:pk>/confirm/", api.Views.as_view({"post": "confirm"}), name="api-confirm"),
    *routes(cameras=api.Cameras),
]
