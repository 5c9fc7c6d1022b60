from django.urls import path

from apps.recordings import api
from apps.recordings.views import recordings, sensors
from apps.web.api import routes

urlpatterns = [path("microphone/", sensors.microphone, name="microphone")]
project_pages = [
    path("recordings/", recordings.recordings, name="recordings"),
    path("recordings/<int:pk>/", recordings.recording, name="recording"),
    path("recordings/<int:pk>/analyse/", recordings.analyse, name="recording-analyse"),
    path("recordings/<int:pk>/delete/", recordings.delete, name="recording-delete"),
    path("uploads/<int:pk>/discard/", recordings.abandon, name="upload-discard"),
    path("settings/model/", recordings.model, name="model"),
    path("live/<int:pk>/", sensors.sensor, name="sensor"),
    path("live/<int:pk>/token/", sensors.new_token, name="sensor-token"),
    path("live/<int:pk>/revoke/", sensors.revoke_token, name="sensor-revoke"),
    path("live/<int:pk>/delete/", sensors.delete, name="sensor-delete"),
]
project_api = [
    path("sensors/<int:pk>/chunks/", api.Chunks.as_view(), name="api-chunks"),
    path("models/sound/", api.ModelCard.as_view(), name="api-model"),
    path("models/excavation/", api.ModelCard.as_view(sense="excavation"), name="api-camera-model"),
    *routes(sensors=api.Sensors, uploads=api.Uploads, recordings=api.Recordings),
]
