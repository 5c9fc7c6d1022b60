from django.urls import path

from apps.uptime import views

urlpatterns = [path("operator/uptime/", views.uptime, name="uptime")]
