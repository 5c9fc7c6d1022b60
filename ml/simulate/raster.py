"""A small software renderer: it needs no GPU or display, and knows which pixel shows which part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from ml.detection.boxes import Floats, Pixels
from ml.simulate.solids import Mesh, together

_NEAREST_M = 0.5
_NOISE = np.random.default_rng(0).random((16, 16, 16))


@dataclass(frozen=True)
class Camera:
    position: Floats
    target: Floats
    focal: float  # in widths of the picture
    size: tuple[int, int]  # width, height

    @property
    def axes(self) -> Floats:
        """Its right, down and ahead, as rows."""
        ahead = (self.target - self.position) / np.linalg.norm(self.target - self.position)
        right = np.array([ahead[1], -ahead[0], 0]) / np.hypot(ahead[0], ahead[1])
        down = np.array([-ahead[2] * right[1], ahead[2] * right[0], -np.hypot(*ahead[:2])])
        return np.array([right, down, ahead])

    def project(self, points: Floats) -> Floats:
        """(n, 3) -> x and y in pixels, and the distance ahead, (n, 3)"""
        seen = (points - self.position) @ self.axes.T
        seen[:, :2] *= self.focal * self.size[0] / np.maximum(seen[:, 2:], _NEAREST_M)
        seen[:, :2] += np.divide(self.size, 2)
        return seen


@dataclass(frozen=True)
class Paint:
    palette: Floats  # (coats, 3), from 0 to 255
    dirt: float  # from 0 to 1


@dataclass(frozen=True)
class Light:
    sun: Floats  # a unit vector towards it
    direct: float  # the share of light that comes straight from it
    soil: Floats  # the colour of dirt


def visible_boxes(
    things: Sequence[Mesh], camera: Camera, parts: int, floor_m: float
) -> tuple[Floats, Floats]:
    """The box around what shows of each part, (parts, 4), and how many pixels show, (parts,).

    Nothing shows below `floor_m`: that is how far the camera sees into a trench.
    """
    whole = together(things)
    faces = _nearest_faces(camera.project(whole.vertices), whole, camera.size, floor_m)
    return _extents(faces, whole.parts, parts)


def depths(things: Sequence[Mesh], camera: Camera) -> tuple[Floats, NDArray[np.integer]]:
    """For each pixel: how far ahead its thing is, and which that is. Infinity and -1 for none."""
    whole = together(thing.counted_as(number) for number, thing in enumerate(things))
    everywhere = np.ones(len(whole.vertices))
    faces, near = _rasterise(camera.project(whole.vertices), everywhere, whole.faces, *camera.size)
    with np.errstate(divide="ignore"):
        return 1 / near, np.where(faces < 0, -1, whole.parts[faces])


def draw(
    backdrop: Pixels,
    things: Sequence[tuple[Mesh, Paint]],
    camera: Camera,
    light: Light,
    floor_m: float,
) -> Pixels:
    """Drawn twice as large and then shrunk, which smooths the edges."""
    whole = together(mesh for mesh, _ in things)
    screen = camera.project(whole.vertices)
    low = np.floor(screen[:, :2].min(0)).clip(0, camera.size).astype(int)
    high = np.ceil(screen[:, :2].max(0)).clip(0, camera.size).astype(int)
    picture = _shadowed(backdrop, whole, camera, light)
    if (high <= low).any():
        return picture
    screen[:, :2] = (screen[:, :2] - low) * 2
    patch = picture[low[1] : high[1], low[0] : high[0]]
    large = cv2.resize(patch, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    _shade(
        large,
        _nearest_faces(screen, whole, (large.shape[1], large.shape[0]), floor_m),
        screen,
        whole.vertices,
        whole.grain,
        whole.faces,
        np.concatenate([paint.palette[mesh.coats] for mesh, paint in things]),
        np.concatenate([np.full(len(mesh.faces), paint.dirt) for mesh, paint in things]),
        (camera.position, light.sun, light.soil),
        light.direct,
        _NOISE,
    )
    patch[:] = cv2.resize(large, patch.shape[1::-1], interpolation=cv2.INTER_AREA)
    return picture


def _shadowed(backdrop: Pixels, whole: Mesh, camera: Camera, light: Light) -> Pixels:
    cast = whole.vertices - whole.vertices[:, 2:].clip(0) * light.sun / light.sun[2]
    screen = camera.project(cast) * (0.5, 0.5, 1)
    half = (camera.size[0] // 2, camera.size[1] // 2)
    is_shade = _nearest_faces(screen, whole, half, -np.inf) >= 0
    lit = np.where(is_shade, np.uint8(255 * (0.85 - 0.6 * light.direct)), np.uint8(255))
    lit = cv2.cvtColor(cv2.resize(cv2.blur(lit, (2, 2)), camera.size), cv2.COLOR_GRAY2RGB)
    return cv2.multiply(backdrop, lit, scale=1 / 255)


def _nearest_faces(
    screen: Floats, whole: Mesh, size: tuple[int, int], floor_m: float
) -> NDArray[np.int32]:
    return _rasterise(screen, whole.vertices[:, 2] - floor_m, whole.faces, size[0], size[1])[0]


@numba.njit(cache=True, error_model="numpy")
def _weights(xs: Any, ys: Any, x: float, y: float) -> tuple[float, ...]:
    """How much of each corner a point of a triangle has."""
    ax, ay = xs[0], ys[0]
    bx, by, cx, cy = xs[1] - ax, ys[1] - ay, xs[2] - ax, ys[2] - ay
    per_area = 1 / (bx * cy - by * cx + 1e-12)
    of_b = ((x - ax) * cy - (y - ay) * cx) * per_area
    of_c = (bx * (y - ay) - by * (x - ax)) * per_area
    return 1 - of_b - of_c, of_b, of_c


@numba.njit(cache=True, error_model="numpy")
def _row(xs: Any, ys: Any, y: float) -> tuple[float, float]:
    """Where a row of the picture enters and leaves a triangle."""
    left, right = 1e9, -1e9
    for start, end in ((0, 1), (1, 2), (2, 0)):
        if (ys[start] <= y) != (ys[end] <= y):
            x = xs[start] + (y - ys[start]) * (xs[end] - xs[start]) / (ys[end] - ys[start])
            left, right = min(left, x), max(right, x)
    return left, right


@numba.njit(cache=True, error_model="numpy")
def _rasterise(screen: Any, heights: Any, faces: Any, width: int, height: int) -> Any:
    nearest = np.full((height, width), -1, np.int32)
    nearness = np.zeros((height, width), np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        if min(screen[a, 2], screen[b, 2], screen[c, 2]) < _NEAREST_M:
            continue
        xs = screen[a, 0], screen[b, 0], screen[c, 0]
        ys = screen[a, 1], screen[b, 1], screen[c, 1]
        to_a, to_b, to_c = 1 / screen[a, 2], 1 / screen[b, 2], 1 / screen[c, 2]
        up_a, up_b, up_c = heights[a], heights[b], heights[c]
        for y in range(max(int(min(ys) + 0.5), 0), min(int(max(ys) + 0.5), height)):
            left, right = _row(xs, ys, y + 0.5)
            for x in range(max(int(left + 0.5), 0), min(int(right + 0.5), width)):
                u, v, w = _weights(xs, ys, x + 0.5, y + 0.5)
                near = u * to_a + v * to_b + w * to_c
                if near > nearness[y, x] and u * up_a + v * up_b + w * up_c >= 0:
                    nearness[y, x], nearest[y, x] = near, face
    return nearest, nearness


@numba.njit(cache=True)
def _extents(nearest: Any, parts: Any, count: int) -> Any:
    boxes, shown = np.zeros((count, 4)), np.zeros(count)
    boxes[:, :2] = np.inf
    for y in range(nearest.shape[0]):
        for x in range(nearest.shape[1]):
            if nearest[y, x] >= 0:
                part = parts[nearest[y, x]]
                boxes[part, 0], boxes[part, 1] = min(boxes[part, 0], x), min(boxes[part, 1], y)
                boxes[part, 2], boxes[part, 3] = max(boxes[part, 2], x + 1), y + 1
                shown[part] += 1
    return boxes, shown


@numba.njit(cache=True, fastmath=True)
def _smooth(noise: Any, x: float, y: float, z: float) -> float:
    i, j, k = int(x + 4096), int(y + 4096), int(z + 4096)
    u, v, w = x + 4096 - i, y + 4096 - j, z + 4096 - k
    total = 0.0
    for corner in range(8):
        di, dj, dk = corner & 1, corner >> 1 & 1, corner >> 2
        weight = (u if di else 1 - u) * (v if dj else 1 - v) * (w if dk else 1 - w)
        total += weight * noise[i + di & 15, j + dj & 15, k + dk & 15]
    return total


@numba.njit(cache=True, error_model="numpy")
def _lighting(a: Any, b: Any, c: Any, eye: Any, sun: Any, direct: float) -> float:
    x, y, z = _cross(b[0] - a[0], b[1] - a[1], b[2] - a[2], c[0] - a[0], c[1] - a[1], c[2] - a[2])
    facing = x * (eye[0] - a[0]) + y * (eye[1] - a[1]) + z * (eye[2] - a[2])
    unit = np.sign(facing) / (np.sqrt(x * x + y * y + z * z) + 1e-12)
    sunlit = max(unit * (x * sun[0] + y * sun[1] + z * sun[2]), 0.0)
    return (1 - 0.6 * direct) * (0.78 + 0.32 * z * unit) + 0.9 * direct * sunlit


@numba.njit(cache=True)
def _cross(x: float, y: float, z: float, u: float, v: float, w: float) -> tuple[float, ...]:
    return y * w - z * v, z * u - x * w, x * v - y * u


@numba.njit(cache=True, error_model="numpy", fastmath=True)
def _shade(
    picture: Any,
    nearest: Any,
    screen: Any,
    vertices: Any,
    grain: Any,
    faces: Any,
    colours: Any,
    dirt: Any,
    setting: Any,
    direct: float,
    noise: Any,
) -> None:
    eye, sun, soil = setting
    lit = np.full(len(faces), -1.0)
    for y in range(nearest.shape[0]):
        for x in range(nearest.shape[1]):
            face = nearest[y, x]
            if face < 0:
                continue
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            if lit[face] < 0:
                lit[face] = _lighting(vertices[a], vertices[b], vertices[c], eye, sun, direct)
            xs = screen[a, 0], screen[b, 0], screen[c, 0]
            ys = screen[a, 1], screen[b, 1], screen[c, 1]
            u, v, w = _weights(xs, ys, x + 0.5, y + 0.5)
            gx = u * grain[a, 0] + v * grain[b, 0] + w * grain[c, 0]
            gy = u * grain[a, 1] + v * grain[b, 1] + w * grain[c, 1]
            gz = u * grain[a, 2] + v * grain[b, 2] + w * grain[c, 2]
            coarse = _smooth(noise, 1.7 * gx, 1.7 * gy, 1.7 * gz)
            fine = _smooth(noise, 9 * gx, 9 * gy, 9 * gz)
            mud = min(max(2.5 * (0.65 * coarse + 0.35 * fine + 0.6 * dirt[face] - 0.85), 0.0), 0.9)
            bright = lit[face] * (1 + (0.15 + 0.6 * dirt[face]) * (fine + coarse - 1))
            for k in range(3):
                picture[y, x, k] = min(bright * (colours[face, k] * (1 - mud) + soil[k] * mud), 255)
