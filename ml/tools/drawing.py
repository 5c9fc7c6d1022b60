"""Pictures of a map and of its pins."""

import cv2
import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from ml.detection import boxes
from ml.detection.boxes import Floats, Pixels
from ml.tools import crops, locating
from ml.tools.finding import Tool
from ml.tools.maps import Map

_PLAN_PX, _COLOURS = 1000, 32
_FLOOR_M, _HEADROOM_M = 0.08, 1.8
_BOX = (255, 214, 0)


def plan(its: Map) -> tuple[Pixels, Floats]:
    """From above, as RGBA, and the box that it covers. Only floor that was seen is opaque."""
    is_low = (its.points[:, 2] < _HEADROOM_M) | (not its.has_floor)
    points, colours = its.points[is_low], coloured(its.points, its.colours)[is_low]
    low, high = np.quantile(points[:: len(points) // 50_000 + 1, :2], (0.001, 0.999), 0)
    spacing_m = np.median(
        KDTree(points[:, :2]).query(points[:: len(points) // 500 + 1, :2], 6)[0][:, -1]
    )
    cell_m = max((high - low).max() / _PLAN_PX, float(spacing_m), 0.002)
    low, size = low - 4 * cell_m, np.ceil((high - low) / cell_m).astype(int) + 8
    cells = ((points[:, :2] - low) / cell_m).astype(int)
    order = np.argsort(points[:, 2])
    order = order[((cells[order] >= 0) & (cells[order] < size)).all(1)]
    (x, y), heights = cells[order].T, points[order, 2]
    picture, floor = np.zeros((size[1], size[0], 4), np.uint8), np.zeros(size[::-1], np.uint8)
    picture[y, x] = np.column_stack([colours[order], np.full(len(x), 150)])
    is_floor = (heights < _FLOOR_M) & its.has_floor
    floor[y[is_floor], x[is_floor]] = 1
    picture = np.where(
        picture[..., 3:] > 0, picture, cv2.morphologyEx(picture, cv2.MORPH_CLOSE, np.ones((3, 3)))
    )
    picture[..., 3][cv2.morphologyEx(floor, cv2.MORPH_CLOSE, np.ones((3, 3))) > 0] = 255
    return picture[::-1], np.concatenate([low, low + size * cell_m])


def coloured(points: Floats, colours: Pixels | None) -> Pixels:
    """By height, where the cloud has no colours of its own."""
    if colours is not None:
        return colours
    low, high = np.quantile(points[:: len(points) // 50_000 + 1, 2], (0.02, 0.98))
    levels = np.interp(points[:, 2], (low, high + 1e-6), (70, 235)).astype(np.uint8)
    return cv2.applyColorMap(levels[:, None], cv2.COLORMAP_VIRIDIS)[:, 0, ::-1]


def by_colour(points: Floats, colours: Pixels) -> tuple[Floats, list[tuple[str, int]]]:
    """Sorted into a few colours, each with its count: a browser draws those far sooner.

    Within a colour they are shuffled, so that it can draw only the first few.
    """
    order = np.random.default_rng(0).permutation(len(points))
    points, colours = points[order], colours[order]
    reduced = Image.fromarray(np.ascontiguousarray(colours[None])).quantize(_COLOURS, kmeans=1)
    numbers, palette = np.array(reduced)[0], np.reshape(reduced.getpalette() or (), (-1, 3))
    counts = enumerate(np.bincount(numbers).tolist())
    groups = [(f"#{bytes(palette[n].tolist()).hex()}", count) for n, count in counts if count]
    return points[np.argsort(numbers, kind="stable")], groups


def evidence(pixels: Pixels, tool: Tool) -> tuple[Pixels, Pixels]:
    """The photo with its box; and a close-up with the heat map, and the pixels that placed it."""
    boxed, size = pixels.copy(), pixels.shape[1::-1]
    x1, y1, x2, y2 = tool.box.round().astype(int).tolist()
    cv2.rectangle(boxed, (x1, y1), (x2, y2), _BOX, max(size) // 350 + 1)
    half = max(0.75 * float(boxes.sizes(tool.box).max()), 16)
    around = (boxes.centres(tool.box) + np.array([[-half], [half]])).clip(0, size).astype(int)
    (left, top, right, bottom), scale = around.ravel(), 480 / (2 * half)
    close = cv2.resize(pixels[top:bottom, left:right], None, fx=scale, fy=scale)
    box, size = (tool.box - (left, top) * 2) * scale, close.shape[1::-1]
    heat = crops.restored(tool.heat, box, size).clip(0, 1)
    hot = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_JET)[..., ::-1]
    share = (0.15 + 0.4 * heat)[..., None]
    close = (close * (1 - share) + hot * share).astype(np.uint8)
    chosen = crops.restored(locating.REGIONS[locating.DEFAULT](tool), box, size) > 0.5
    edges, _ = cv2.findContours(chosen.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return boxed, cv2.drawContours(close, edges, -1, (255, 255, 255), 2, cv2.LINE_AA)
