"""Pictures of a worker that can leave the site: with heads blurred, or as a skeleton alone."""

import cv2
import numpy as np

from ml.detection import boxes
from ml.detection.boxes import Floats, Pixels
from ml.excavation import guard
from ml.excavation.classes import POSTURES
from ml.pose import skeletons
from ml.pose.skeletons import BODY, JOINTS, NECK, PARENTS, SEEN

_PERHAPS = 0.12  # a blurred bucket costs less than a face
_SURELY = 0.65
_SIDES_PX = (224, 416, 720)
_HEAD = [0, *range(BODY, len(JOINTS))]
_BLOCKS = 4  # across a blurred head


def blurred(pixels: Pixels, joints: Floats | None = None, tools: Floats | None = None) -> Pixels:
    """In this picture's pixels: the worker's `joints`, and the boxes of `tools`, where known."""
    detector = guard.starter_detector()
    people = boxes.joined(detector.look(pixels, side, _PERHAPS).of(POSTURES) for side in _SIDES_PX)
    if tools is not None:  # a drill can look like somebody who crouches
        is_tool = (boxes.inside(people.xyxy, boxes.grown(tools, 0.15)) > 0.7).any(1)
        people = people[~is_tool | (people.scores >= _SURELY)]
    heads = [_top(box) for box in people.xyxy]
    if joints is not None and (joints[_HEAD, 2] >= SEEN).any():
        heads.append(_round_the_face(joints))
    hidden = pixels.copy()
    for head in heads:
        x1, y1, x2, y2 = np.clip(head, 0, pixels.shape[1::-1] * 2).round().astype(int)
        if x2 > x1 and y2 > y1:
            coarse = cv2.resize(hidden[y1:y2, x1:x2], (_BLOCKS,) * 2, interpolation=cv2.INTER_AREA)
            hidden[y1:y2, x1:x2] = cv2.resize(coarse, (x2 - x1, y2 - y1))
    return hidden


def figure(joints: Floats | None, size_px: tuple[int, int] = (640, 400)) -> Pixels:
    """For a keypoint table, which has no picture."""
    picture = np.full((size_px[1], size_px[0], 3), 240, np.uint8)
    if joints is not None and (is_seen := joints[:, 2] >= SEEN).any():
        box = skeletons.box(joints)
        scale = 0.8 * size_px[1] / np.ptp(box.reshape(2, 2), axis=0).max(initial=1e-6)
        places = (joints[:, :2] - box.reshape(2, 2).mean(0)) * scale + np.array(size_px) / 2
        bones = np.stack([places, places[list(PARENTS)]], 1)[is_seen & is_seen[list(PARENTS)]]
        cv2.polylines(picture, list(bones.astype(np.int32)), False, (47, 91, 215), 4, cv2.LINE_AA)
    return picture


def _top(box: Floats) -> Floats:
    """The less of somebody that is in view, the more of their box the head may be."""
    x1, y1, x2, y2 = box
    width, height = x2 - x1, y2 - y1
    depth = np.clip(0.6 * width, 0.25 * height, 0.65 * height)
    return np.array([x1, y1 - 0.05 * height, x2, y1 + depth])


def _round_the_face(joints: Floats) -> Floats:
    seen = joints[_HEAD][joints[_HEAD, 2] >= SEEN, :2]
    centre = seen.mean(0)
    to_neck = np.linalg.norm(joints[NECK, :2] - centre) * (joints[NECK, 2] >= SEEN)
    whole = np.ptp(skeletons.box(joints).reshape(2, 2), axis=0).max()
    half = max(to_neck, np.ptp(seen, axis=0).max(), 0.12 * whole)
    return np.concatenate([centre - half, centre + half])
