"""The shapes of an SDF world or model."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError
from cobot_test.world.poses import compose, pose_of
from cobot_test.world.scene.files.sdf_visuals import link_shapes
from cobot_test.world.scene.files.source import MAX_NESTING, Role, Shape, Source, numbers

_STOCK = ("/sun", "/ground_plane", "/ground plane")  # nearly every world includes these two
_SAME = np.eye(4)[:3]


@dataclass(frozen=True)
class _Frame:
    """`pose` is in the frame that is named `base`."""

    base: str
    pose: Array


@dataclass
class _World:
    """Names are whole, as in ``cell::table::top``, and the world's frame is the empty name."""

    source: Source
    frames: dict[str, _Frame] = field(default_factory=dict)
    links: dict[str, tuple[Element, Path, str]] = field(default_factory=dict)
    static: set[str] = field(default_factory=set)
    joints: list[tuple[str, str, bool]] = field(default_factory=list)
    others: list[Shape] = field(default_factory=list)

    def add(self, model: Element, path: Path, scope: str, static: bool, depth: int) -> None:
        """Adds what a world or a model holds."""
        if depth > MAX_NESTING:
            raise InputError(
                f"its models lie over {MAX_NESTING} deep. See that none includes itself."
            )
        for element in model:
            file, merged = path, element.get("merge", "").lower() in ("true", "1")
            if element.tag == "include":
                if element.findtext("uri", "").strip("/ \n").lower().endswith(_STOCK):
                    continue
                element, file = self._included(element, path, depth)
            name = _within(scope, element.get("name", ""))
            if element.tag == "model":
                while name in self.frames:  # Gazebo renames the second of a name, too
                    name += "'"
                self.frames[name] = _frame(element, scope, scope)
                if element.get("placement_frame"):
                    raise InputError(f"'{name}' has a placement frame. Give its pose without one.")
                fixed = static or element.findtext("static", "").strip().lower() in ("true", "1")
                self.add(element, file, name, fixed, depth + 1)
                if merged:
                    inner = [key for key in self.frames if key.startswith(f"{name}::")]
                    same = {_within(scope, key.removeprefix(f"{name}::")): key for key in inner}
                    self.frames |= {alias: _Frame(key, _SAME) for alias, key in same.items()}
            elif element.tag == "link":
                self.frames[name] = _frame(element, scope, scope)
                self.links[name] = element, path, scope
                self.static |= {name} if static else set()
            elif element.tag == "frame":
                base = _within(scope, element.get("attached_to", ""))
                self.frames[name] = _frame(element, scope, base)
            elif element.tag == "joint":
                parent, child = (
                    _within(scope, element.findtext(k, "")) for k in ("parent", "child")
                )
                self.frames.setdefault(name, _frame(element, scope, child))
                self.joints.append((parent, child, _is_rigid(element)))
            elif element.tag in ("actor", "population"):
                self.others.append(
                    Shape(name, Role.JOINTED if element.tag == "actor" else Role.UNKNOWN)
                )

    def place(self, scope: str, link: str, part: Element) -> Array:
        """The pose in the world of a link's visual or collision."""
        frame = _frame(part, scope, link)
        pose = frame.pose
        for _ in range(len(self.frames) + 1):
            if not frame.base:
                return pose
            if frame.base not in self.frames:
                break
            frame = self.frames[frame.base]
            pose = compose(frame.pose, pose)
        raise InputError(f"the frame '{frame.base}' is missing, or rests on itself. Correct it.")

    def roles(self) -> dict[str, Role]:
        """What is fixed to the world or to a static model stands still."""
        joints = [(self._link(a), self._link(b), rigid) for a, b, rigid in self.joints]
        children = {child for _, child, _ in joints}
        roles = dict.fromkeys(self.links.keys() - children, Role.LOOSE)
        roles |= dict.fromkeys(["", *self.static], Role.FIXED)
        pending = list(roles)
        for parent in pending:
            for above, child, rigid in joints:
                if above == parent and rigid and child not in roles:
                    roles[child] = roles[parent]
                    pending.append(child)
        return roles

    def _link(self, name: str) -> str:
        """The link that a joint means, if it names a model or a frame."""
        for _ in self.frames:
            inner = [link for link in self.links if f"{link}::".startswith(f"{name}::")]
            if not name or inner or name not in self.frames:
                return inner[0] if name and inner else name
            name = self.frames[name].base
        return name

    def _included(self, include: Element, path: Path, depth: int) -> tuple[Element, Path]:
        uri = include.findtext("uri", "").strip().rstrip("/")
        if not uri.lower().endswith((".sdf", ".urdf")):
            name = "model.sdf"
            with suppress(InputError):
                config = self.source.xml(self.source.find(f"{uri}/model.config", path))
                listed = sorted(config.findall("sdf"), key=lambda e: _version(e.get("version", "")))
                name = (listed[-1].text or name).strip() if listed else name
            uri = f"{uri}/{name}"
        file = self.source.find(uri, path)
        root = self.source.xml(file, depth)
        if root.tag != "sdf" or not len(root):
            raise InputError(
                f"it includes {file}, which is no SDF. Make that a fixture of its own."
            )
        model = copy.copy(next((e for e in root if e.tag in ("model", "actor")), root[0]))
        model.set("name", include.findtext("name", model.get("name", "")).strip())
        model.set(
            "placement_frame", include.findtext("placement_frame", model.get("placement_frame", ""))
        )
        model[:0] = [
            *include.findall("pose"),
            *include.findall("static"),
        ]  # the first is the one read
        return model, file


