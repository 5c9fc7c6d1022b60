"""Starting a training, and choosing the model in use. Only a person's choice changes that."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django_scopes import scopes_disabled

from apps.accounts.models import User
from apps.files.discarding import discard
from apps.inspections.models import Footage, Held
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.live.events import publish
from apps.projects.models import Project
from apps.projects.services import audit
from apps.recordings import quotas, senses
from apps.recordings import services as recordings
from apps.recordings.models import SOUND, STEPS, Promotion, Recording, SiteModel, personal
from apps.teaching import examples, gathering, planning
from apps.teaching.models import Example, Training
from apps.teaching.subjects import SUBJECTS
from ml import cards


@transaction.atomic
def train(project: Project, actor: User, sense: str) -> Training:
    gathering.gather(project)
    if Training.objects.filter(sense=sense, job__state__in=Job.UNFINISHED).exists():
        raise ValidationError("It is already being trained.")
    coming = Example.objects.filter(sense=sense, state=Example.State.LABELLED, is_ready=False)
    if coming.filter(problem="").exists():
        raise ValidationError("Some examples are still being made ready. Try again in a moment.")
    if obstacle := planning.plan(sense).obstacle:
        raise ValidationError(obstacle)
    quotas.check_jobs(project.organisation)
    training = Training.objects.create(project=project, sense=sense, asked_by=str(actor))
    title, task = f"Train: {SUBJECTS[sense].title}", "apps.teaching.tasks.train"
    training.job = jobs.enqueue(project, title, task, Job.Queue.TRAINING, training_id=training.pk)
    training.save()
    _record(project, actor, "began a training", SUBJECTS[sense].title)
    return training


def keep(project: Project, model: cards.Model, by: str, origin: str) -> SiteModel:
    """A copy of it, which is not yet in use. Call it in a transaction."""
    card = model.card
    row = SiteModel(
        project=project, sense=card.sense, version=card.version, made_by=by, origin=origin
    )
    for name in cards.FILES:
        (row.folder / name).write((model.folder / name).read_bytes())
    row.save()
    publish(project, "teaching")
    return row


@transaction.atomic
def promote(model: SiteModel, actor: User) -> SiteModel:
    if model != senses.promoted(model.sense):
        Promotion.objects.create(project=model.project, model=model)
        _record(model.project, actor, "promoted a model", model.version)
    return model


@transaction.atomic
def roll_back(project: Project, actor: User, sense: str) -> None:
    """To the one before, and at last to the starter."""
    if not (last := Promotion.objects.filter(model__sense=sense).first()):
        raise ValidationError("There is no earlier model to go back to.")
    last.delete()
    _record(project, actor, "rolled a model back", last.model.version)


@transaction.atomic
@personal()
def analyse_again(project: Project, actor: User, sense: str) -> int:
    """People's decisions stand, and what a signed report rests on is left as it was."""
    rows = Recording.objects.filter(sense=sense).exclude(start_ts=None).exclude(is_emptied=True)
    rows = rows if sense == SOUND else rows.filter(is_live=False)
    if sense == STEPS:
        moving = Footage.objects.filter(kind__in=[Footage.Kind.VIDEO, Footage.Kind.TABLE])
        rows = rows.filter(pk__in=moving.exclude(pk__in=Held.objects.values("footage")))
    stale = Example.objects.filter(sense=sense, reason=Example.Reason.UNSURE, revision=0)
    for example in stale.filter(recording__in=rows):  # those were the old model's doubts
        examples.discard(example)
    for recording in (chosen := list(rows.select_related("project"))):
        recordings.restart_analysis(recording, actor)
    _record(
        project, actor, "had recordings analysed again", f"{SUBJECTS[sense].title}: {len(chosen)}"
    )
    return len(chosen)


@transaction.atomic
def share(model: SiteModel, actor: User, is_shared: bool) -> SiteModel:
    model.is_shared = is_shared
    model.save(update_fields=["is_shared"])
    _record(
        model.project, actor, "shared a model" if is_shared else "unshared a model", model.version
    )
    return model


@scopes_disabled()
def shared_with(project: Project) -> QuerySet[SiteModel]:
    """By the other projects of its organisation, and by nobody else."""
    rows = SiteModel.objects.filter(is_shared=True, project__organisation=project.organisation)
    return rows.exclude(project=project).select_related("project")


@transaction.atomic
def borrow(project: Project, actor: User, theirs: SiteModel) -> SiteModel:
    """A copy, so that nothing that they do later can change this site's model."""
    _record(project, actor, "copied a shared model", theirs.version)
    return keep(project, theirs.model, str(actor), f"Copied from {theirs.project}")


@transaction.atomic
def delete(model: SiteModel, actor: User) -> None:
    if model == senses.promoted(model.sense):
        raise ValidationError("It is in use. Roll it back, or promote another, first.")
    discard(model.folder)
    _record(model.project, actor, "deleted a model", model.version)
    model.delete()


def _record(project: Project, actor: User, action: str, detail: str) -> None:
    audit(project, actor, action, detail)
    publish(project, "teaching")
