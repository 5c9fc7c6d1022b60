"""The Celery app."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "siteportal.settings")

app = Celery("siteportal", include=["apps.jobs.worker"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
