"""Things cut out of close-up photos, to be pasted small into wider scenes."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ml.detection import boxes
from ml.detection.boxes import Boxes, Pixels
from ml.detection.datasets import Picture
from ml.detection.samples import resized

_CUT_AT_PX = 112  # GrabCut is slow on more
_KEPT_PX = 256


@dataclass(frozen=True)
class Cutout:
    pixels: Pixels
    alpha: Pixels  # (height, width)
    boxes: Boxes


def cut(picture: Picture, things: Boxes, core: Boxes) -> Cutout | None:
    """Cut around `things`, whose pixels all lie in the boxes of `core`. None if that failed."""
    whole = boxes.around(things.xyxy)
    height, width = picture.pixels.shape[:2]
    x1, y1, x2, y2 = boxes.grown(whole, 0.12).clip(0, (width, height) * 2).round().astype(int)
    scale = min(_KEPT_PX / max(x2 - x1, y2 - y1), 1)
    pixels = resized(picture.pixels[y1:y2, x1:x2], scale)
    shrink = min(_CUT_AT_PX / max(pixels.shape), 1)
    small = resized(pixels, shrink)
    guess = np.full(small.shape[:2], cv2.GC_BGD, np.uint8)
    for box in core.moved(shift=(-x1, -y1)).moved(scale * shrink).xyxy.clip(0):
        left, top, right, bottom = box.round().astype(int)
        guess[top:bottom, left:right] = cv2.GC_PR_FGD
    if not 0.05 < (guess == cv2.GC_BGD).mean() < 0.95:
        return None
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(small, guess, (0, 0, 0, 0), *models, 2, cv2.GC_INIT_WITH_MASK)
    alpha = cv2.resize((guess & 1) * np.uint8(255), pixels.shape[1::-1])
    placed = things.moved(shift=(-x1, -y1)).moved(scale)
    return Cutout(pixels, alpha, placed) if _holds_all(alpha, placed) else None


def _holds_all(alpha: Pixels, things: Boxes) -> bool:
    """Whether what was kept still fills each box, from side to side and top to bottom."""
    for left, top, right, bottom in things.xyxy.clip(0).round().astype(int):
        kept = alpha[top:bottom, left:right] > 127
        if not kept.size or kept.mean() < 0.2 or min(kept.any(0).mean(), kept.any(1).mean()) < 0.8:
            return False
    return True


def paste(rng: Generator, cutout: Cutout, longest_px: float, onto: Picture) -> Picture:
    """In place, at a spot where it hides little else. Unchanged if that spot is taken."""
    scale = longest_px / max(cutout.alpha.shape)
    pixels, alpha = resized(cutout.pixels, scale), resized(cutout.alpha, scale)
    things = cutout.boxes.moved(scale)
    if rng.random() < 0.5:
        pixels, alpha, things = pixels[:, ::-1], alpha[:, ::-1], things.mirrored(alpha.shape[1])
    room = np.subtract(onto.pixels.shape[1::-1], alpha.shape[::-1])
    if (room < 0).any():
        return onto
    x, y = (rng.uniform((0, 0.2), 1) * room).astype(int)
    things = things.moved(shift=(x, y))
    if (boxes.inside(onto.boxes.xyxy, things.xyxy) > 0.35).any():
        return onto
    behind = onto.pixels[y : y + alpha.shape[0], x : x + alpha.shape[1]]
    cover = alpha[..., None] * np.float32(rng.uniform(0.85, 1) / 255)
    behind[:] = pixels * cover + behind * (1 - cover)
    return Picture(onto.pixels, boxes.joined([onto.boxes, things]), onto.checked)
