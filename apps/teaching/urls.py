from django.urls import path

from apps.teaching.api import examples as examples_api
from apps.teaching.api import models as models_api
from apps.teaching.views import examples, models
from apps.web.api import routes

project_pages = [
    path("teach/", models.models, name="models"),
    path("teach/<slug:sense>/", models.teach, name="teach"),
    path("review/", examples.queue, name="review"),
    path("examples/<int:pk>/", examples.example, name="example"),
    path("examples/<int:pk>/delete/", examples.delete, name="example-delete"),
    path("teaching-uploads/<int:pk>/", examples.parcel, name="parcel"),
    path("site-models/<int:pk>/", models.model, name="site-model"),
    path("shared-models/<int:pk>/copy/", models.borrow, name="shared-model-copy"),
]
project_api = [
    path("senses/<slug:sense>/", models_api.Sense.as_view(), name="api-sense"),
    path("senses/<slug:sense>/rollback/", models_api.Rollback.as_view(), name="api-rollback"),
    path("senses/<slug:sense>/analyse/", models_api.Reanalysis.as_view(), name="api-reanalysis"),
    path(
        "site-models/<int:pk>/zip/",
        models_api.ModelExport.as_view({"get": "retrieve"}),
        name="api-model-export",
    ),
    *routes(
        examples=examples_api.Examples,
        trainings=models_api.Trainings,
        **{
            "teaching-uploads": examples_api.Parcels,
            "site-models": models_api.SiteModels,
            "shared-models": models_api.SharedModels,
        },
    ),
]
