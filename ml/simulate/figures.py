"""Workers and site clutter, as simple solids."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ml.simulate.raster import Paint
from ml.simulate.solids import Coat, Mesh, block, frame, rod, slab, together

# From straight up, towards ahead: the trunk, each thigh and shin, and the arms.
POSTURES = {
    "standing": (0.05, (3.1, 3.15), (3.2, 3.2), 3.0),
    "bending": (1.0, (2.8, 3.3), (3.0, 3.4), 2.7),
    "squatting": (0.6, (1.35, 3.8), (1.5, 3.85), 2.3),
    "kneeling": (0.7, (1.55, 3.3), (2.7, 4.7), 2.5),
    "on_all_fours": (1.3, (2.6, 4.7), (2.8, 4.7), 2.9),
}
LOW_POSTURES = ("squatting", "kneeling", "on_all_fours")
_VESTS = [
    (225, 245, 50),
    (190, 240, 60),
    (250, 120, 30),
    (245, 85, 35),
    (50, 70, 130),
    (80, 80, 80),
]
_HELMETS = [(245, 245, 245), (250, 215, 40), (220, 45, 40), (45, 95, 200), (45, 35, 30)]


def worker(posture: str, stride: float = 0, stoop: float = 0, lift: float = 0) -> Mesh:
    """At the origin, facing along x. `stride` swings the limbs, from -1 to 1. `stoop` and `lift`
    turn the trunk and the arms further ahead."""
    lean, *legs, arms = POSTURES[posture]
    lean, arms = lean + stoop, arms - lift

    def along(angle: float, length_m: float) -> np.ndarray:
        return length_m * np.array([np.sin(angle), 0, np.cos(angle)])

    neck, pieces = along(lean, 0.55), []
    for side, (thigh, shin) in zip((-1, 1), legs, strict=True):
        across, step = np.array([0, side, 0]), 0.4 * side * stride
        knee = 0.13 * across + along(thigh + step, 0.44)
        ankle = knee + along(shin + step + 0.3 * abs(stride), 0.44)
        shoulder = 0.92 * neck + 0.22 * across
        elbow = shoulder + 0.04 * across + along(arms - step, 0.3)
        hand = elbow + along(arms - step - 0.5, 0.28)
        pieces += [
            rod(0.09 * across, knee, 0.11, Coat.TRIM, 0.75),
            rod(knee, ankle, 0.085, Coat.TRIM, 0.75),
            rod(ankle, ankle + along(shin - 1.5, 0.2), 0.06, Coat.DARK),
            rod(0.06 * across, neck + 0.08 * across, 0.145, Coat.BODY, 0.9),
            rod(0.3 * neck + 0.07 * across, 0.39 * neck + 0.07 * across, 0.15, Coat.TOOL),
            rod(shoulder, elbow, 0.068, Coat.ARM, 0.85),
            rod(elbow, hand, 0.055, Coat.ARM, 0.8),
            rod(hand, hand + 0.3 * (hand - elbow), 0.04, Coat.GLASS),
        ]
    brow = neck + along(0.6 * lean, 0.19)
    pieces += [
        rod(neck, brow, 0.07, Coat.GLASS, 1.4),
        rod(brow, brow + along(0.6 * lean, 0.06), 0.135, Coat.STEEL, 0.85),
        rod(brow + along(0.6 * lean, 0.06), brow + along(0.6 * lean, 0.12), 0.115, Coat.STEEL, 0.5),
    ]
    whole = together(pieces)
    return whole.placed(frame((0, 0, -float(whole.vertices[:, 2].min()))))


def clothes(rng: Generator) -> Paint:
    vest = np.array(_VESTS[rng.integers(len(_VESTS))], float)
    cloth = rng.uniform(25, 120) * rng.uniform((0.6, 0.8, 0.9), (1.1, 1.1, 1.5))
    palette = np.zeros((len(Coat), 3))
    palette[Coat.BODY] = vest
    palette[Coat.ARM] = vest if rng.random() < 0.4 else cloth * rng.uniform(0.7, 1.8)
    palette[Coat.TRIM] = vest if rng.random() < 0.2 else cloth
    palette[Coat.DARK] = 35
    palette[Coat.GLASS] = np.array([220, 165, 130]) * rng.uniform(0.4, 1)
    palette[Coat.STEEL] = _HELMETS[rng.integers(len(_HELMETS))]
    palette[Coat.TOOL] = 205 if rng.random() < 0.6 else vest
    return Paint(palette.clip(0, 255), rng.uniform(0.1, 0.5))


def clutter(rng: Generator) -> Mesh:
    """Something that is neither an excavator nor a person, though it may wear their colours."""
    kind, size = rng.integers(7), rng.uniform(0.7, 1.3)
    if kind == 0:  # a container, or a stack of material
        long, wide, high = rng.uniform((0.4, 0.4, 0.3), (3, 1.2, 2.5))
        pieces = [block((-long, -wide, 0), (long, wide, high), int(rng.integers(len(Coat))))]
    elif kind == 1:  # a row of cones
        pieces = [rod((x, 0, 0), (x, 0, 0.8), 0.2, Coat.BODY, 0.2) for x in (-2, 0, 2)]
    elif kind == 2:  # pipes
        pieces = [rod((-2, y, 0.25), (2, y, 0.25), 0.25, Coat.TOOL) for y in (-0.5, 0, 0.5)]
    elif kind == 3:  # a fence
        pieces = [rod((x, 0, 0), (x, 0, 1.5), 0.04, Coat.STEEL) for x in np.linspace(-3, 3, 7)]
        pieces += [block((-3, -0.02, z), (3, 0.02, z + 0.2), Coat.BODY) for z in (0.6, 1.2)]
    elif kind == 4:  # a drum
        pieces = [rod((0, 0, 0), (0, 0, 0.95), 0.32, int(rng.integers(len(Coat))))]
    else:  # a tipper, or a lorry with a crane
        pieces = [
            block((-3, -1.1, 0.6), (3, 1.1, 1.1), Coat.DARK),
            block((1.6, -1.15, 1), (3.1, 1.15, 2.7), Coat.BODY),
            block((2, -1.17, 1.9), (3.12, 1.17, 2.5), Coat.GLASS),
            *[rod((x, -1.25, 0.55), (x, 1.25, 0.55), 0.58, Coat.DARK) for x in (-2.2, -1, 2.2)],
            slab([(-2.6, 1.1), (1.3, 1.1), (1.5, 2.6), (-3.3, 2.4)], -1.2, 1.2, Coat.TOOL)
            if kind == 5
            else rod((-2, 0, 1.3), (rng.uniform(0, 5), 0, rng.uniform(4, 9)), 0.3, Coat.ARM, 0.5),
        ]
    whole = together(pieces)
    return replace(whole, vertices=whole.vertices * size)
