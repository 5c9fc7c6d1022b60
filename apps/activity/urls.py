from django.urls import path

from apps.activity import api, views
from apps.web.api import routes

project_pages = [
    path("activity/", views.activity, name="activity"),
    path("activity/details/", views.details, name="activity-details"),
    path("activity/spans/new/", views.new_span, name="span-new"),
    path("activity/spans/<int:pk>/", views.span, name="span"),
]
project_api = [
    path("timeline/", api.Timeline.as_view(), name="api-timeline"),
    *routes(spans=api.Spans, totals=api.Totals),
]
