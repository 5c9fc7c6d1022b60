"""What the trials of teaching share. `make teaching` runs them."""

import csv
import shutil
import subprocess
import sys
import time
from pathlib import Path

from ml import cards

DATA, WORK = (Path(each).resolve() for each in sys.argv[1:3])
CHOSEN = sys.argv[3:]


def rows(table):
    """With each file's whole path, so that a data set can be written anywhere."""
    with table.open() as file:
        return [row | {"file": table.parent / row["file"]} for row in csv.DictReader(file)]


def fresh(name):
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir(parents=True)
    return WORK / name


def dataset(name, listed):
    with (fresh(name) / "labels.csv").open("w") as file:
        writer = csv.DictWriter(file, listed[0])
        writer.writeheader()
        writer.writerows(listed)
    return WORK / name


def photo_set(name, photos, labels):
    """From (path, group, boxes in fractions, checked)."""
    folder, index = fresh(name), ["image,group,checked"]
    (folder / "images").mkdir()
    (folder / "labels").mkdir()
    (folder / "classes.txt").write_text("\n".join(labels))
    for number, (path, group, boxes, checked) in enumerate(photos):
        shutil.copy(path, folder / "images" / f"{number}{path.suffix}")
        index.append(f"{number}{path.suffix},{group},{' '.join(checked)}")
        (folder / "labels" / f"{number}.txt").write_text(
            "".join(
                f"{labels.index(label)} {(x1 + x2) / 2} {(y1 + y2) / 2} {x2 - x1} {y2 - y1}\n"
                for label, (x1, y1, x2, y2) in zip(boxes.labels, boxes.xyxy, strict=True)
            )
        )
    (folder / "index.csv").write_text("\n".join(index))
    return folder


def trained(sense, name, *arguments):
    """By the command, as a user would. With the seconds that it took."""
    began, command = time.monotonic(), Path(sys.executable).with_name("siteportal")
    subprocess.run([command, "train", sense, *arguments, "--out", WORK / name], check=True)
    return cards.load(WORK / name, sense), round(time.monotonic() - began)


def base(sense, *arguments):
    """A stand-in for the starter, which has seen the test data. It is kept between runs."""
    if not (WORK / f"{sense}-base").exists():
        trained(sense, f"{sense}-base", *arguments, "--from", "pretrained")
    return cards.load(WORK / f"{sense}-base", sense)


def change(before, after):
    """In points, over the classes that it knew."""
    losses = {label: 100 * (after[label] - old) for label, old in before.items()}
    worst = min(losses, key=losses.get)
    mean = sum(losses.values()) / len(losses)
    return f"known classes {mean:+.1f}, worst {worst} {losses[worst]:+.1f}"
