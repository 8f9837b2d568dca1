"""Writing the elements of an SDF file."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array


def add(parent: Element, tag: str, **attributes: str) -> Element:
    return SubElement(parent, tag, attributes)


def fill(parent: Element, /, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = _text(value)


def place(parent: Element, pose: Array) -> None:
    turn = Rotation.from_matrix(pose[:3, :3]).as_quat()
    add(parent, "pose", rotation_format="quat_xyzw").text = _text((*pose[:3, 3], *turn))


def _text(value: object) -> str:
    return " ".join(map(str, np.ravel(np.array(value)).tolist()))
