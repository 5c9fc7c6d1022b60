"""What the courier's process does beside its own work."""

from apps.jobs.repeating import repeat
from apps.uptime import awake, heartbeat


def start() -> None:
    repeat(awake.Lock().review, 3)
    repeat(heartbeat.beat, heartbeat.EVERY_S)
