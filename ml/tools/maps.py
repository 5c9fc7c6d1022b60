"""A scan's cloud, stood on its floor (Open3D). In plan axes the floor is z = 0, and z is up."""

from dataclasses import dataclass

import numpy as np
import open3d
from scipy.ndimage import uniform_filter1d

from ml.detection.boxes import Floats, Pixels
from ml.media.clouds import Cloud
from ml.media.depth import View
from ml.tools.pins import RANGE_M

VOXEL_M = 0.015
AXES = {"y": np.array([0, 1.0, 0]), "-y": np.array([0, -1.0, 0]), "z": np.array([0, 0, 1.0])}
_FLAT_M, _LEVEL = 0.02, 0.9
_SAMPLED = 40_000

PointCloud = open3d.geometry.PointCloud


@dataclass(frozen=True)
class Map:
    points: Floats  # (n, 3), in plan axes
    colours: Pixels | None  # (n, 3)
    to_plan: Floats  # (4, 4), from the scan's axes
    has_floor: bool


class Fusion:
    """Takes only what was near enough to be searched, so that the map shows no more than that."""

    def __init__(self) -> None:
        self.whole, self.fresh, self.ups = PointCloud(), PointCloud(), np.zeros(3)
        self.origin: Floats = np.zeros(3)
        self.count = 0

    def take(self, view: View) -> None:
        if not view.depth:
            return
        places, points = view.depth.every()
        is_near = np.linalg.norm(points, axis=1) <= RANGE_M
        x, y = (places[is_near] * view.size).astype(int).clip(0, np.subtract(view.size, 1)).T
        if view.pose is not None:
            self.ups -= view.pose[:3, 1]
            self.origin = self.origin if self.count else view.pose[:3, 3].round()
        self.count += len(x)
        seen = _cloud(view.in_scan(points[is_near]) - self.origin, view.pixels[y, x])
        self.fresh += seen.voxel_down_sample(VOXEL_M if view.pose is not None else VOXEL_M / 4)
        if len(self.fresh.points) > max(len(self.whole.points), 500_000):
            self.whole, self.fresh = (
                (self.whole + self.fresh).voxel_down_sample(VOXEL_M),
                PointCloud(),
            )

    def map(self, up: str) -> Map | None:
        """None if no frame had depth."""
        whole, is_posed = self.whole + self.fresh, self.ups.any()
        whole = whole.voxel_down_sample(VOXEL_M) if is_posed else whole
        if len(whole.points) < 100:
            return None
        points, colours = _arrays(whole)
        if not is_posed:
            return _stood(points, colours, *_seen_floor(points))
        mostly = np.eye(3)[np.abs(self.ups).argmax()] * np.sign(self.ups)
        return of_cloud(Cloud(points + self.origin, colours, self.count), AXES.get(up, mostly))


def up_of(cloud: Cloud) -> str:
    """Where the format does not say: a room is lower than it is wide."""
    _, y, z = np.ptp(np.quantile(_some(cloud.points), (0.02, 0.98), 0), axis=0)
    return cloud.up or ("y" if y < z else "z")


def of_cloud(cloud: Cloud, up: Floats) -> Map:
    """The floor is the lowest level surface of any size."""
    some = _some(cloud.points)
    middle = np.median(some, 0)
    sample = _cloud(some - middle)
    sample.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(40))
    level = np.asarray(sample.points)[np.abs(np.asarray(sample.normals) @ up) > _LEVEL]
    heights = level @ up
    if len(level) > 100:
        low, high = np.quantile(heights, (0.002, 0.998))
        counts, edges = np.histogram(
            heights, int(min((high - low) / 0.03, 5000)) + 1, (low, high + 0.01)
        )
        counts = uniform_filter1d(counts.astype(float), 3)
        lowest = edges[np.argmax(counts >= 0.15 * counts.max())]
        near = level[(heights > lowest - 0.15) & (heights < lowest + 0.25)]
        if (found := _plane(near)) and abs(found[0] @ up) > 0.98 and found[2] > 0.02 * len(some):
            normal, on_it, _ = found
            return _stood(
                cloud.points, cloud.colours, normal * np.sign(normal @ up), on_it + middle
            )
    bottom = middle + up * np.quantile((some - middle) @ up, 0.02)
    return _stood(cloud.points, cloud.colours, up, bottom, False)


