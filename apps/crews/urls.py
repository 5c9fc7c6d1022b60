from django.urls import path

from apps.crews import api, views
from apps.recordings.api import ModelCard
from apps.recordings.models import MOTION
from apps.web.api import routes

project_pages = [
    path("crews/", views.crews, name="crews"),
    path("crews/limit/", views.strain, name="strain"),
    path("wearers/", views.wearers, name="wearers"),
    path("wearers/<int:pk>/", views.wearer, name="wearer"),
    path("wearers/<int:pk>/activity/", views.activity, name="wearer-activity"),
    path("wearers/<int:pk>/token/", views.new_token, name="wearer-token"),
    path("wearers/<int:pk>/revoke/", views.revoke_token, name="wearer-revoke"),
    path("wearers/<int:pk>/erase/", views.erase, name="wearer-erase"),
    path("wearable-files/<int:pk>/", views.file, name="wearable-file"),
    path("wearable-files/<int:pk>/delete/", views.delete_file, name="wearable-file-delete"),
    path("settings/wearable-model/", views.model, name="wearable-model"),
]
project_api = [
    path("batches/", api.Batches.as_view(), name="api-batches"),
    path("strain/", api.StrainLimit.as_view(), name="api-strain"),
    path("models/motion/", ModelCard.as_view(sense=MOTION), name="api-wearable-model"),
    path(
        "wearers/<int:pk>/export/",
        api.Export.as_view({"get": "retrieve"}),
        name="api-wearer-export",
    ),
    *routes(
        wearers=api.Wearers,
        **{
            "wearable-uploads": api.WearableUploads,
            "wearable-files": api.WearableFiles,
            "crew-totals": api.CrewTotals,
        },
    ),
]
