"""Fits an adapter to a site's examples, while holding it to its old answers on its memory."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.numpy
import torch
from torch import Tensor
from torch.nn import functional

from ml import cards
from ml.errors import BadInputError
from ml.progress import Progress
from ml.teaching import adapter as adapters
from ml.teaching import memory as memories
from ml.teaching.adapter import Adapter, Place
from ml.teaching.memory import Rows
from ml.training import DEVICE, Parts

STAGE = "Teaching"
_BATCH = 256
_KEPT_OF_SITE, _MOST_KEPT = 300, 12_000


@dataclass(frozen=True)
class Outputs:
    """What a network's logits mean."""

    chances: Callable[[Tensor], Tensor]
    loss: Callable[[Tensor, Tensor], Tensor]  # of logits and truth, for each row


def _each_loss(logits: Tensor, truth: Tensor) -> Tensor:
    each = functional.binary_cross_entropy_with_logits(logits, truth.nan_to_num(), reduction="none")
    return (each * ~truth.isnan()).sum(1)


def _one_loss(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.cross_entropy(logits, truth.nan_to_num(), reduction="none")


ANY_OF = Outputs(torch.sigmoid, _each_loss)
ONE_OF = Outputs(lambda logits: logits.softmax(-1), _one_loss)


@dataclass(frozen=True)
class Recipe:
    outputs: Outputs
    place: Place
    steps: int = 1500
    memory_weight: float = 2
    noise: float = 0.3  # in spreads: it stands in for the examples that are not there
    rate: float = 2e-3
    hold: float = 0.2
    tolerance: float = 0  # an answer this near the truth is left as it is


def part(progress: Progress, start: float, end: float) -> Callable[[float], None]:
    """For work that is that part of the whole."""
    return lambda share: progress(STAGE, start + share * (end - start))


def gathered(batches: Iterable[Rows], steps: int, progress: Callable[[float], None]) -> Rows:
    rows = []
    for some in batches:
        rows.append(memories.joined([some]))
        progress(len(rows) / steps)
    return memories.joined(rows)


def suits(parent: cards.Model, is_thorough: bool) -> bool:
    """Whether to teach it. Training it thoroughly would drop an adapter, and all that it knows."""
    if is_thorough and parent.card.adapts:
        raise BadInputError(
            f"{parent.card.version} has been taught, and can only be taught more. To train every "
            "layer, start from the model that it came from, with all of the data."
        )
    return not is_thorough


def taught(
    parent: cards.Model,
    labels: Sequence[str],
    site: Rows,
    recipe: Recipe,
    progress: Callable[[float], None],
) -> dict[str, Any]:
    """The arrays of the new adapter and memory. `labels` are the parent's, and then any more."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    memory = memories.load(parent, recipe.place, site.truth.shape[1])
    more = len(labels) - len(parent.card.labels)
    adapter = (adapters.load(parent, recipe.place) or _blank(memory, recipe.place)).widened(more)
    is_new = torch.zeros(site.truth.shape[1], dtype=torch.bool)
    is_new[adapter.at + adapter.added - more : adapter.at + adapter.added] = True

    looked_at = site[~site.truth.isnan().all(1)]
    _fit(adapter, site, memory, is_new, recipe, progress)
    kept = memories.joined([memory.some(_MOST_KEPT), looked_at.some(_KEPT_OF_SITE)])
    return adapters.arrays(adapter, recipe.place) | memories.arrays(kept, recipe.place)


def saved(
    out: Path,
    parent: cards.Model,
    arrays: dict[str, Any],
    labels: list[str],
    learnt: Sequence[cards.Grouped],
    about: cards.About | None,
    **changes: Any,
) -> cards.Model:
    card = parent.card
    weights = safetensors.numpy.load_file(parent.folder / cards.WEIGHTS) | arrays
    fields = {name: getattr(card, name) for name in ("sense", "input", "network", "thresholds")}
    fields |= {
        "labels": labels,
        "adapts": card.adapts or len(card.labels),
        "needs_teaching": [label for label in card.needs_teaching if label not in labels],
        "recipe": {"taught": True},
    }
    return cards.made(
        out, safetensors.numpy.save(weights), parent, about, learnt, **fields | changes
    )


def _blank(memory: Rows, place: Place) -> Adapter:
    adapter = Adapter(memory.features.shape[1], memory.logits.shape[1], 0, place.tail)
    spread, centre = torch.std_mean(memory.features, 0)
    adapter.centre, adapter.spread = centre, spread + 0.2 * spread.median()
    return adapter


def _fit(
    adapter: Adapter,
    site: Rows,
    memory: Rows,
    is_new: Tensor,
    recipe: Recipe,
    progress: Callable[[float], None],
) -> None:
    steps = min(recipe.steps, len(site) // 4 + 1)
    parent = copy.deepcopy(adapter.to(DEVICE)).eval().requires_grad_(False)
    optimiser = torch.optim.AdamW(adapter.train().parameters(), weight_decay=0.3, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, recipe.rate, steps + 10, pct_start=0.1
    )
    noise = torch.randn(8 * _BATCH, len(adapter.spread)).to(DEVICE) * recipe.noise * adapter.spread
    parts, is_new = Parts(), is_new.to(DEVICE)

    def loss(rows: Rows, count: int, of_new: float) -> Tensor:
        """Where nobody looked, the parent's word stands, or `of_new` for a class that it lacks."""
        batch, at = rows[torch.randint(len(rows), (count,))], int(torch.randint(7 * _BATCH, ()))
        features, logits, given = (
            x.to(DEVICE).float() for x in (batch.features, batch.logits, batch.truth)
        )
        said = adapter(features + noise[at : at + count], logits)
        before = parent(features, logits).masked_fill(is_new, -30)
        chances = recipe.outputs.chances(before)
        is_near = ((given - chances).abs() < recipe.tolerance) & ~is_new
        is_kept = given.isnan() | is_near
        truth = torch.where(is_kept, chances.masked_fill(is_new, of_new), given)
        drift = (chances * is_kept * (said - before).square()).sum(1)  # holds a sure answer too
        return (recipe.outputs.loss(said, truth) + recipe.hold * drift).mean()

    def of_both(seats: Tensor) -> Tensor:
        """Rows are drawn at random, so a part of a batch is only so many seats."""
        return loss(site, len(seats), torch.nan) + recipe.memory_weight * loss(
            memory, len(seats), 0
        )

    for step in range(steps):
        parts.backward(optimiser, of_both, torch.empty(_BATCH, 0))
        optimiser.step()
        schedule.step()
        progress(step / steps)
    adapter.cpu().eval()
