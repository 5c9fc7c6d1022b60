"""`siteportal evaluate excavation`: on photos and views that the model was not trained on."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from ml.cards import Model, to_test
from ml.detection import datasets
from ml.detection.boxes import Boxes
from ml.detection.datasets import Photo, Picture
from ml.detection.detector import Detector
from ml.detection.scoring import average_precision
from ml.excavation import trials
from ml.excavation.classes import FAMILIES, PARTS, POSTURES
from ml.excavation.pictures import Backdrops
from ml.excavation.spotting import LONGEST_PX
from ml.progress import Progress
from ml.simulate import machines


def photos_in(folders: Sequence[Path]) -> list[Photo]:
    return datasets.load(folders, empty_means=FAMILIES[0])


def on_folders(
    model: Model,
    folders: Sequence[Path],
    progress: Progress,
    rendered: bool = False,
) -> dict[str, Any]:
    """The rendered video is set against the photos that the model has not seen."""
    photos = photos_in(folders)
    figures = on_photos(model, photos, progress)
    if rendered:
        backdrops = Backdrops([photo.picture for photo in to_test(model, photos)])
        figures["rendered"] = trials.run(model, machines.found_in(folders), backdrops, progress)
    return figures


def on_photos(model: Model, photos: Sequence[Photo], progress: Progress) -> dict[str, Any]:
    """As `analyze` sees a photo, and in the one pass that a frame of video gets."""
    detector, tested = Detector.of(model), to_test(model, photos)
    pictures, studied, glanced = [photo.picture for photo in tested], [], []
    for done, picture in enumerate(pictures):
        progress("Scoring the detector", done / len(pictures))
        studied.append(detector.study(picture.pixels))
        glanced.append(detector.look(picture.pixels, min(LONGEST_PX, max(picture.pixels.shape))))
    return {
        "photos": len(tested),
        "left_out": len(photos) - len(tested),
        **_scores(pictures, studied, model.card.labels),
        "one_pass": _scores(pictures, glanced, model.card.labels),
    }


def _scores(
    pictures: Sequence[Picture], found: Sequence[Boxes], labels: list[str]
) -> dict[str, Any]:
    classes = {
        label: {
            "boxes": sum(len(picture.boxes.of([label])) for picture in pictures),
            "ap50": average_precision(pictures, found, [label]),
        }
        for label in labels
    }
    parts = [ap for label in PARTS if (ap := classes.get(label, {}).get("ap50")) is not None]
    return {
        "classes": classes,
        "parts_map50": round(mean(parts), 3) if parts else None,
        "any_worker_ap50": average_precision(pictures, found, POSTURES),
    }
