"""OpenCV, then YOLO11n's `predict` at its defaults, on five frames a second."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

import cv2
import torch

from ml.detection.yolo import YOLO

_LOOKS_A_SECOND = 5


def load(_: Path) -> Callable[[Path], None]:
    network = YOLO("yolo11n.yaml")

    def look(path: Path) -> None:
        capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        every = round(capture.get(cv2.CAP_PROP_FPS) / _LOOKS_A_SECOND)
        for number in count():
            if not capture.grab():
                return
            if number % every == 0:
                network.predict(capture.retrieve()[1], verbose=False)
                torch.set_num_threads(1)  # which Ultralytics changes as it starts

    return look
