"""The cell from above: fixtures, waypoints, the person's way, and what the camera covers."""

from itertools import product

import numpy as np
from PIL import Image, ImageDraw

from cobot_test.core.arrays import Array
from cobot_test.subjects.cell.route import carried_to
from cobot_test.world.drawing.film import GREEN, INK, font
from cobot_test.world.drawing.view import BACKGROUND, Rgb
from cobot_test.world.paper_scene import Scene
from cobot_test.world.poses import rotation
from cobot_test.world.scene.solid import Block

SHOULDERS = 1.4  # m; the camera's field is drawn at this height
BLUE: Rgb = (30, 90, 200)
_FINER = 2  # it is drawn larger and then reduced, for smooth lines


def floor_plan(scene: Scene, size: tuple[int, int]) -> Image.Image:
    way = np.array([scene.person_start, *scene.person_via, scene.person_stand, carried_to(scene)])
    path = np.array(scene.waypoints)[:, :2]
    shown = np.vstack([way, path, scene.robot.position[:2]])
    low, high = shown.min(axis=0) - 0.9, shown.max(axis=0) + 0.9
    extent = _FINER * np.array(size)
    scale = np.min(extent / (high - low))

    def pixels(points: Array) -> Array:
        return (points - (low + high) / 2) * (scale, -scale) + extent / 2

    image = Image.new("RGB", tuple(extent.tolist()), BACKGROUND)
    pen = ImageDraw.Draw(image, "RGBA")

    def mark(point: Array, text: str, colour: Rgb) -> None:
        x, y = pixels(point).tolist()
        pen.ellipse((x - 7, y - 7, x + 7, y + 7), colour)
        pen.text((x + 12, y - 6), text, colour, font(13 * _FINER), "lb", stroke_width=3,
                 stroke_fill=BACKGROUND)  # fmt: skip

    points = np.stack(np.meshgrid(*map(np.arange, extent)), axis=-1)
    covered = _in_view(scene, (points - extent / 2) / (scale, -scale) + (low + high) / 2)
    image.paste((214, 236, 222), mask=Image.fromarray(covered))
    for block in sorted(scene.fixtures, key=lambda block: block.centre[2] + block.size[2] / 2):
        if block.centre[2] > 0:
            red, green, blue = (round(255 * channel) for channel in block.colour)
            outline = pixels(_outline(block)).ravel().tolist()
            pen.polygon(outline, (red, green, blue, 80), (*INK, 150), 2)
    pen.line(pixels(way).ravel().tolist(), BLUE, 4)
    pen.line(pixels(path).ravel().tolist(), INK, 4)
    mark(way[0], "waits", BLUE)
    mark(way[-2], "reaches", BLUE)
    mark(np.array(scene.robot.position[:2]), "base", INK)
    names: dict[tuple[float, float], list[str]] = {}
    for name, (x, y, _) in zip(scene.waypoint_names, scene.waypoints, strict=True):
        names.setdefault((x, y), []).append(name)
    for place, together in names.items():
        mark(np.array(place), ", ".join(together), INK)
    bottom = extent[1] - 24
    pen.line((20, bottom, 20 + scale, bottom), INK, 4)
    pen.text((30 + scale, bottom), "1 m", INK, font(13 * _FINER), "lm")
    legend = f"green: in the camera's field at {SHOULDERS:g} m"
    pen.text((extent[0] - 20, bottom), legend, GREEN, font(13 * _FINER), "rm")
    return image.reduce(_FINER)


def _in_view(scene: Scene, places: Array) -> np.ndarray:
    camera = scene.camera
    matrix = camera.projection
    u, v, depth = np.moveaxis(places @ matrix[:, :2].T + matrix[:, 2:] @ (SHOULDERS, 1.0), -1, 0)
    return (u > 0) & (u < camera.width * depth) & (v > 0) & (v < camera.height * depth)


def _outline(block: Block) -> Array:
    corners = np.array(list(product((-0.5, 0.5), repeat=2)))[[0, 1, 3, 2]] * block.size[:2]
    return corners @ rotation((0.0, 0.0, block.yaw))[:2, :2].T + block.centre[:2]