def sdf_shapes(root: Element, path: Path, source: Source) -> Iterator[Shape]:
    top, world = root.find("world"), _World(source)
    world.add(root if top is None else top, path, "", False, 0)
    for saved in root.findall("world/state/model"):  # where things stood when the world was saved
        name = saved.get("name", "")
        if name in world.frames and saved.find("pose") is not None:
            world.frames[name] = _frame(saved, "", "")
    roles = world.roles()
    for name, (link, file, scope) in world.links.items():
        role = roles.get(name, Role.JOINTED)
        yield from link_shapes(link, name, role, file, source, partial(world.place, scope, name))
    yield from world.others


def _within(scope: str, name: str) -> str:
    name = name.strip().removesuffix("__model__").removesuffix("::")
    return "" if name == "world" else "::".join(filter(None, (scope, name)))


def _frame(element: Element, scope: str, base: str) -> _Frame:
    pose = element.find("pose")
    if pose is None:
        return _Frame(base, _SAME)
    base = _within(scope, pose.get("relative_to", "")) if pose.get("relative_to") else base
    if pose.get("rotation_format") == "quat_xyzw":
        values = numbers(pose.text, "a pose", (0, 0, 0, 0, 0, 0, 1))
        turn = Rotation.from_quat(values[3:]).as_matrix() if values[3:].any() else np.eye(3)
        return _Frame(base, np.column_stack([turn, values[:3]]))
    values = numbers(pose.text, "a pose", (0, 0, 0, 0, 0, 0))
    degrees = pose.get("degrees", "").lower() in ("true", "1")
    return _Frame(
        base, pose_of(values[:3], tuple(np.radians(values[3:]) if degrees else values[3:]))
    )


def _is_rigid(joint: Element) -> bool:
    """Before SDF had fixed joints, they were written as hinges with no travel."""
    limits = [joint.findtext(f"axis/limit/{end}") for end in ("lower", "upper")]
    locked = all(text and numbers(text.replace("inf", "1"), "a limit", 1) == 0 for text in limits)
    return joint.get("type") == "fixed" or locked


def _version(text: str) -> list[int]:
    return [int(part) for part in text.split(".") if part.isdecimal()]
