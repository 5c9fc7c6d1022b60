from django.db import models


class Discarded(models.Model):
    """A file or folder that is to go. Nothing is ever deleted for the mere lack of a row."""

    key = models.TextField()


class Hold(models.Model):
    """While a backup keeps one fresh, nothing is deleted from under it."""

    until_ts = models.FloatField()
