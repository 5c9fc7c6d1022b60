"""Articulated excavators: generated ones of varying build, and the public Hitachi ZX120.

The body's frame has x ahead and z up. A link of the arm lies along its own z, with x on its
inner side. An angle of the arm is measured from straight up, towards ahead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.random import Generator

from ml.detection.boxes import Floats
from ml.excavation.classes import BREAKER, BUCKET, CABIN, FOREARM, UPPER_ARM, WHEELBASE, WHOLE
from ml.simulate.raster import Paint
from ml.simulate.solids import Coat, Mesh, block, frame, mesh, moved, rod, slab, together

BODY = WHOLE  # no class of its own: it counts towards the whole machine's box
SLOTS = BODY + 1
_DECK_M = 1.0
_LIVERIES = [
    *[(235, 180, 25), (245, 200, 40), (220, 160, 50), (235, 110, 25), (240, 130, 30)] * 2,
    *[(205, 45, 35), (225, 70, 40), (30, 160, 170), (40, 90, 170), (70, 140, 70), (225, 225, 220)],
]


@dataclass(frozen=True)
class Pose:
    x_m: float
    y_m: float
    heading: float  # of the tracks
    swing: float  # of the body, on them
    reach_m: float  # from the swing axis to the tool's pin
    height_m: float  # of the tool's lowest point: negative in a trench
    curl: float  # the tool's angle: pi points down


@dataclass(frozen=True)
class Rig:
    tracks: Mesh
    body: Mesh
    boom: Mesh
    stick: Mesh
    tool: Mesh
    boom_foot: tuple[float, float, float]
    boom_m: float
    stick_m: float
    tool_m: float
    bend_m: float  # how far the boom's knee stands out

    @property
    def longest_reach_m(self) -> float:
        return self.boom_foot[0] + 0.94 * (self.boom_m + self.stick_m)

    def posed(self, pose: Pose) -> Mesh:
        boom_angle, fold = self._joints(pose)
        tracks = frame((pose.x_m, pose.y_m, 0), yaw=pose.heading)
        body = tracks @ frame((0, 0, _DECK_M), yaw=pose.swing)
        boom = body @ frame(self.boom_foot, boom_angle)
        stick = boom @ frame((0, 0, self.boom_m), fold)
        curl = float(np.clip(pose.curl - boom_angle - fold, -0.55, 2.5))
        tool = stick @ frame((0, 0, self.stick_m), curl)
        links = [self.tracks, self.body, self.boom, self.stick, self.tool]
        return together(
            [
                *map(Mesh.placed, links, (tracks, body, boom, stick, tool), strict=True),
                *self._rams(body, boom, stick, tool),
            ]
        )

    def _joints(self, pose: Pose) -> tuple[float, float]:
        """The boom's angle and the stick's fold that put the tool where the pose says."""
        pin_m = pose.height_m + self.tool_m * max(-np.cos(pose.curl), 0.65)
        ahead, up = pose.reach_m - self.boom_foot[0], pin_m - _DECK_M - self.boom_foot[2]
        cosine = (ahead**2 + up**2 - self.boom_m**2 - self.stick_m**2) / (
            2 * self.boom_m * self.stick_m
        )
        fold = np.arccos(np.clip(cosine, -0.88, 0.87))
        lead = np.arctan2(self.stick_m * np.sin(fold), self.boom_m + self.stick_m * np.cos(fold))
        return float(np.arctan2(ahead, up) - lead), float(fold)

    def _rams(self, body: Floats, boom: Floats, stick: Floats, tool: Floats) -> list[Mesh]:
        x, y, z = self.boom_foot
        knee = (-self.bend_m, 0.42 * self.boom_m)
        ends = [
            ((x + 0.5, y + side, z - 0.35), body, (knee[0], side, knee[1]), boom, UPPER_ARM)
            for side in (-0.3, 0.3)
        ] + [
            ((knee[0] - 0.45, 0, knee[1] + 0.3), boom, (-0.3, 0, -0.65), stick, UPPER_ARM),
            ((-0.6, 0, 0.15), stick, (-0.45, 0, self.stick_m - 0.3), stick, FOREARM),
            ((-0.45, 0, self.stick_m - 0.3), stick, (-0.35, 0, -0.05), tool, FOREARM),
        ]
        rams = []
        for foot, on, head, to, part in ends:
            start, end = moved(foot, on), moved(head, to)
            barrel = rod(start, 0.4 * start + 0.6 * end, 0.08, Coat.TRIM)
            rams += [barrel.counted_as(part), rod(start, end, 0.045, Coat.STEEL).counted_as(part)]
        return rams


def paint(rng: Generator) -> Paint:
    livery = np.array(_LIVERIES[rng.integers(len(_LIVERIES))]) * rng.normal(1, 0.06, 3)
    dark = rng.uniform(20, 75) * rng.normal(1, 0.05, 3)
    worn = rng.uniform(50, 160) * np.array([1, rng.uniform(0.8, 1), rng.uniform(0.65, 0.95)])
    palette = np.zeros((len(Coat), 3))
    palette[Coat.BODY] = livery
    palette[Coat.ARM] = livery if rng.random() < 0.88 else dark
    palette[Coat.TRIM] = livery if rng.random() < 0.45 else dark
    palette[Coat.DARK] = dark if rng.random() < 0.6 else (dark + worn) / 2
    palette[Coat.GLASS] = rng.uniform(20, 90) * np.array([0.8, 1, 1.1])
    palette[Coat.STEEL] = rng.uniform(140, 230)
    palette[Coat.TOOL] = (worn, worn, dark, livery)[rng.integers(4)]
    return Paint(palette.clip(0, 255), rng.uniform(0.05, 0.75))


def generated(rng: Generator, with_breaker: bool = False) -> Rig:
    boom_m, stick_m, tool_m = rng.uniform((3.6, 1.9, 0.9), (5.4, 3.0, 1.6))
    bend_m, stout = rng.uniform(0.5, 1.1), rng.uniform(0.85, 1.5)
    knee, half = 0.42 * boom_m, 0.19 * stout
    bend = [(-bend_m - 0.3 * stout, knee), (-bend_m + 0.3 * stout, knee)]
    boom = [
        slab([(-0.14, 0), (0.14, 0), (0, -0.14), *bend], -half, half, Coat.ARM),
        slab([*bend, (-0.12, boom_m), (0.12, boom_m)], -half, half, Coat.ARM),
        block(
            (-bend_m * 0.75, -half - 0.01, knee * 1.2),
            (-bend_m * 0.6, half + 0.01, knee * 1.6),
            Coat.DARK,
        ),
    ]
    stick = [(-0.3, -0.75), (0.1, -0.1), (-0.45 * stout, 0), (-0.1, stick_m), (0.1, stick_m)]
    return Rig(
        tracks=_undercarriage(rng).counted_as(WHEELBASE),
        body=_house(rng),
        boom=together(boom).counted_as(UPPER_ARM),
        stick=slab(stick, -0.75 * half, 0.75 * half, Coat.ARM).counted_as(FOREARM),
        tool=_breaker(tool_m) if with_breaker else _bucket(rng, tool_m),
        boom_foot=(rng.uniform(0.1, 0.9), -0.15, 0.42),
        boom_m=boom_m,
        stick_m=stick_m,
        tool_m=tool_m,
        bend_m=bend_m,
    )


def with_bucket(rig: Rig, rng: Generator) -> Rig:
    """Buckets are changed on site, and come in many widths."""
    tool_m = rng.uniform(1.0, 1.6)
    return replace(rig, tool=_bucket(rng, tool_m), tool_m=tool_m)


def _bucket(rng: Generator, length_m: float) -> Mesh:
    half, deep = rng.uniform(0.25, 0.8), rng.uniform(0.55, 0.8) * length_m
    turn = np.linspace(0, 0.8 * np.pi, 7)
    back = [(-deep * np.sin(a) ** 0.8, 0.36 * length_m * (1 - np.cos(a)) - 0.1) for a in turn]
    outline = [*back, (0, 0.9 * length_m)]
    pieces = [slab(outline, y - 0.02, y + 0.02, Coat.TOOL) for y in (-half, half)]
    pieces += [
        slab([a, b, (b[0] + 0.03, b[1] + 0.02), (a[0] + 0.04, a[1])], -half, half, Coat.TOOL)
        for a, b in pairwise(outline)
    ]
    teeth = np.linspace(-half, half, rng.integers(4, 7)) if rng.random() < 0.8 else np.zeros(0)
    pieces += [
        rod((-0.05, y, 0.85 * length_m), (0.08, y, 1.08 * length_m), 0.06, Coat.TOOL, 0.3)
        for y in teeth
    ]
    return together(pieces).counted_as(BUCKET)


def _breaker(length_m: float) -> Mesh:
    housing = block((-0.3, -0.2, -0.1), (0.15, 0.2, 0.7 * length_m), Coat.TOOL)
    chisel = rod((-0.07, 0, 0.7 * length_m), (-0.07, 0, length_m), 0.06, Coat.STEEL, 0.5)
    return together([housing, chisel]).counted_as(BREAKER)


def _undercarriage(rng: Generator) -> Mesh:
    long, wide, high = rng.uniform((1.3, 1.0, 0.65), (2.2, 1.5, 0.95))
    pieces = [block((-0.9, -0.8, 0.35), (0.9, 0.8, _DECK_M), Coat.DARK)]
    has_wheels = rng.random() < 0.2
    for side in (-1, 1):
        outer, inner = side * wide, side * (wide - 0.55)
        if has_wheels:
            for x in (-0.7 * long, 0.7 * long):
                pieces.append(rod((x, inner, 0.52), (x, outer, 0.52), 0.55, Coat.DARK))
                pieces.append(rod((x, inner, 0.52), (x, outer * 1.02, 0.52), 0.26, Coat.BODY))
            continue
        loop = [(long - 0.3, 0), (long, 0.3 * high), (long, 0.7 * high), (long - 0.3, high)]
        pieces.append(slab([*loop, *[(-x, z) for x, z in loop]], inner, outer, Coat.DARK))
        pieces.append(block((0.5 - long, inner, 0.3), (long - 0.5, outer * 1.02, 0.55), Coat.TOOL))
        pieces += [
            block((x, inner, high), (x + 0.07, outer, high + 0.04), Coat.TOOL)
            for x in np.linspace(0.3 - long, long - 0.35, 8)
        ]
    return together(pieces)


def _house(rng: Generator) -> Mesh:
    tail, wide, hood, roof = rng.uniform((1.2, 1.05, 0.7, 1.55), (2.8, 1.5, 1.4, 2.0))
    rear, front, inner = rng.uniform(-0.7, -0.3), rng.uniform(0.9, 1.3), 0.2
    engine = [(rear, 0.1), (rear, hood), (0.3 - tail, hood), (-tail, 0.7 * hood), (-tail, 0.1)]
    house = [
        block((-tail + 0.1, -wide, -0.1), (front, wide, 0.1), Coat.TRIM),
        slab(engine, -wide, wide, Coat.BODY),
        slab([(rear, 0.1), (rear, hood), (0.3, hood), (front, 0.1)], -wide, -0.5, Coat.BODY),
        block(
            (0.5 - tail, -wide - 0.02, 0.5 * hood), (rear - 0.1, wide + 0.02, 0.8 * hood), Coat.TRIM
        ),
        block((0.4 - tail, -0.6, hood), (rear - 0.1, 0.6, hood + 0.15), Coat.DARK),
        rod((0.6 - tail, -0.8, hood), (0.6 - tail, -0.8, hood + 0.6), 0.06, Coat.DARK),
    ]
    sill, top = rng.uniform(0.5, 0.85), roof - 0.12
    shell = [(rear, 0.1), (rear, roof), (front - 0.3, roof), (front, sill), (front, 0.1)]
    door = [(0.1, sill), (0.1, top), (front - 0.36, top), (front - 0.1, sill)]
    screen = [(front + 0.02, 0.3), (front + 0.02, sill), (front - 0.25, top), (front - 0.4, 0.3)]
    cab = [
        slab(shell, inner, wide, Coat.TRIM),
        slab(door, inner - 0.02, wide + 0.02, Coat.GLASS),
        block((rear + 0.1, inner - 0.02, sill), (0, wide + 0.02, top), Coat.GLASS),
        slab(screen, inner + 0.08, wide - 0.08, Coat.GLASS),
        block((rear - 0.02, inner + 0.1, 1), (0, wide - 0.1, top), Coat.GLASS),
    ]
    return together([together(house).counted_as(BODY), together(cab).counted_as(CABIN)])


def zx120(urdf: Path) -> Rig:
    """From the OPERA project's URDF and meshes, which come with no texture and no separate cab."""
    import trimesh

    robot = ElementTree.parse(urdf)

    def origin(path: str, name: str) -> list[float]:
        element = robot.find(f"{path}/origin")
        return [
            float(x) for x in (element.attrib[name] if element is not None else "0 0 0").split()
        ]

    def link(name: str, coat: Coat, part: int) -> Mesh:
        visual = f"link[@name='{name}_link']/visual"
        file = robot.findall(f"{visual}/geometry/mesh")[0].attrib["filename"]
        shape = trimesh.load_mesh(urdf.parent / file, ignore_broken=True)
        shape.merge_vertices(merge_tex=True, merge_norm=True)
        turn = 0 if name == "body" else origin(visual, "rpy")[1]
        whole = mesh(np.array(shape.vertices), np.array(shape.faces), coat).counted_as(part)
        pieces = trimesh.graph.connected_component_labels(shape.face_adjacency, len(shape.faces))
        if name == "body":
            x, y, z = shape.triangles_center.T
            is_cab = (x > -0.76) & (y > 0.215) & (z > 0.085)
            is_pane = is_cab & (z > 0.65) & (z < 1.7) & (shape.area_faces > 0.004)
            whole.coats[np.bincount(pieces, shape.area_faces)[pieces] < 2.5] = Coat.DARK
            whole.coats[is_cab | (z < 0.085)] = Coat.TRIM
            whole.coats[is_pane], whole.parts[is_cab] = Coat.GLASS, CABIN
        return whole.placed(frame(pitch=turn))

    x, y, z = origin("joint[@name='boom_joint']", "xyz")
    return Rig(
        tracks=link("track", Coat.DARK, WHEELBASE),
        body=link("body", Coat.BODY, BODY),
        boom=link("boom", Coat.ARM, UPPER_ARM),
        stick=link("arm", Coat.ARM, FOREARM),
        tool=link("bucket", Coat.TOOL, BUCKET),
        boom_foot=(x, y, z),
        boom_m=origin("joint[@name='arm_joint']", "xyz")[2],
        stick_m=origin("joint[@name='bucket_joint']", "xyz")[2],
        tool_m=origin("joint[@name='bucket_end_joint']", "xyz")[2],
        bend_m=0.85,
    )


def found_in(folders: Sequence[Path]) -> list[Rig]:
    return [zx120(urdf) for folder in folders for urdf in sorted(folder.rglob("zx120.urdf"))]
