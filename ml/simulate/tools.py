"""Hand tools, and things that are none, as meshes in decimetres. No two are quite alike."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull

from ml.simulate.raster import Paint
from ml.simulate.solids import Coat, Mesh, block, frame, mesh, rod, slab, together

_BRANDS = [
    *((20, 110, 125), (235, 180, 20), (200, 30, 30), (25, 70, 150), (30, 105, 65)),
    *((235, 100, 20), (150, 200, 30), (45, 45, 50)),
]
_ON_ITS_SIDE = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])


def paint(rng: Generator, is_tool: bool = True) -> Paint:
    palette = rng.uniform(15, 245, (len(Coat), 3))
    if is_tool:
        palette[Coat.BODY] = np.multiply(_BRANDS[rng.integers(len(_BRANDS))], rng.normal(1, 0.1, 3))
        palette[Coat.TRIM] = np.multiply((190, 140, 80), rng.uniform(0.6, 1.15))  # wood
    palette[Coat.DARK], palette[Coat.STEEL] = rng.uniform(15, 55), rng.uniform(90, 215)
    return Paint(palette.clip(0, 255), rng.uniform(0, 0.35))


def tool(rng: Generator, label: str) -> Mesh:
    """As it lies on the floor at the origin, pointing any way. A drill may stand."""
    whole = together(_SHAPES[label](rng))
    whole = replace(whole, vertices=whole.vertices * rng.uniform(0.85, 1.15, 3))
    stands = label == "bucket" or (label == "drill" and rng.random() < 0.3)
    return _put_down(rng, whole if stands else whole.placed(_ON_ITS_SIDE))


def oddment(rng: Generator) -> Mesh:
    """Packaging, offcuts, pipes, cables, bottles, rubble, or the frame of some furniture."""
    kind, coats = rng.integers(7), rng.integers(len(Coat), size=12).tolist()
    long, wide, high = rng.uniform((0.5, 0.2, 0.1), (2, 1.2, 1.6))
    if kind == 0:
        pieces = [block((-long, -wide, 0), (long, wide, high), coats[0])]
        for coat in coats[1 : rng.integers(1, 7)]:
            low, top = np.sort(rng.uniform((-long, -wide), (long, wide), (2, 2)), 0)
            pieces.append(block((*low, 0), (*top, high + rng.uniform(0.01, 0.02)), coat))
    elif kind == 1:
        pieces = [block((-2 * long, -wide / 3, 0), (2 * long, wide / 3, high / 5), coats[0])]
    elif kind == 2:
        pieces = [rod((-2 * long, 0, 0), (2 * long, 0, 0), wide / 4, coats[0])]
    elif kind == 3:
        heading = np.cumsum(rng.normal(rng.normal(0, 0.25), 0.25, 30))
        path = np.cumsum(0.3 * np.column_stack([np.cos(heading), np.sin(heading), 0 * heading]), 0)
        pieces = [rod(a, b, 0.05, coats[0]) for a, b in pairwise(path)]
    elif kind == 4:
        radius, top = 0.25 + wide / 4, 1 + high
        pieces = [
            rod((0, 0, 0), (0, 0, top), radius, coats[0]),
            rod((0, 0, top / 3), (0, 0, top * 0.7), radius + 0.01, coats[1]),
            rod((0, 0, top), (0, 0, top + 0.5), radius, coats[0], 0.35),
            rod((0, 0, top + 0.5), (0, 0, top + 0.7), radius * 0.4, coats[2]),
        ]
        pieces = [together(pieces).placed(frame(pitch=np.pi / 2 * rng.integers(2)))]
    elif kind == 5:
        clouds = rng.normal(0, 0.4, (4, 20, 3)) * (long, wide, high) + rng.normal(0, 0.4, (4, 1, 3))
        pieces = [mesh(each, ConvexHull(each).simplices, coats[0]) for each in clouds]
    else:
        feet = [(x, y) for x in (-2, 2) for y in (-2, 2)]
        pieces = [rod((*at, 0), (*np.multiply(at, 0.85), 4), 0.17, coats[0]) for at in feet]
        pieces.append(block((-2, -2, 4), (2, 2, 4.2), coats[1]))
    return _put_down(rng, together(pieces))


def _put_down(rng: Generator, whole: Mesh) -> Mesh:
    low, high = whole.vertices.min(0), whole.vertices.max(0)
    centred = frame((*-(low + high)[:2] / 2, -low[2]))
    return whole.placed(frame(yaw=rng.uniform(0, 2 * np.pi)) @ centred)


def _along(start: float, end: float, radius: float, coat: int, taper: float = 1) -> Mesh:
    return rod((start, 0, 0), (end, 0, 0), radius, coat, taper)


def _arc(x: float, radius: float, thick: float, opening: float) -> list[Mesh]:
    turns = np.linspace(opening, 2 * np.pi - opening, 9) + np.pi * (x < 0)
    points = np.column_stack([x + radius * np.cos(turns), 0 * turns, radius * np.sin(turns)])
    return [rod(a, b, thick, Coat.STEEL) for a, b in pairwise(points)]


def _drill(rng: Generator) -> list[Mesh]:
    back, grip, rake = rng.uniform((0.5, 1.1, 0.1), (0.9, 1.45, 0.35))
    pieces = [
        _along(-back, 0.55, 0.31, Coat.BODY),
        _along(-back, -back - 0.1, 0.3, Coat.DARK, 0.7),
        _along(0.55, 0.85, 0.28, Coat.DARK, 0.9),
        _along(0.85, 1.3, 0.22, int(rng.choice((Coat.DARK, Coat.STEEL))), 0.7),
        _along(1.3, 1.35 + rng.uniform(0, 0.6), 0.035, Coat.STEEL),
        rod((-0.15, 0, -0.1), (-0.15 - rake, 0, -grip), 0.2, Coat.BODY),
        rod((-0.25, 0, -0.35), (-0.22 - rake, 0, 0.1 - grip), 0.19, Coat.DARK),
        block((0, -0.07, -0.62), (0.22, 0.07, -0.33), Coat.DARK),
        block((-0.4, -0.315, -0.07), (0.2, 0.315, 0.07), Coat.STEEL),
    ]
    battery = [
        block((-0.5 - rake, -0.3, -grip - 0.15), (0.45 - rake, 0.3, 0.05 - grip), Coat.BODY),
        block((-0.55 - rake, -0.34, -grip - 0.5), (0.55 - rake, 0.34, -grip - 0.15), Coat.DARK),
    ]
    return pieces + battery * int(rng.random() < 0.75)


def _grinder(rng: Generator) -> list[Mesh]:
    long, disc, up = rng.uniform(1.7, 2.3), rng.uniform(0.5, 0.62), rng.choice((-1, 1))
    pieces = [
        _along(-long, 0, 0.3, Coat.BODY),
        _along(-long, -long - 0.5, 0.1, Coat.DARK, 0.5),
        _along(0, 0.65, 0.32, Coat.STEEL, 0.8),
        block((-1.2, -0.305, -0.08), (-0.4, 0.305, 0.08), Coat.DARK),
        rod((0.5, 0, 0), (0.5, 0.46 * up, 0), 0.17, Coat.STEEL),
    ]
    turns = np.linspace(0, 2 * np.pi, 20)
    rim = [(0.5 + disc * np.cos(turn), disc * np.sin(turn)) for turn in turns[:-1]]
    guard = [(0.5 + 1.1 * (x - 0.5), 1.1 * z) for x, z in rim if x < 0.6]
    pieces += [
        slab(rim, 0.38 * up, 0.42 * up, Coat.DARK),
        slab(guard, 0.3 * up, 0.37 * up, Coat.DARK),
    ]
    return pieces + [rod((0.4, 0, 0), (0.4, 0, 1.4), 0.14, Coat.DARK)] * int(rng.random() < 0.6)


def _hammer(rng: Generator) -> list[Mesh]:
    long, shaft = rng.uniform(2.6, 3.3), int(rng.choice((Coat.TRIM, Coat.BODY, Coat.STEEL)))
    head = int(rng.choice((Coat.STEEL, Coat.DARK)))
    pieces = [_along(-long, 0, 0.15, shaft, 0.7)]
    pieces += [_along(-long, -long / 2, 0.17, Coat.DARK, 0.9)] * (shaft != Coat.TRIM)
    if rng.random() < 0.4:
        return [*pieces, block((-0.2, -0.2, -0.55), (0.2, 0.2, 0.55), head)]
    return [
        *pieces,
        block((-0.2, -0.13, -0.2), (0.15, 0.13, 0.2), head),
        rod((0, 0, 0.2), (0, 0, 0.58), 0.11, head, 1.45),
        slab([(0.15, -0.2), (-0.1, -0.2), (-0.12, -0.5), (0.05, -0.5)], -0.12, 0.12, head),
        slab([(-0.12, -0.5), (0.05, -0.5), (-0.27, -0.8)], -0.12, 0.12, head),
    ]


def _spanner(rng: Generator) -> list[Mesh]:
    half = rng.uniform(0.9, 1.4)
    return [
        block((-half, -0.04, -0.11), (half, 0.04, 0.11), Coat.STEEL),
        *_arc(half + 0.17, 0.2, 0.075, 0.9),
        *_arc(-half - 0.15, 0.17, 0.06, 0.9 * rng.integers(2)),
    ]


def _bucket(rng: Generator) -> list[Mesh]:
    turns = np.linspace(0, 2 * np.pi, 21)
    ring = np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    base, rim = ring * rng.uniform(1, 1.2), ring * 1.5 + (0, 0, 2.6)
    sides = [(n, n + 1, n + 21) for n in range(20)] + [(n + 1, n + 21, n + 22) for n in range(20)]
    faces = np.array(sides + [(0, n, n + 1) for n in range(1, 19)])
    drop = rng.uniform(-0.8, 0.8)
    handle = rim[:11] * (1.05, 1.1, 1) + ring[:11, 1:2] * (0, 0, drop)
    return [
        mesh(np.vstack([base, rim]), faces, Coat.BODY),
        *(rod(a, b, 0.07, Coat.BODY) for a, b in pairwise(rim)),
        *(rod(a, b, 0.03, Coat.STEEL) for a, b in pairwise(handle)),
    ]


_SHAPES: dict[str, Callable[[Generator], list[Mesh]]] = {
    "drill": _drill,
    "grinder": _grinder,
    "hammer": _hammer,
    "spanner": _spanner,
    "bucket": _bucket,
}
LABELS = tuple(_SHAPES)