def thinned(its: Map, most: int) -> tuple[Floats, Pixels | None]:
    """Evenly in space, however dense it was near the scanner. A ceiling would hide the room."""
    is_shown = its.points[:, 2] < _ceiling_m(its)
    cloud = _cloud(its.points[is_shown], None if its.colours is None else its.colours[is_shown])
    voxel_m = float(np.ptp(_some(its.points), axis=0).max()) / 2000
    voxel_m = max(voxel_m, float(np.ptp(its.points, axis=0).max()) / 1e8, 1e-4)
    while len(cloud.points) > most:
        cloud = cloud.voxel_down_sample(voxel_m)
        voxel_m *= np.clip((len(cloud.points) / most) ** 0.5, 1.15, 4)
    points, colours = _arrays(cloud)
    return points, None if its.colours is None else colours


def ground(its: Map) -> Floats:
    """The lowest point in each square of the plan, so that a ramp or a step is floor too."""
    side_m = max(0.1, float(np.ptp(_some(its.points)[:, :2], axis=0).max()) / 500)
    points = its.points[np.argsort(its.points[:, 2])]
    x, y = (points[:, :2] // side_m).astype(np.int64).T
    return points[np.unique(x * 2**32 + y, return_index=True)[1]]


def _ceiling_m(its: Map) -> float:
    """Just under a level surface overhead that holds a tenth of the points, if there is one."""
    heights = _some(its.points)[:, 2]
    counts, edges = np.histogram(heights, 40, (2, 8))
    is_large = (counts > 0.1 * len(heights)) & its.has_floor
    return edges[is_large.argmax()] - 0.3 if is_large.any() else np.inf


def _seen_floor(points: Floats) -> tuple[Floats, Floats, bool]:
    """One frame does not say which way is down. Of its large planes, the one that most faces up."""
    left, planes = _some(points), list[tuple[Floats, Floats]]()
    least = 0.12 * len(left)
    while len(planes) < 3 and (found := _plane(left)) and found[2] > least:
        normal, on_it, _ = found
        planes.append((normal * -np.sign(normal @ on_it), on_it))
        left = left[np.abs((left - on_it) @ normal) > 2 * _FLAT_M]
    if planes and (best := min(planes, key=lambda plane: plane[0][1]))[0][1] < 0.2:
        return *best, True
    return np.array([0, -1.0, 0]), points[points[:, 1].argmax()], False


def _plane(points: Floats) -> tuple[Floats, Floats, int] | None:
    """The largest: its normal, its middle, and how many points lie in it."""
    if len(points) < 100:
        return None
    open3d.utility.random.seed(0)
    equation, inside = _cloud(points).segment_plane(_FLAT_M, 3, 200)
    return (equation[:3], points[inside].mean(0), len(inside)) if inside else None


def _stood(
    points: Floats, colours: Pixels | None, up: Floats, on_floor: Floats, has_floor: bool = True
) -> Map:
    along = np.eye(3)[0 if abs(up[0]) < 0.9 else 1]
    north = np.cross(up, along)
    north /= np.linalg.norm(north)
    to_plan = np.eye(4)
    to_plan[:3, :3] = np.cross(north, up), north, up
    to_plan[:3, 3] = -to_plan[:3, :3] @ on_floor
    return Map(
        ((points - on_floor) @ to_plan[:3, :3].T).astype(np.float32), colours, to_plan, has_floor
    )


def _some(points: Floats) -> Floats:
    return points[np.random.default_rng(0).choice(len(points), min(len(points), _SAMPLED), False)]


def _cloud(points: Floats, colours: Pixels | None = None) -> PointCloud:
    cloud = PointCloud(open3d.utility.Vector3dVector(np.ascontiguousarray(points, float)))
    if colours is not None:
        cloud.colors = open3d.utility.Vector3dVector(colours / 255)
    return cloud


def _arrays(cloud: PointCloud) -> tuple[Floats, Pixels]:
    return np.array(cloud.points), (255 * np.asarray(cloud.colors)).round().astype(np.uint8)
