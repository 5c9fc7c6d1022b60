"""Pictures kept from a camera's recording: one from each span, and one a minute in a long one."""

from apps.files import room
from apps.files.places import Place
from apps.recordings.models import Recording


def store(recording: Recording, taken_ts: float, jpeg: bytes) -> None:
    """Named by the time into the recording, so that they move with its start."""
    if not room.is_scarce():
        (recording.folder / f"{taken_ts - recording.extent[0]:.1f}.jpg").write(jpeg)


def within(recording: Recording, start_ts: float, end_ts: float) -> Place | None:
    first, last = (ts - (recording.start_ts or 0) for ts in (start_ts - 0.1, end_ts + 0.1))
    names = (place.within(recording.folder) for place in recording.folder.files())
    kept = {float(name[:-4]): name for name in names if name.endswith(".jpg") and "/" not in name}
    at_s = min((each for each in kept if first <= each <= last), default=None)
    return None if at_s is None else recording.folder / kept[at_s]
