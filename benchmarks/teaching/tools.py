"""A tool that the model has never seen, from 30 real photos."""

import random
import shutil

from benchmarks.teaching.common import CHOSEN, DATA, base, change, fresh, photo_set, trained
from ml import cards, splits
from ml.detection.scoring import average_precision
from ml.tools import examples, finding
from ml.tools.classes import LABELS

NEW, FOR_TUNING = ("grinder",), ("knife",)
every = examples.photos_in([DATA / "tools"])
held = {photo.group for photo in splits.split(every, 0, 5)[1]}
new = [photo for photo in every if photo.labels & {*NEW, *FOR_TUNING}]
left_out = {
    photo.path for photo in every if photo.group in held or photo.labels & {*NEW, *FOR_TUNING}
}
old = fresh("tools-old")
shutil.copytree(DATA / "tools/backgrounds", old / "backgrounds")
shutil.copytree(DATA / "tools/photos", old, dirs_exist_ok=True)
for path in left_out:
    for its in old.glob(f"*/{path.stem}.*"):
        its.unlink()
index = (old / "index.csv").read_text().splitlines()
gone = tuple(f"{path.name}," for path in left_out)
(old / "index.csv").write_text("\n".join(line for line in index if not line.startswith(gone)))
before = base("tools", old, "--steps", "600")


def aps(model, photos):
    finder, pictures = finding.of(model), [photo.picture for photo in photos]
    found = [finding.as_boxes(finder.in_photo(each.pixels, 0.03)) for each in pictures]
    common = [x for x in model.card.labels if sum(x in photo.labels for photo in photos) >= 10]
    return {label: average_precision(pictures, found, [label]) for label in common}


for tool in CHOSEN or NEW:
    its = [photo for photo in new if tool in photo.labels]
    groups = sorted({photo.group for photo in its} - {*before.card.groups} - held)
    random.Random(0).shuffle(groups)
    taught = [photo for group in groups for photo in its if photo.group == group][:30]
    listed = [(p.path, p.group, p.boxes, LABELS) for p in taught]
    folder = photo_set("tools-new", listed, LABELS)
    after, took_s = trained("tools", tool, folder, "--from", before.folder)
    tested = cards.unseen(
        after, [p for p in every if tool in p.labels or not p.labels & {*NEW, *FOR_TUNING}]
    )
    tested = [p for n, p in enumerate(tested) if tool in p.labels or (p.group in held and n % 2)]
    now = aps(after, tested)
    print(
        f"{tool}: AP50 {now[tool]:.2f} on {sum(tool in p.labels for p in tested)} photos of "
        f"{len(tested)}, {took_s} s; {change(aps(before, tested), now)}",
        flush=True,
    )
