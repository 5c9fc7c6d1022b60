"""A new sound from 20 real clips, alone, and then with 10 clips of background."""

import os
import random
import zlib
from itertools import product

from benchmarks.teaching.common import CHOSEN, DATA, base, change, dataset, rows, trained
from ml.media import audio
from ml.metrics import Tally
from ml.sound import analyse

NEW = ("chainsaw", "siren", "dog_bark")
FOR_TUNING = ("car_horn", "clock_tick", "helicopter")
every = rows(DATA / "sound/clips/labels.csv")
usual = [row for row in every if row["detail"] not in NEW + FOR_TUNING]
tested = [row for row in usual if zlib.crc32(row["session"].encode()) % 3 == 0]
os.environ["SITEPORTAL_SOUND_TRUNK"] = str(DATA / "sound/pretrained")
before = base(
    "sound", dataset("sound-old", [r for r in usual if r not in tested]), "--steps", "400"
)


def f1s(model, clips):
    listener, tally = analyse.listener(model), Tally()
    for path in {row["file"] for row in clips}:
        found = {span.label for span in listener.spans(audio.read(path))}
        tally.add_tags(frozenset(r["label"] for r in clips if r["file"] == path), found)
    return {label: tally.f1(label) for label in model.card.labels if tally.true[label] >= 5}


quiet = [row for row in every if row["detail"] in FOR_TUNING[:2]][::7]
for sound, others in product(CHOSEN or NEW, ([], quiet)):
    its = [row | {"label": sound} for row in every if row["detail"] == sound]
    sessions = sorted({row["session"] for row in its})
    random.Random(0).shuffle(sessions)
    its.sort(key=lambda row: sessions.index(row["session"]))
    taught = its[:20]
    unseen = [row for row in its if row["session"] not in {each["session"] for each in taught}]
    after, took_s = trained(
        "sound", sound, dataset("sound-new", taught + others), "--from", before.folder
    )
    now = f1s(after, tested + unseen)
    print(
        f"{sound}, {len(others)} background: F1 {now[sound]:.2f} "
        f"on {len(unseen)} clips among {len(tested)} others, "
        f"{took_s} s; {change(f1s(before, tested + unseen), now)}",
        flush=True,
    )
