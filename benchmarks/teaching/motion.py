"""A new activity from three real line workers, with nothing else in the data set."""

from benchmarks.teaching.common import CHOSEN, DATA, base, change, dataset, rows, trained
from ml.motion import evaluate

NEW, FOR_TUNING = ("overhead", "push_cart", "electrical_panel"), ("hoist",)
every = rows(DATA / "motion/lineworkers/labels.csv")
people = sorted({row["group"] for row in every})
usual = [row for row in every if row["label"] not in NEW + FOR_TUNING]
old = dataset("motion-old", [row for row in usual if row["group"] in people[:16]])
before = base("motion", old, "--position", "wrist")


def f1s(model, folder):
    classes = evaluate.on_folders(model, [folder], lambda *_: None, ["wrist"])["classes"]
    return {
        label: 2 * its["recall"] * its["precision"] / (its["recall"] + its["precision"] or 1)
        for label, its in classes.items()
        if label in model.card.labels
    }


for activity in CHOSEN or NEW:
    its = [row for row in every if row["label"] == activity]
    taught = dataset("motion-new", [row for row in its if row["group"] in people[16:19]])
    tested = dataset("motion-test", [row for row in usual + its if row["group"] in people[19:]])
    after, took_s = trained(
        "motion", activity, taught, "--from", before.folder, "--position", "wrist"
    )
    now = f1s(after, tested)
    print(
        f"{activity}: F1 {now[activity]:.2f} on {len(people[19:])} people, {took_s} s; "
        f"{change(f1s(before, tested), now)}",
        flush=True,
    )
