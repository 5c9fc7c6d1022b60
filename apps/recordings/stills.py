"""Pictures kept from a camera's recording: one from each span, and one a minute in a long one."""

from pathlib import Path

from apps.recordings.models import Recording


def store(recording: Recording, taken_ts: float, jpeg: bytes) -> None:
    """Named by the time into the recording, so that they move with its start."""
    recording.folder.mkdir(parents=True, exist_ok=True)
    (recording.folder / f"{taken_ts - recording.extent[0]:.1f}.jpg").write_bytes(jpeg)


def within(recording: Recording, start_ts: float, end_ts: float) -> Path | None:
    first, last = (ts - (recording.start_ts or 0) for ts in (start_ts - 0.1, end_ts + 0.1))
    kept = (path for path in recording.folder.glob("*.jpg") if first <= float(path.stem) <= last)
    return min(kept, key=lambda path: float(path.stem), default=None)
