"""Reads a camera's calibration from the files that ROS writes."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from cobot_test.core.errors import InputError
from cobot_test.core.settings import fold
from cobot_test.formats.files import read_text
from cobot_test.formats.yaml_file import MAX_BYTES, parse_yaml

MAX_PIXELS = 1920  # along either side of an image
# Our keys, as a calibration file and as a CameraInfo message spell them.
_SPELLINGS = {
    "width": ("image_width", "width"),
    "height": ("image_height", "height"),
    "camera_matrix": ("camera_matrix", "k"),
    "distortion": ("distortion_coefficients", "d"),
    "distortion_model": ("distortion_model",),
}
_REMEDY = "Give the file that camera_calibration saves, or the output of 'ros2 topic echo --once'."


def read_calibration(path: Path) -> dict[str, Any]:
    """The keys of a ``Camera`` that the file gives. They describe the raw, unrectified image."""
    # OpenCV writes a directive and tags of its own, and an echo ends each message with dashes.
    text = re.sub(r"%YAML.*|!!opencv-matrix", "", read_text(path, MAX_BYTES))
    messages = [part for part in re.split(r"(?m)^---\s*$", text) if ":" in part]
    data = parse_yaml(messages[0], str(path)).data if messages else None
    found = {fold(key): value for key, value in data.items()} if isinstance(data, dict) else {}
    keys = {
        ours: found[theirs]
        for ours, spellings in _SPELLINGS.items()
        for theirs in spellings
        if found.get(theirs) not in (None, "")
    }
    # Some releases of camera_calibration name the distortion's model under this key.
    if fold(found.get("camera_model")) in ("fisheye", "equidistant"):
        keys.setdefault("distortion_model", "equidistant")
    for needed in ("camera_matrix", "width", "height", "distortion"):
        if needed not in keys:
            raise InputError(f"{path} has no '{_SPELLINGS[needed][0]}'. {_REMEDY}")
    region = found.get("roi")
    cut = isinstance(region, dict) and any(
        region.get(side) not in (None, 0, keys[side]) for side in ("width", "height")
    )
    if cut or any(found.get(f"binning_{axis}") not in (None, 0, 1) for axis in "xy"):
        raise InputError(
            f"{path} has binning or a region of interest, which are not modelled. Give the "
            "'camera_matrix', 'width' and 'height' of the image as it is delivered."
        )
    return keys


def flattened(matrix: Any) -> Any:
    """A matrix's numbers in one list, whether it is written as rows or with ``data``."""
    if isinstance(matrix, dict):
        matrix = {fold(key): value for key, value in matrix.items()}.get("data", matrix)
    if hasattr(matrix, "tolist"):
        matrix = matrix.tolist()
    if isinstance(matrix, list | tuple) and all(isinstance(row, list | tuple) for row in matrix):
        return [number for row in matrix for number in row]
    return matrix


def resized(keys: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A calibration, for the same camera delivering the `width` or `height` that is given."""
    try:
        size = np.array([keys["width"], keys["height"]], float)
        matrix = np.array(flattened(keys["camera_matrix"]), float).reshape(3, 3)
        wanted = np.array([given.get(side, np.nan) for side in ("width", "height")], float)
    except (TypeError, ValueError):
        return keys | {side: given[side] for side in ("width", "height") if side in given}
    if np.isnan(wanted).all() and size.max() > MAX_PIXELS:
        raise InputError(
            f"its image of {size[0]:g}×{size[1]:g} is too large to draw. Give a 'width' of "
            f"{int(MAX_PIXELS * size[0] / size.max())} or less, and the calibration is scaled."
        )
    if np.isnan(wanted).all() or not (size > 0).all():
        return keys
    scale = np.nanmean(wanted / size)
    wanted = np.where(np.isnan(wanted), np.round(size * scale), wanted)
    if np.abs(size * scale - wanted).max() > 1:
        raise InputError(
            f"it was calibrated at {size[0]:g}×{size[1]:g}. Remove 'width' and 'height', or give "
            "them in that proportion."
        )
    matrix[:2] *= (wanted / size)[:, None]
    matrix[:2, 2] += (wanted / size - 1) / 2
    return keys | {"width": float(wanted[0]), "height": float(wanted[1]), "camera_matrix": matrix}
