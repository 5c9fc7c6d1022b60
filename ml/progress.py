"""What slow work calls, to say how far it has got."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # the stage's name, and the share of it that is done
