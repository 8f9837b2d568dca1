"""Runs under Gazebo's own Python, which has nothing of ours: it steps the world as it is told.

The first request describes the world. Each later one is answered with the state that Gazebo then
has, and if asked with a colour and a depth image.
"""

import json
import os
import queue
import sys
import time
from multiprocessing.connection import Connection
from typing import Any

import gz.math as geometry
import gz.sim as sim
from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.image_pb2 import Image
from gz.msgs.light_pb2 import Light
from gz.msgs.visual_pb2 import Visual
from gz.transport import Node

Message = dict[str, Any]
PATIENCE = 3_600_000  # ms; it is our parent's timeout that ends a stall


class Server:
    def __init__(self, world: Message) -> None:
        self._world = world
        self._fixture = sim.TestFixture(world["file"])
        self._fixture.on_pre_update(self._before_step)
        self._fixture.on_post_update(self._after_step)
        self._fixture.finalize()
        self._node = Node()
        self._shutter = self._node.advertise("/shutter", Boolean)
        self._images = {name: queue.SimpleQueue[Any]() for name in ("image", "depth_image")}
        for name, images in self._images.items():
            self._node.subscribe(Image, f"/camera/{name}", images.put)
        self._joints: list[Any] = []
        # The renderer starts on a thread of its own, and makes the camera some steps later.
        while not self._shutter.has_connections():
            self._run({"steps": 1, "photograph": False})
            time.sleep(0.01)
        self.answer({"steps": 1, "photograph": True})  # the first image is black

    def answer(self, request: Message) -> list[bytes]:
        if "light" in request:
            self._dress(request["light"], request["clothing"])
        self._run(request)
        images = map(self._image, self._images.values()) if request["photograph"] else ()
        return [json.dumps(self._state).encode(), *images]

    def _run(self, request: Message) -> None:
        self._request, self._left = request, request["steps"]
        if not self._fixture.server().run(True, self._left, False) or self._left:
            raise RuntimeError("the world did not step")

    def _image(self, images: "queue.SimpleQueue[Any]") -> bytes:
        """The one that was taken at the last step. If none comes, our parent's timeout ends us."""
        while True:
            image = images.get()
            if abs(image.header.stamp.sec + image.header.stamp.nsec / 1e9 - self._time) < 2e-6:
                return image.data

    def _dress(self, light: list[float], clothing: list[float]) -> None:
        lamp = Light(name="light", type=Light.DIRECTIONAL, intensity=self._world["intensity"])
        lamp.cast_shadows = self._world["shadows"]
        lamp.direction.x, lamp.direction.y, lamp.direction.z = self._world["light_direction"]
        _paint(lamp.diffuse, light)
        self._call("light_config", lamp)
        for entity in self._clothes:
            visual = Visual(id=entity)
            _paint(visual.material.emissive, [self._world["ambient"] * c for c in clothing])
            _paint(visual.material.diffuse, clothing)
            self._call("visual_config", visual)

    def _call(self, service: str, message: Any) -> None:
        arrived, reply = self._node.request(
            f"/world/cell/{service}", message, type(message), Boolean, PATIENCE
        )
        if not (arrived and reply.data):
            raise RuntimeError(f"the service {service} refused a request")

    def _find_entities(self, ecm: Any) -> None:
        world, count = sim.World(sim.world_entity(ecm)), self._world["joints"]
        arm = sim.Model(world.model_by_name(ecm, "arm"))
        self._links = [sim.Link(arm.link_by_name(ecm, f"link{n}")) for n in range(count + 1)]
        self._joints = [sim.Joint(arm.joint_by_name(ecm, f"joint{n + 1}")) for n in range(count)]
        for joint in self._joints:
            joint.enable_position_check(ecm, True)
            joint.enable_velocity_check(ecm, True)
        names = [*(f"part{n}" for n in range(len(self._world["clothed"]))), "box"]
        *self._parts, self._box = models = [sim.Model(world.model_by_name(ecm, n)) for n in names]
        self._placed = [sim.Link(model.link_by_name(ecm, "link")) for model in models]
        worn = zip(self._placed, self._world["clothed"], strict=False)
        self._clothes = [link.visual_by_name(ecm, "visual0") for link, clothed in worn if clothed]

    def _before_step(self, info: Any, ecm: Any) -> None:
        if not self._joints:
            self._find_entities(ecm)
        request = self._request
        if "velocities" in request:
            self._actuate(request, ecm)
        if request["photograph"] and self._left == 1:
            self._shutter.publish(Boolean(data=True))  # in one process, delivered at once

    def _actuate(self, request: Message, ecm: Any) -> None:
        first = self._left == request["steps"]
        for n, joint in enumerate(self._joints):
            if first and "positions" in request:
                joint.reset_position(ecm, [request["positions"][n]])
                joint.reset_velocity(ecm, [0.0])
            joint.set_velocity(ecm, [request["velocities"][n]])
        if request["box"] is None and self._left == 2:
            self._tool_before = self._tool(ecm)
        if self._left > 1:
            return
        for part, pose in zip(self._parts, request["person"], strict=True):
            part.set_world_pose_cmd(ecm, geometry.Pose3d(*pose))
        # A carried box is placed before the last step, where that step will take the tool.
        box = request["box"] or [
            2 * now - before for now, before in zip(self._tool(ecm), self._tool_before, strict=True)
        ]
        self._box.set_world_pose_cmd(ecm, geometry.Pose3d(*box, 0, 0, 0))

    def _after_step(self, info: Any, ecm: Any) -> None:
        self._left -= 1
        if self._left == 0:
            self._time = info.sim_time.total_seconds()
            self._state = {
                "positions": [q for joint in self._joints for q in joint.position(ecm)],
                "velocities": [v for joint in self._joints for v in joint.velocity(ecm)],
                "poses": [_pose(link, ecm) for link in (*self._links, *self._placed)],
            }

    def _tool(self, ecm: Any) -> list[float]:
        pose = self._links[-1].world_pose(ecm)
        point = pose.pos() + pose.rot().rotate_vector(geometry.Vector3d(*self._world["tool"]))
        return [point.x(), point.y(), point.z()]


def _pose(link: Any, ecm: Any) -> list[float]:
    pose = link.world_pose(ecm)
    turn = pose.rot()
    return [pose.x(), pose.y(), pose.z(), turn.w(), turn.x(), turn.y(), turn.z()]


def _paint(colour: Any, rgb: list[float]) -> None:
    colour.r, colour.g, colour.b, colour.a = *rgb, 1.0


def serve(connection: Connection) -> None:
    server = Server(json.loads(connection.recv_bytes()))
    connection.send_bytes(b"{}")
    while True:
        for part in server.answer(json.loads(connection.recv_bytes())):
            connection.send_bytes(part)


if __name__ == "__main__":
    try:
        serve(Connection(int(sys.argv[1])))
    except BaseException:  # noqa: BLE001 - Gazebo's threads can hang an ordinary exit
        sys.excepthook(*sys.exc_info())
    os._exit(1)
