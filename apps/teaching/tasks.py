"""The jobs of teaching. Only workers import this module."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.utils import timezone

from apps.files import scratch
from apps.files.discarding import discard
from apps.files.errors import outage
from apps.jobs.leases import MAX_ATTEMPTS, Lease
from apps.live.events import publish
from apps.recordings.models import personal
from apps.teaching import (
    alike,
    apart,
    choosing,
    examples,
    exporting,
    importing,
    parcels,
    planning,
    preparing,
)
from apps.teaching.models import Example, Parcel, Training
from apps.teaching.subjects import SUBJECTS
from ml import cards
from ml.errors import BadInputError
from ml.media import archives

_PREPARED = (
    "size",
    "duration_s",
    "frames",
    "suggestions",
    "likeness",
    "given_sha256",
    "kept_sha256",
)
_AT_ONCE = 25  # and then uploads that are waiting for analysis get their turn
_SHARES = {"Teaching": (0.04, 0.85), "Training": (0.04, 0.85), "Comparing": (0.87, 1)}

logger = logging.getLogger(__name__)


@personal()
def prepare(lease: Lease) -> None:
    unready = Example.objects.filter(is_ready=False, problem="").select_related(
        "project", "recording"
    )
    for example in unready[:_AT_ONCE]:
        is_last_try = lease.job.attempts == MAX_ATTEMPTS - 1
        facts = {"problem": "It keeps stopping the worker."} if is_last_try else _prepared(example)
        lease.job.attempts = 0
        with lease.commit():
            same = Example.objects.filter(pk=example.pk)
            if (now := same.first()) and now.window_s == example.window_s:
                same.update(**facts)
            discard(example.given if now else example.folder)
            publish(example.project, "teaching")
    with lease.commit():
        if unready.exists():
            examples.prepare_soon(lease.job.project)


def _prepared(example: Example) -> dict[str, Any]:
    """One that fails must not hold up the rest."""
    try:
        preparing.prepare(example)
    except ObjectDoesNotExist, FileNotFoundError:
        return {"problem": "What it came from is gone."}
    except Exception as error:
        if outage(error):
            raise
        if isinstance(error, BadInputError):
            return {"problem": str(error)}
        logger.exception("Example %s could not be made ready", example.pk)
        return {"problem": "A fault in the portal: its log has the details."}
    return {name: getattr(example, name) for name in _PREPARED} | {"is_ready": True}


def find_alike(lease: Lease, example_id: int) -> None:
    if example := Example.objects.filter(pk=example_id).first():
        found = alike.found(example, lease.report)
        with lease.commit():
            alike.ask_about(found)
            examples.prepare_soon(example.project)


def open_parcel(lease: Lease, parcel_id: int) -> None:
    with _unpacked(parcel_id) as (parcel, folder):
        root = _data_set(parcel, folder)
        if not parcel.sense:
            _import_model(lease, parcel, folder)
        elif root:
            preview = importing.preview(parcel, importing.read(parcel, root))
            with lease.commit():
                Parcel.objects.filter(pk=parcel.pk).update(
                    state=Parcel.State.PREVIEWED, preview=preview
                )
                publish(parcel.project, "teaching")
        elif parcel.sense == "motion":  # several tables that are one recording
            with lease.commit():
                parcels.unpack_one(parcel)
        else:
            wanted = (
                "images/, labels/ and classes.txt"
                if SUBJECTS[parcel.sense].is_boxed
                else "labels.csv"
            )
            raise BadInputError(f"A data set needs {wanted}. Loose files can be added as they are.")


def import_parcel(lease: Lease, parcel_id: int) -> None:
    """All of it, or none."""
    with _unpacked(parcel_id) as (parcel, folder):
        incoming = importing.read(parcel, _data_set(parcel, folder) or folder)
        try:
            for done, (example, path) in enumerate(incoming):
                preparing.take_in(example, path)
                if done % 50 == 0:
                    lease.report(done / len(incoming))
            with lease.commit():
                Example.objects.bulk_create(example for example, _ in incoming)
                parcels.finish(parcel)
                examples.prepare_soon(parcel.project)
        except BaseException:
            stored = set(Example.objects.values_list("key", flat=True))
            discard(*(example.folder for example, _ in incoming if example.key not in stored))
            raise


def train(lease: Lease, training_id: int) -> None:
    training = Training.objects.get(pk=training_id)
    plan = planning.plan(training.sense, is_to_train=True)
    if training.model_id:
        return
    if plan.obstacle:
        raise BadInputError(plan.obstacle)
    (learnt, held), parent = plan.split(), plan.parent
    training.started_at, training.parent = timezone.now(), parent.card.version if parent else ""
    training.learnt, training.held = len(learnt), len(held)
    with lease.commit(0):
        training.save()
    with scratch.folder() as work, preparing.plainly(work / "train"):
        for part, some in (("train", learnt), ("test", held)):
            exporting.write(
                work / part, exporting.members(plan.subject, some, plan.left_out) if some else ()
            )
        name = f"{training.project.slug[:60]}-{training.sense}-{training.pk}"
        arguments = training.sense, work, name, parent.folder if parent else ""
        training.comparison = apart.run(lease, "train", *arguments, share_of=_share)
        with lease.commit():
            model = cards.load(work / "model", training.sense)
            training.model = choosing.keep(
                training.project, model, training.asked_by, "Trained here"
            )
            training.save()


def _share(stage: str, share: float) -> float:
    low, high = _SHARES.get(stage, (0.02, 0.02))
    return math.floor(1000 * (low + share * (high - low))) / 1000


def _import_model(lease: Lease, parcel: Parcel, folder: Path) -> None:
    if not (root := importing.root_of(folder, cards.CARD)):
        raise BadInputError(f"A model needs {' and '.join(cards.FILES)}.")
    with preparing.plainly(root, "This"):
        sense = apart.run(lease, "vet", root, limit_s=900)
    with lease.commit():
        choosing.keep(parcel.project, cards.load(root, sense), str(parcel.owner or ""), "Imported")
        parcels.finish(parcel)


def _data_set(parcel: Parcel, folder: Path) -> Path | None:
    is_boxed = parcel.sense and SUBJECTS[parcel.sense].is_boxed
    return importing.root_of(folder, "images" if is_boxed else "labels.csv")


@contextmanager
def _unpacked(parcel_id: int) -> Iterator[tuple[Parcel, Path]]:
    parcel = Parcel.objects.exclude(state=Parcel.State.DONE).filter(pk=parcel_id).first()
    if not parcel:
        raise BadInputError("This upload has been dealt with.")
    if not parcels.is_archive(parcel):
        raise BadInputError(f"Send the model as a ZIP, or choose both {' and '.join(cards.FILES)}.")
    with (
        parcel.original.local() as path,
        scratch.folder() as work,
        archives.unpacked(path, work) as folder,
        preparing.plainly(folder),
    ):
        yield parcel, folder
