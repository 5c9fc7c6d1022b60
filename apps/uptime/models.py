from django.db import models


class Portal(models.Model):
    """One row, for the whole installation."""

    running_ts = models.FloatField(null=True, help_text="When a worker last found it running.")
    setup = models.JSONField(default=dict, help_text="The first link's hash: if it makes a demo.")
    identity = models.CharField(max_length=32, blank=True, help_text="Also in its file store.")
    key_print = models.CharField(max_length=16, blank=True, help_text="Of its secret key.")
    backed_up_ts = models.FloatField(null=True)
    awake = models.CharField(max_length=400, blank=True, help_text="Why it may sleep, if it may.")
    heartbeat = models.TextField(blank=True, help_text="The address to call, encrypted.")
    heartbeat_host = models.CharField(max_length=300, blank=True)
    heartbeat_ts = models.FloatField(null=True, help_text="The last call that was answered.")
    heartbeat_error = models.CharField(max_length=400, blank=True)

    @classmethod
    def one(cls) -> Portal:
        return cls.objects.get_or_create(pk=1)[0]

    @classmethod
    def note(cls, **fields: object) -> None:
        cls.objects.filter(pk=cls.one().pk).update(**fields)
