"""What a zone is watched for, and what the model in use cannot see."""

from ml.cards import Card
from ml.excavation.classes import KINDS

_KINDS = {
    "digging": "An excavator digging with a bucket, even once the bucket is down in a trench",
    "breaking": "An excavator working with a breaker",
    "crouching": "A worker who crouches or kneels, as when digging by hand",
    "earth_rod": "A worker with an earth rod",
    "machine_in_zone": "An excavator at work, when too little of it shows to tell what it does",
}
_ALWAYS = [
    "Shovelling, drilling or driving a stake while upright or bent at the waist",
    "A worker who is already crouching when the watch begins, and hardly moves",
    "Many crouching workers, above all from the side or from high up: it takes them for upright",
    "Other plant: a loader, dozer, trencher, auger or piling rig",
    "Anything hidden behind a vehicle, a heap or a fence, or in the dark",
    "A machine under a tenth of the picture wide, or a worker under a tenth of it tall",
    "How deep a dig goes, or how far it is from a pipe: a picture proves no clearance",
]


def watched_for(card: Card) -> list[str]:
    return [text for kind, text in _KINDS.items() if KINDS[kind] in card.labels]


def of(card: Card) -> list[tuple[str, bool]]:
    """Each with whether teaching would mend it."""
    untaught = [text for kind, text in _KINDS.items() if KINDS[kind] not in card.labels]
    return [(text, True) for text in untaught] + [(text, False) for text in _ALWAYS]
