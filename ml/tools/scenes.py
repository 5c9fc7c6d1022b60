"""What the networks learn from: real photos, and tools pasted small among clutter on floors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from ml.datasets import BACKGROUND
from ml.detection import boxes, samples
from ml.detection.boxes import Boxes, Pixels
from ml.detection.cutouts import Cutout
from ml.detection.datasets import Picture
from ml.detection.samples import Size, between
from ml.simulate import floors, raster, site, tools
from ml.simulate.solids import Mesh
from ml.tools.classes import UPRIGHT, kind
from ml.tools.examples import Outlined, box_of

_KEPT_PX, _RENDERED_PX, _LEAST_PX = 224, 160, 24
_REAL, _RENDERED = 0.45, 0.25  # the share of real scenes, and of rendered tools among the pasted


@dataclass(frozen=True)
class Pool:
    """Draws rare classes oftener, and each photo of a large group less often."""

    chances: np.ndarray

    @staticmethod
    def of(labels: Sequence[str], weights: Sequence[float]) -> Pool:
        totals = Counter[str]()
        for label, weight in zip(labels, weights, strict=True):
            totals[kind(label)] += weight  # type: ignore[assignment]
        shares = [w * totals[kind(label)] ** -0.6 for label, w in zip(labels, weights, strict=True)]
        return Pool(np.cumsum(shares))

    def draw(self, rng: Generator) -> int:
        return int(np.searchsorted(self.chances, rng.random() * self.chances[-1]))


class Scenes:
    """A source of training tiles."""

    def __init__(
        self,
        real: Sequence[tuple[Outlined, float]],
        grounds: Sequence[Pixels],
        rendered: Sequence[Cutout],
        labels: Sequence[str],
    ) -> None:
        """Each real picture comes with its weight."""
        self.labels = frozenset(labels)
        self.grounds = [*grounds, *(each.pixels for each, _ in real if not len(each.boxes))]
        things = [
            (picture, index, str(label), weight * (0.4 if label in UPRIGHT else 1))
            for picture, weight in real
            for index, label in enumerate(picture.boxes.labels)
            if label in labels
        ]
        cut = [(cutout(each[0], each[1]), *each[2:]) for each in things]
        cut = [each for each in cut if each[0] and max(each[0].alpha.shape) > 2 * _LEAST_PX]
        self.things, self.cutouts = [each[:2] for each in things], [each[0] for each in cut]
        self.thing_pool = Pool.of([each[2] for each in things], [each[3] for each in things])
        self.cutout_pool = Pool.of([each[1] for each in cut], [each[2] for each in cut])
        self.oddments = [each for each in rendered if each.boxes.labels[0] == BACKGROUND]
        self.rendered = [each for each in rendered if each.boxes.labels[0] in labels]

    def __call__(self, rng: Generator, size: Size) -> Picture:
        if rng.random() > _REAL or not self.things:
            return self.pasted(rng, size)
        picture, index = self.thing(rng)
        focus, full = picture.boxes.xyxy[index], np.array(picture.pixels.shape[1::-1])
        whole, filling = (size / full).max(), (size / boxes.sizes(focus)).min()
        scale = min(whole * between(rng, 0.55, 1.7), 1.1 * filling)
        scale = scale if rng.random() < 0.8 else min(filling * between(rng, 0.2, 1), 3)
        tile = samples.crop(rng, picture, size, scale, boxes.centres(focus).tolist())
        return self._cluttered(rng, tile, 0, 2) if rng.random() < 0.25 else tile

    def thing(self, rng: Generator) -> tuple[Outlined, int]:
        """A real picture, turned any way that it could be, and one box in it."""
        picture, index = self.things[self.thing_pool.draw(rng)]
        if picture.boxes.labels[index] not in UPRIGHT and rng.random() < 0.7:
            picture = _turned(picture, rng.random() < 0.5, rng.random() < 0.5)
        return picture, index

    def pasted(self, rng: Generator, size: Size) -> Outlined:
        """What is no tool has a box too, of the class `background`."""
        ground = Picture(self._ground(rng, size), Boxes(), self.labels)
        return self._cluttered(rng, ground, int(rng.integers(5)), int(rng.choice((0, 1, 3, 6, 10))))

    def _ground(self, rng: Generator, size: Size) -> Pixels:
        if self.grounds and rng.random() < 0.75:
            return samples.covering(rng, self.grounds[rng.integers(len(self.grounds))], size)
        return floors.floor(rng, size)

    def _cluttered(self, rng: Generator, onto: Picture, count: int, others: int) -> Outlined:
        pixels, owners = onto.pixels.copy(), np.zeros(onto.pixels.shape[:2], np.uint16)
        usual_px = between(rng, 38, 0.75 * min(owners.shape))
        drawn = [self._tool(rng) for _ in range(count)] + [self._other(rng) for _ in range(others)]
        depths = rng.random(len(drawn)) + 0.7 * (np.arange(len(drawn)) < count)
        shadow, found = rng.normal(0, 0.025, 2) * usual_px, [onto.boxes]
        areas: list[tuple[int, float, str]] = []
        for thing in (drawn[at] for at in np.argsort(depths)):
            longest_px = max(usual_px * np.exp(rng.normal(0, 0.3)), _LEAST_PX)
            number = len(onto.boxes) + len(areas) + 1
            if area := _paste(rng, thing, longest_px, shadow, pixels, owners, number, onto.boxes):
                areas.append((number, area, thing.boxes.labels[0]))
        for number, area, label in areas:
            is_plain = (mask := owners == number).sum() > 0.55 * area
            found.append(
                replace(Boxes.certain(box_of(mask), [label]), scores=np.array([1.0]) * is_plain)
            )
        return Outlined(pixels, boxes.joined(found), onto.checked, owners)

    def _tool(self, rng: Generator) -> Cutout:
        if self.cutouts and not (self.rendered and rng.random() < _RENDERED):
            thing = self.cutouts[self.cutout_pool.draw(rng)]
        else:
            some = self.rendered or self.oddments
            thing = some[rng.integers(len(some))]
        assert thing
        order = rng.permutation(3) if rng.random() < 0.5 else range(3)
        return replace(thing, pixels=np.ascontiguousarray(thing.pixels[..., order]))

    def _other(self, rng: Generator) -> Cutout:
        """A rendered oddment, often filled with a photo, so that a seam does not mean a tool."""
        thing = self.oddments[rng.integers(len(self.oddments))]
        if rng.random() < 0.5:
            return thing
        filling = self._ground(rng, thing.alpha.shape[::-1])
        return replace(thing, pixels=cv2.addWeighted(filling, 0.75, thing.pixels, 0.5, -30))


def cutout(picture: Outlined, index: int) -> Cutout | None:
    if not (mask := picture.mask(index)).any():
        return None
    x1, y1, x2, y2 = box_of(mask)
    part = np.dstack([picture.pixels, mask * np.uint8(255)])[y1:y2, x1:x2]
    part = samples.resized(part, min(_KEPT_PX / max(part.shape), 1))
    things = Boxes.certain((0, 0, *part.shape[1::-1]), [picture.boxes.labels[index]])
    return Cutout(part[..., :3].copy(), part[..., 3].copy(), things)


def rendered(count: int) -> Iterator[Cutout]:
    """Tools and oddments in turn, seen as somebody who walks past would see them."""
    rng, size = np.random.default_rng(0), (_RENDERED_PX, _RENDERED_PX)
    for number in range(count):
        label = BACKGROUND if number % 2 else tools.LABELS[number // 2 % len(tools.LABELS)]
        thing: Mesh = tools.oddment(rng) if number % 2 else tools.tool(rng, label)
        low, high = thing.vertices.min(0), thing.vertices.max(0)
        span = 1.15 * float(np.linalg.norm(high - low))
        view = site.camera(rng, size, (low + high) / 2, span, rng.uniform(0.3, 1.5))
        ground = floors.floor(rng, size)
        painted = [(thing, tools.paint(rng, label != BACKGROUND))]
        pixels = raster.draw(ground, painted, view, site.light(rng, ground), -1)
        owners = (raster.depths([thing], view)[1] >= 0).astype(np.uint16)
        things = Boxes.certain((0, 0, *size), [label])
        if found := cutout(Outlined(pixels, things, frozenset(), owners), 0):
            yield found


def _turned(picture: Outlined, is_transposed: bool, is_upside_down: bool) -> Outlined:
    pixels, owners, xyxy = picture.pixels, picture.owners, picture.boxes.xyxy
    if is_transposed:
        pixels, owners, xyxy = cv2.transpose(pixels), owners.T, xyxy[:, [1, 0, 3, 2]]
    if is_upside_down:
        pixels, owners = cv2.flip(pixels, 0), owners[::-1]
        xyxy = (xyxy * (1, -1, 1, -1) + (0, len(owners)) * 2)[:, [0, 3, 2, 1]]
    return Outlined(pixels, replace(picture.boxes, xyxy=xyxy), picture.checked, owners)


def _paste(
    rng: Generator,
    thing: Cutout,
    longest_px: float,
    shadow: np.ndarray,
    pixels: Pixels,
    owners: np.ndarray,
    number: int,
    spared: Boxes,
) -> float:
    """Turned and foreshortened, with a shadow. Returns its whole area, or 0 if it had no room."""
    small = samples.resized(
        np.dstack([thing.pixels, thing.alpha]), longest_px / max(thing.alpha.shape)
    )
    turn = rng.normal(0, 0.08) if thing.boxes.labels[0] in UPRIGHT else rng.uniform(0, 2 * np.pi)
    linear = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    linear = linear * (rng.choice((-1, 1)), 1) * [[1], [min(rng.uniform(0.55, 1.3), 1)]]
    full, own = np.array(owners.shape[::-1]), np.array(small.shape[1::-1])
    half, centre = np.abs(linear) @ own / 2, rng.uniform(0.1, 0.9, 2) * full
    if (
        boxes.inside(spared.xyxy, np.concatenate([centre - half, centre + half])[None]) > 0.2
    ).any():
        return 0
    low = (centre - half - np.abs(shadow) - 4).clip(0).astype(int)
    high = np.minimum(centre + half + np.abs(shadow) + 4, full).astype(int)
    where, size = np.s_[low[1] : high[1], low[0] : high[0]], (high - low).tolist()
    matrix = np.column_stack([linear, centre - low - linear @ own / 2])
    colour = cv2.warpAffine(small[..., :3], matrix, size, borderMode=cv2.BORDER_REPLICATE)
    alpha = cv2.warpAffine(small[..., 3], matrix, size).astype(np.float32) / 255
    shade = cv2.blur(cv2.warpAffine(alpha, np.column_stack([np.eye(2), shadow]), size), (5, 5))
    behind = (pixels[where] * (1 - rng.uniform(0, 0.6) * shade)[..., None]).astype(np.uint8)
    cover = cv2.GaussianBlur(alpha, (3, 3), rng.uniform(0.3, 0.8))
    lit = cv2.convertScaleAbs(colour, alpha=rng.uniform(0.55, 1.15), beta=rng.uniform(0, 20))
    pixels[where] = cv2.blendLinear(lit, behind, cover, 1 - cover)
    owners[where][alpha > 0.5] = number
    return float((small[..., 3] > 127).sum() * abs(np.linalg.det(linear)))
