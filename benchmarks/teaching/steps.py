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
second, took_s = trained("steps", "steps-both", dataset("steps-six", six), more)
print(f"With a second procedure, in {took_s} s: {change(before, scored(second)[1])}")
