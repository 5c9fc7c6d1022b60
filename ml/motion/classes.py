"""Labels with a meaning of their own. The web process imports this."""

from collections.abc import Sequence

OTHER, NOT_WORN, FALL = "other", "not_worn", "fall"


def walking(labels: Sequence[str]) -> list[int]:
    return [at for at, label in enumerate(labels) if label.startswith("walk")]
