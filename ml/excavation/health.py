"""Whether a camera's pictures can be trusted to show its zones."""

from functools import reduce
from typing import Literal

import cv2
import numpy as np

from ml.detection.boxes import Pixels

Condition = Literal["watching", "dark", "frozen", "moved", "slow"]

_AFTER_S = {"dark": 8, "frozen": 25, "moved": 8, "slow": 0}
LONGEST_BLINK_S = 2.2  # with longer between looks, movement cannot be followed
_BLINKS, _BLINKS_WITHIN_S = 3, 40  # so many longer ones are no passing hitch
_DARK_LEVEL, _LEAST_CONTRAST = 22, 10  # grey levels
_FROZEN_LEVELS = 0.1  # a live sensor's noise changes the picture by more, on average
_GRID, _TILE_PX, _SEARCH_PX = (6, 4), 40, 5  # so a shift of over 2% of the width is a move
_COMPARE_EVERY_S = 2


def is_dark(pixels: Pixels) -> bool:
    """Or covered, or fogged. A clock printed in a corner makes no difference."""
    levels = np.sort(reduce(np.maximum, cv2.split(pixels[::4, ::4])), None, kind="stable")
    low, high = levels[levels.size // 20], levels[-1 - levels.size // 20]
    return bool(high < _DARK_LEVEL or high - low < _LEAST_CONTRAST)


class Health:
    """`anchor` is a picture of the view that the zones were drawn on. It follows slow change."""

    def __init__(self, anchor: Pixels | None) -> None:
        self.since_s: dict[Condition, float] = {}
        self.blinks_s: list[float] = []
        self.unchanged: Pixels | None = None
        self.compared_s, self.seen_s = -np.inf, np.inf
        self.aim(anchor)

    def aim(self, anchor: Pixels | None) -> None:
        self.anchor, self.is_elsewhere = anchor, False
        self.edges = None if anchor is None else _edges(anchor)

    def see(self, time_s: float, pixels: Pixels) -> Condition:
        is_same = (
            self.unchanged is not None
            and self.unchanged.shape == pixels.shape
            and cv2.norm(pixels, self.unchanged, cv2.NORM_L1) < _FROZEN_LEVELS * pixels.size
        )
        if not is_same:
            self.unchanged = pixels
        dark = is_dark(pixels)
        if not dark and time_s - self.compared_s >= _COMPARE_EVERY_S:
            self.compared_s = time_s
            self._compare(pixels)
        self.blinks_s = [each for each in self.blinks_s if time_s - each < _BLINKS_WITHIN_S]
        self.blinks_s += [time_s] * (time_s - self.seen_s > LONGEST_BLINK_S)
        signs: dict[Condition, bool] = {
            "dark": dark,
            "moved": self.is_elsewhere,
            "frozen": is_same,
            "slow": len(self.blinks_s) >= _BLINKS,
        }
        self.seen_s = time_s
        self.since_s = {
            sign: self.since_s.get(sign, time_s) for sign, is_so in signs.items() if is_so
        }
        lasting = (sign for sign, since in self.since_s.items() if time_s - since >= _AFTER_S[sign])
        return next(lasting, "watching")

    def _compare(self, pixels: Pixels) -> None:
        """The view holds while a fair share of its tiles are where they were. Machines, people and
        shadows may change the rest."""
        if self.edges is None:
            return self.aim(pixels)
        now, matches = _edges(pixels), []
        for row, column in np.ndindex(_GRID[::-1]):
            y, x, around = row * _TILE_PX, column * _TILE_PX, _TILE_PX + 2 * _SEARCH_PX
            tile = self.edges[y + _SEARCH_PX :, x + _SEARCH_PX :][:_TILE_PX, :_TILE_PX]
            if cv2.meanStdDev(tile)[1].item() > 1:
                fits = cv2.matchTemplate(now[y:, x:][:around, :around], tile, cv2.TM_CCOEFF_NORMED)
                _, best, _, at = cv2.minMaxLoc(fits)
                matches.append((best, max(abs(at[0] - _SEARCH_PX), abs(at[1] - _SEARCH_PX))))
        held = [off_px for best, off_px in matches if best > 0.5 and off_px < _SEARCH_PX]
        self.is_elsewhere = len(matches) >= 4 and len(held) < 0.25 * len(matches)
        is_fading = len(matches) < 4 or len(held) < 0.7 * len(matches)
        if is_fading and not self.is_elsewhere and np.median(held or [0]) <= 1:
            self.aim(pixels)
        return None


def is_same_view(one: Pixels, other: Pixels) -> bool:
    health = Health(one)
    health.see(0, other)
    return not health.is_elsewhere


def _edges(pixels: Pixels) -> Pixels:
    """Fine detail alone, which outlasts a change of light."""
    size = [count * _TILE_PX + 2 * _SEARCH_PX for count in _GRID]
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    levels = grey.astype(np.float32)
    return cv2.GaussianBlur(levels, (0, 0), 0.8) - cv2.GaussianBlur(levels, (0, 0), 4)
