"""Fields named `*_ts` hold Unix seconds on the server's clock."""

import time

from django.db import models

from apps.files.places import Place
from apps.recordings.models import Sensor

SENSE = "excavation"
STALE_AFTER_S = 12
_CONNECTS_WITHIN_S = 60  # the first camera ever also waits for the model to be prepared


class Camera(Sensor):  # type: ignore[django-manager-missing]
    """A live stream or, with no address, a place for uploaded video."""

    class State(models.TextChoices):
        WATCHING = "watching"
        CONNECTING = "connecting"
        UPLOADS = "uploads", "Uploaded video"
        PAUSED = "paused"
        OFFLINE = "offline", "No picture"
        FROZEN = "frozen", "Picture frozen"
        DARK = "dark", "Too dark or covered"
        MOVED = "moved", "Camera moved"
        SLOW = "slow", "Too few pictures"
        NO_WATCHER = "no_watcher", "Watcher stopped"

    FAULTS = (State.OFFLINE, State.FROZEN, State.DARK, State.MOVED, State.SLOW, State.NO_WATCHER)

    address = models.CharField(max_length=300, blank=True, help_text="With no path or login.")
    sealed = models.TextField(blank=True, help_text="The whole address, encrypted.")
    is_paused = models.BooleanField(default=False)
    started_ts = models.FloatField(default=time.time, help_text="Added, readdressed or resumed.")
    view = models.IntegerField(default=0, help_text="Counts the times that its view was confirmed.")

    # Written by the watcher that holds the lease.
    lease = models.UUIDField(null=True)
    lease_until_ts = models.FloatField(default=0)
    seen_ts = models.FloatField(null=True, help_text="The last frame that was analysed.")
    lag_s = models.FloatField(null=True, help_text="From a frame's arrival to its result.")
    condition = models.CharField(max_length=20, default=State.WATCHING)
    cause = models.CharField(max_length=400, blank=True)

    wanted_ts = models.FloatField(default=0, help_text="When somebody last looked at its picture.")
    announced = models.CharField(max_length=20, blank=True, help_text="The state last acted on.")

    @property
    def folder(self) -> Place:
        return self.project.folder / "cameras" / str(self.pk)

    @property
    def view_path(self) -> Place:
        """A picture of the view that its zones were drawn on."""
        return self.folder / f"view-{self.view}.jpg"

    @property
    def subject(self) -> str:
        """Its name in an alert."""
        return f"camera:{self.pk}"

    @property
    def state(self) -> Camera.State:
        """Worked out from the time, so that silence can never read as watching."""
        now = time.time()
        if not self.sealed:
            return self.State.UPLOADS
        if self.is_paused:
            return self.State.PAUSED
        is_new = (self.seen_ts or 0) < self.started_ts <= now
        if not is_new and abs(now - (self.seen_ts or 0)) < STALE_AFTER_S:
            return self.State(self.condition)
        if is_new and now - self.started_ts < (STALE_AFTER_S if self.cause else _CONNECTS_WITHIN_S):
            return self.State.CONNECTING
        return self.State.OFFLINE if self.lease_until_ts > now else self.State.NO_WATCHER

    @property
    def is_unwatched(self) -> bool:
        return self.state not in (self.State.WATCHING, self.State.UPLOADS)

    @property
    def why_unwatched(self) -> str:
        return {
            self.State.CONNECTING: "The watcher is connecting to it.",
            self.State.PAUSED: "A manager has paused it.",
            self.State.OFFLINE: self.cause or "No picture is arriving.",
            self.State.FROZEN: "It keeps sending the same picture. Restart the camera.",
            self.State.DARK: "Nothing can be made out. It needs light, or a clear lens.",
            self.State.MOVED: (
                "It no longer shows the view that its zones were drawn on. Until they are "
                "confirmed, digging anywhere in its picture raises the alarm."
            ),
            self.State.SLOW: (
                "Too few of its pictures are analysed to follow movement. Its network may be "
                "poor, or this computer may have more cameras than it can watch."
            ),
            self.State.NO_WATCHER: "The watcher is not running. The portal's log says why.",
        }.get(self.state, "")
