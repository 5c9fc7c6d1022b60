"""For each sense: the tasks that analyse it, and the model in use.

Tasks are named, not imported, because they belong to the apps above this one.
"""

from dataclasses import asdict

from django.utils.module_loading import import_string

from apps.recordings.models import (
    MOTION,
    STEPS,
    TOOLS,
    ModelVersion,
    Promotion,
    Recording,
    SiteModel,
)
from ml import cards
from ml.excavation.classes import ACTIVITIES

FILE_TASKS = {
    "sound": "apps.activity.tasks.analyse_recording",
    "excavation": "apps.zones.tasks.analyse_recording",
    MOTION: "apps.crews.tasks.analyse_recording",
    STEPS: "apps.inspections.tasks.analyse_recording",
    TOOLS: "apps.toolmaps.tasks.analyse_recording",
}
CHUNK_TASKS = {"sound": "apps.activity.tasks.analyse_chunk"}
_RULES = {
    "sound": "apps.activity.sound_rules.review",
    MOTION: "apps.crews.services.note_arrival",
    STEPS: "apps.inspections.checks.recheck_users",
    TOOLS: "apps.toolmaps.hazards.review_recording",
}


def promoted(sense: str) -> SiteModel | None:
    """In the project whose scope is open. It is asked each time: a promotion needs no restart."""
    last = Promotion.objects.filter(model__sense=sense).prefetch_related("model__project").first()
    return last.model if last else None


def in_use(sense: str) -> cards.Model | None:
    if own := promoted(sense):
        return own.model
    return cards.starter(sense) if cards.has_starter(sense) else None


def model_in_use(sense: str) -> cards.Model:
    """Of a sense that has a starter."""
    model = in_use(sense)
    assert model
    return model


def labels(sense: str) -> list[str]:
    """What a person can call a span: what the model knows, and what it has yet to be taught."""
    if sense == TOOLS:
        return []
    if sense == STEPS:
        return import_string("apps.inspections.methods.activities")()
    card = model_in_use(sense).card
    return sorted(ACTIVITIES if sense == "excavation" else card.labels + card.needs_teaching)


def all_labels() -> list[str]:
    return sorted({label for sense in FILE_TASKS for label in labels(sense)})


def review(recording: Recording) -> None:
    """Apply its sense's rule, after a person has changed it or its spans."""
    if rule := _RULES.get(recording.sense):
        import_string(rule)(recording)


def version_of(model: cards.Model) -> ModelVersion:
    known = ModelVersion.objects.defer("card")
    card = model.card
    return known.get_or_create(version=card.version, defaults={"card": lambda: asdict(card)})[0]
