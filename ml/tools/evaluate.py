"""`siteportal evaluate tools`: finding, outlining and placing, on groups that it has not seen."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from ml.cards import Model, to_test
from ml.detection.scoring import average_precision
from ml.media import scans
from ml.progress import Progress
from ml.simulate import rooms, tools
from ml.tools import analyse, crops, examples, finding, locating
from ml.tools.classes import ALIKE, PERSON, kind
from ml.tools.examples import Outlined

HEADLINE = (("drill",), ("grinder",), ("hammer",), ("knife",), ALIKE)
ROOMS = 10
_FIRST_SEED = 1000
_SAME_M = 0.15


def on_folders(
    model: Model, folders: Sequence[Path], progress: Progress, rendered: bool = False
) -> dict[str, Any]:
    photos = examples.photos_in(folders)
    tested = [examples.outlined(each) for each in to_test(model, photos)]
    figures = {"photos": len(tested), "left_out": len(photos) - len(tested)}
    figures |= on_photos(model, tested, progress)
    return figures | ({"rooms": in_rooms(model, progress)} if rendered else {})


def on_photos(model: Model, tested: Sequence[Outlined], progress: Progress) -> dict[str, Any]:
    finder, found, shares = finding.of(model), [], defaultdict(list)
    for done, picture in enumerate(tested):
        progress("Scoring", done / len(tested))
        found.append(finding.as_boxes(finder.in_photo(picture.pixels, 0.03)))
        for index, (box, label) in enumerate(
            zip(picture.boxes.xyxy, picture.boxes.labels, strict=True)
        ):
            if (truth := picture.mask(index)).any():
                tool = finder.named(picture.pixels, box, label)
                for method, region in locating.REGIONS.items():
                    chosen = crops.restored(region(tool), box, truth.shape[::-1]) > 0.5
                    both = (chosen & truth).sum()
                    shares[method].append((both / max(int(chosen.sum()), 1), both / truth.sum()))
    labels = sorted({*model.card.labels, *model.card.needs_teaching})
    classes = {
        "+".join(its): {
            "boxes": sum(len(picture.boxes.of(its)) for picture in tested),
            "ap50": average_precision(tested, found, its)
            if {*its} & {*model.card.labels}
            else None,
        }
        for its in [*((label,) for label in labels), ALIKE]
    }
    headline = [ap for its in HEADLINE if (ap := classes["+".join(its)]["ap50"]) is not None]
    return {
        "classes": classes,
        "map50": round(mean(headline), 3) if headline else None,
        "outlines": len(shares[locating.DEFAULT]),
        "pixels": {
            method: dict(zip(("on_tool", "cover"), np.mean(its, 0).round(3).tolist(), strict=True))
            for method, its in shares.items()
            if its
        },
    }


def in_rooms(model: Model, progress: Progress, count: int = ROOMS) -> dict[str, Any]:
    """Each simulated room has one of every rendered tool, and a second of one of them."""
    errors_m: dict[str, list[float]] = {method: [] for method in locating.REGIONS}
    tally = {"tools": 0, "one_pin": 0, "missed": 0, "misnamed": 0, "extra_pins": 0}
    known = [label for label in tools.LABELS if label in model.card.labels]
    for number in range(count if known else 0):
        progress("Simulated rooms", number / count)
        labels = [*known, known[number % len(known)]]
        with tempfile.TemporaryDirectory() as name:
            lying = rooms.write_scan(Path(name), _FIRST_SEED + number, labels)
            scan = scans.of_folder(Path(name))
            for method, its in errors_m.items():
                found = analyse.survey(scan, model, lambda _: None, method=method).pins
                found = [pin for pin in found if pin.position is not None and pin.label != PERSON]
                places = np.array([pin.position for pin in found]).reshape(-1, 3)
                far = [np.linalg.norm(places - each.position_m, axis=1) for each in lying]
                hits = [
                    (tool, to) for tool, to in zip(lying, far, strict=True) if (to < _SAME_M).any()
                ]
                its += [to.min() for _, to in hits]
                if method == locating.DEFAULT:
                    tally["tools"] += len(lying)
                    tally["one_pin"] += sum(int((to < _SAME_M).sum() == 1) for _, to in hits)
                    tally["missed"] += len(lying) - len(hits)
                    tally["misnamed"] += sum(
                        kind(found[to.argmin()].label) != t.label for t, to in hits
                    )
                    tally["extra_pins"] += len(found) - len(hits)
    medians = {m: round(1000 * float(np.median(its)), 1) for m, its in errors_m.items() if its}
    return tally | {"median_error_mm": medians}
