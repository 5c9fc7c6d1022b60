"""Marks on a picture, for a person to see what the guard saw."""

import cv2
import numpy as np

from ml.detection.boxes import Boxes, Pixels
from ml.excavation.zones import Outline

_ZONE, _BOX, _CONTACT = (255, 200, 0), (90, 220, 255), (255, 40, 40)


def marked(
    picture: Pixels,
    outline: Outline,
    boxes: Boxes | None = None,
    contact: tuple[float, float] | None = None,
) -> Pixels:
    """All places are in fractions of the picture."""
    picture, size = picture.copy(), np.array(picture.shape[1::-1]) - 1
    corners = [(np.array(outline) * size).round().astype(np.int32)]
    for colour, thickness in (((0, 0, 0), 4), (_ZONE, 2)):
        cv2.polylines(picture, corners, True, colour, thickness, cv2.LINE_AA)
    for each in (boxes or Boxes()).moved(size).listed():
        x1, y1, x2, y2 = map(round, each["box"])
        text = each["label"].replace("_", " ")
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.4, 1)
        top = max(y1, height + 4)
        cv2.rectangle(picture, (x1, y1), (x2, y2), _BOX, 1)
        cv2.rectangle(picture, (x1, top - height - 4), (x1 + width + 4, top), _BOX, cv2.FILLED)
        cv2.putText(
            picture,
            text,
            (x1 + 2, top - 3),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.4,
            (0, 0, 0),
            1,
            cv2.LINE_AA,
        )
    if contact:
        centre = (contact * size).round().astype(int).tolist()
        for colour, radius in (((255, 255, 255), 9), (_CONTACT, 6)):
            cv2.circle(picture, centre, radius, colour, cv2.FILLED, cv2.LINE_AA)
    return picture
