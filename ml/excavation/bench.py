"""`siteportal bench excavation`: one video and network, the stock way and ours, on one thread."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import torch

from ml.cards import Model
from ml.detection import network
from ml.detection.yolo import LetterBox, non_max_suppression
from ml.excavation import analyse, guard, scene
from ml.simulate import examples

_RATE_HZ = 10
_SIZE = (1280, 720)


def run(model: Model, minutes: int) -> dict[str, Any]:
    """Something moves in every frame, so no look is skipped."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    trained = network.load(model)
    guard.eyes(model)
    film = examples.trench(_SIZE)
    rounds = max(round(minutes * 60 / film.routine.duration_s), 1)
    with tempfile.TemporaryDirectory() as folder:
        path = examples.write(Path(folder) / "trench.mp4", film, _RATE_HZ)
        stock_s = _timed(lambda: _stock(path, trained), rounds)
        ours_s = _timed(lambda: analyse.analyse_file(path, model, None, lambda _: None), rounds)
    video_s = rounds * film.routine.duration_s
    return {
        "video_s": round(video_s),
        "stock_cpu_s": round(stock_s, 2),
        "ours_cpu_s": round(ours_s, 2),
        "ratio": round(stock_s / ours_s, 2),
        "cameras_a_core": round(video_s / ours_s, 1),
    }


def _timed(work: Callable[[], object], rounds: int) -> float:
    began = time.process_time()
    for _ in range(rounds):
        work()
    return time.process_time() - began


@torch.inference_mode()
def _stock(path: Path, trained: network.Network) -> None:
    """OpenCV and Ultralytics' own steps, at the same looks a second. It finds boxes and no more."""
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    letterbox, number = LetterBox((scene.LONGEST_PX,) * 2, auto=True), 0
    while capture.grab():
        if number % round(_RATE_HZ * scene.EVERY_S) == 0:
            pixels = letterbox(image=capture.retrieve()[1])[..., ::-1].copy()  # type: ignore[index]
            non_max_suppression(trained(torch.from_numpy(pixels).permute(2, 0, 1)[None].float()))
        number += 1
