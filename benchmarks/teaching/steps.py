"""A procedure from six real runs, and then a second one beside it."""

from benchmarks.teaching.common import DATA, change, dataset, rows, trained
from ml.steps import evaluate

every = rows(DATA / "steps/uw_iom/labels.csv")
people = sorted({row["group"] for row in every})
six = [row for row in every if row["group"] in people[:6] and "run1" in row["file"].name]
tested = dataset("steps-test", [row for row in every if row["group"] in people[6:]])


def scored(model):
    figures = evaluate.on_folders(model, [tested], lambda *_: None)
    recalls = {label: its["recall"] for label, its in figures["classes"].items() if its["frames"]}
    return figures["runs"], recalls


first, took_s = trained("steps", "steps", dataset("steps-six", six))
runs, before = scored(first)
print(f"From 6 runs, in {took_s} s: {runs}", flush=True)
other = rows(DATA / "steps/utkinect/labels.csv")
files = sorted({row["file"] for row in other})[:6]
more = dataset("steps-more", [row for row in other if row["file"] in files])
both = dataset("steps-six", six), more
second, took_s = trained("steps", "steps-both", *both, "--from", first.folder)
runs, after = scored(second)
print(f"With a second procedure, in {took_s} s: {change(before, after)}; {runs}")
rest = dataset("steps-rest", [row for row in other if row["file"] not in files])
right = evaluate.on_folders(second, [rest], lambda *_: None)["frames_right"]
print(f"Of the second procedure's frames, on other people, {right:.0%} are right")
