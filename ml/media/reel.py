"""Stretches of a video file, for clips. What lies between them is mostly not decoded."""

from collections import deque
from contextlib import suppress
from pathlib import Path

from ml.detection.boxes import Pixels
from ml.errors import BadInputError
from ml.media import video


class Reel:
    def __init__(self, path: Path, every_s: float, longest_px: int) -> None:
        self.reading, self.longest_px = video.Reading(path, every_s), longest_px
        self.frames, self.held = self.reading.frames(), deque[tuple[float, Pixels]]()

    def between(self, start_s: float, end_s: float) -> list[tuple[float, Pixels]]:
        """Up to a frame past the end, or as far as the file goes. A stretch must start no
        earlier than the one before."""
        while self.held and self.held[0][0] < start_s:
            self.held.popleft()
        self.reading.due_s = max(self.reading.due_s, start_s)
        with suppress(BadInputError, StopIteration):
            while not self.held or self.held[-1][0] < end_s:
                time_s, frame = next(self.frames)
                self.held.append((time_s, video.upright(frame, self.longest_px, enlarge=False)))
        return list(self.held)
