"""A model is a folder: `weights.safetensors` and the `card.json` that says what they are."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from ml.errors import BadInputError

STARTERS = Path(__file__).parent / "starters"
FILES = CARD, WEIGHTS = "card.json", "weights.safetensors"
FORMAT = 1
MAX_CARD_BYTES, MAX_WEIGHTS_BYTES = 20 * 10**6, 10**9
PRETRAINED = "pretrained"  # in place of a model to start from: the public trunk alone


class Grouped(Protocol):
    @property
    def group(self) -> str: ...
    @property
    def session(self) -> str: ...


@dataclass(frozen=True)
class About:
    """What only the person who trains a model can say about it."""

    name: str
    notice: str = "not validated on your site"
    data: list[dict[str, str]] = field(default_factory=list)  # each with name, by and licence


@dataclass(frozen=True)
class Card:
    sense: str
    name: str
    notice: str
    labels: list[str]
    needs_teaching: list[str]
    input: dict[str, Any]
    network: dict[str, Any]
    thresholds: dict[str, Any]
    recipe: dict[str, Any]
    data: list[dict[str, str]]  # credit and licence, for this model and its ancestors
    groups: list[str]  # what it and its ancestors trained on
    sessions: list[str]
    sha256: str
    figures: dict[str, Any] = field(default_factory=dict)
    adapts: int = 0  # once it has been taught: how many of its labels, the first, its network has
    format: int = FORMAT

    @property
    def version(self) -> str:
        """What every finding names."""
        return f"{self.name}@{self.sha256[:8]}"

    @property
    def own_labels(self) -> list[str]:
        """Those of the network itself. An adapter adds the rest."""
        return self.labels[: self.adapts or None]


@dataclass(frozen=True)
class Model:
    folder: Path
    card: Card


def load(folder: Path, sense: str | None) -> Model:
    """Read a model's card, and check the weights against it. With no `sense`, any will do."""
    try:
        card = Card(**json.loads(_content(folder / CARD, MAX_CARD_BYTES)))
        weights = _content(folder / WEIGHTS, MAX_WEIGHTS_BYTES)
    except OSError as error:
        raise BadInputError(
            f"{folder} is not a model: it needs card.json and {WEIGHTS}."
        ) from error
    except (ValueError, TypeError, RecursionError) as error:
        raise BadInputError(f"{folder / 'card.json'} is not a model card: {error}") from error
    if card.format != FORMAT:
        raise BadInputError(f"{folder} was made by a newer SitePortal.")
    if card.sense != (sense or card.sense):
        raise BadInputError(f"{folder} is a model for {card.sense}, not for {sense}.")
    if digest(weights) != card.sha256:
        raise BadInputError(f"{folder} has weights that are not those that its card describes.")
    return Model(folder, card)


def _content(path: Path, most_bytes: int) -> bytes:
    if path.stat().st_size > most_bytes:
        raise BadInputError(f"{path} is larger than {most_bytes // 10**6:,} MB.")
    return path.read_bytes()


def has_starter(sense: str) -> bool:
    return (STARTERS / sense).is_dir()


@cache
def starter(sense: str) -> Model:
    return load(STARTERS / sense, sense)


def save(folder: Path, card: Card, weights: bytes) -> Model:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(weights)
    (folder / CARD).write_text(json.dumps(asdict(card), indent=1) + "\n")
    return Model(folder, card)


def with_figures(model: Model, figures: dict[str, Any]) -> Model:
    weights = (model.folder / WEIGHTS).read_bytes()
    return save(model.folder, replace(model.card, figures=figures), weights)


def made(
    out: Path,
    weights: bytes,
    parent: Model | None,
    about: About | None,
    learnt: Sequence[Grouped],
    trunk_credit: dict[str, str] | None = None,
    **fields: Any,
) -> Model:
    """Save a new model. Its card inherits the parent's credits, groups and sessions."""
    about, old = about or About(out.resolve().name), parent.card if parent else None
    inherited = old.data if old else [trunk_credit] if trunk_credit else []
    start = old.version if old else PRETRAINED if trunk_credit else "scratch"
    fields["recipe"] = {"from": start, **fields["recipe"]}
    card = Card(
        name=about.name,
        notice=about.notice,
        data=inherited + [each for each in about.data if each not in inherited],
        groups=sorted({each.group for each in learnt}.union(old.groups if old else ())),
        sessions=sorted({each.session for each in learnt}.union(old.sessions if old else ())),
        sha256=digest(weights),
        **fields,
    )
    return save(out, card, weights)


def extended(model: Model, labels: set[str]) -> list[str]:
    """Its own labels keep their places."""
    return [*model.card.labels, *sorted(labels - set(model.card.labels))]


def unseen[Some: Grouped](model: Model, examples: Sequence[Some]) -> list[Some]:
    """Those from no group or session that it, or an ancestor, trained on."""
    return [each for each in examples if is_unseen(model, each)]


def to_test[Some: Grouped](model: Model, examples: Sequence[Some]) -> list[Some]:
    if not (others := unseen(model, examples)):
        raise BadInputError("The model was trained on every group here, so none can test it.")
    return others


def is_unseen(model: Model, example: Grouped) -> bool:
    return example.group not in model.card.groups and example.session not in model.card.sessions


def halved(state: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Tensors as arrays to store. Vectors stay whole, or the smallest variances would become 0."""
    return {
        prefix + name: (x if x.ndim < 2 else x.half()).cpu().contiguous().numpy()
        for name, x in state.items()
    }


def digest(weights: bytes) -> str:
    return hashlib.sha256(weights).hexdigest()


def read_about(path: Path) -> About:
    try:
        return About(**json.loads(_content(path, MAX_CARD_BYTES)))
    except (ValueError, TypeError, RecursionError) as error:
        raise BadInputError(f"{path} must be JSON with name, notice and data: {error}") from error
