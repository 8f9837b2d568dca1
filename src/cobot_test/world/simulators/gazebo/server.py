"""Runs under Gazebo's own Python, which has nothing of ours: it steps the world as it is told.

The first request describes the world. Each later one is answered with the state that Gazebo then
has, and with the data of each topic that is due.
"""

import json
import os
import queue
import sys
import time
from array import array
from multiprocessing.connection import Connection
from typing import Any

import gz.math as geometry
import gz.sim as sim
from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.image_pb2 import Image
from gz.msgs.laserscan_pb2 import LaserScan
from gz.msgs.light_pb2 import Light
from gz.msgs.visual_pb2 import Visual
from gz.transport import Node

Message = dict[str, Any]
PATIENCE = 3_600_000  # ms; it is our parent's timeout that ends a stall
IDLE: Message = {"due": []}


class Stream:
    """One topic of a sensor. Gazebo draws a sensor only while someone listens to it.

    A camera's trigger will not do: after a scan Gazebo draws once more, on its own thread, and
    that pass can use up a trigger that was meant for a later step.
    """

    def __init__(self, node: Node, topic: str) -> None:
        self._node, self.topic = node, topic
        self._kind = Image if topic.endswith("image") else LaserScan
        self._messages = queue.SimpleQueue[Any]()

    def listen(self) -> None:
        self._node.subscribe(self._kind, self.topic, self._messages.put)

    def data(self, stamp: float) -> bytes:
        """What was taken at that time. If it never comes, our parent's timeout ends us."""
        while True:
            message = self._messages.get()
            if abs(message.header.stamp.sec + message.header.stamp.nsec / 1e9 - stamp) < 2e-6:
                return message.data if self._kind is Image else array("d", message.ranges).tobytes()


class Server:
    def __init__(self, world: Message) -> None:
        self._world = world
        self._fixture = sim.TestFixture(world["file"])
        self._fixture.on_pre_update(self._before_step)
        self._fixture.on_post_update(self._after_step)
        self._fixture.finalize()
        self._node = Node()
        self._streams = [Stream(self._node, topic) for topic in world["topics"]]
        self._joints: list[Any] = []
        self._painted: dict[int, list[float]] = {}
        self._run(IDLE)
        # The renderer starts on a thread of its own, and makes the sensors some steps later.
        while not set(world["topics"]) <= set(self._node.topic_list()):
            self._run(IDLE)
            time.sleep(0.01)
        self.answer({"due": range(len(self._streams))})  # the first image is black

    def answer(self, request: Message) -> list[bytes]:
        for number, light in enumerate(request.get("lights", ())):
            self._shine(f"light{number}", light)
        for number, paint in enumerate(request.get("paints", ())):
            if self._painted.get(number) != paint:
                self._paint(number, paint)
        self._run(request)
        data = [self._streams[number].data(self._time) for number in request["due"]]
        for number in request["due"]:
            self._node.unsubscribe(self._streams[number].topic)
        return [json.dumps(self._state).encode(), *data]

    def _run(self, request: Message) -> None:
        self._request, self._left = request, self._world["steps"]
        if not self._fixture.server().run(True, self._left, False) or self._left:
            raise RuntimeError("the world did not step")

    def _shine(self, name: str, light: Message) -> None:
        lamp = Light(name=name, type=Light.DIRECTIONAL, intensity=light["intensity"])
        lamp.cast_shadows = light["shadows"]
        lamp.direction.x, lamp.direction.y, lamp.direction.z = light["direction"]
        if light["position"]:
            place = lamp.pose.position
            place.x, place.y, place.z = light["position"]
            lamp.pose.orientation.w, lamp.type, lamp.range = 1.0, Light.POINT, 1000.0
            lamp.attenuation_constant, lamp.attenuation_quadratic = 0.5, 0.5 / place.z**2
        _set(lamp.diffuse, light["colour"])
        self._call("light_config", lamp)

    def _paint(self, number: int, paint: list[float]) -> None:
        visual = Visual(id=self._visuals[number])
        _set(visual.material.diffuse, paint[:3])
        _set(visual.material.emissive, paint[3:])
        self._call("visual_config", visual)
        self._painted[number] = paint

    def _call(self, service: str, message: Any) -> None:
        arrived, reply = self._node.request(
            f"/world/cell/{service}", message, type(message), Boolean, PATIENCE
        )
        if not (arrived and reply.data):
            raise RuntimeError(f"the service {service} refused a request")

    def _find_entities(self, ecm: Any) -> None:
        world, count = sim.World(sim.world_entity(ecm)), self._world["joints"]

        def model(name: str) -> Any:
            return sim.Model(world.model_by_name(ecm, name))

        def link(owner: str, name: str) -> Any:
            return sim.Link(model(owner).link_by_name(ecm, name))

        movers, arm = [f"mover{n}" for n in range(self._world["movers"])], model("arm")
        self._links = [link("arm", f"link{n}") for n in range(count + 1)]
        self._joints = [sim.Joint(arm.joint_by_name(ecm, f"joint{n + 1}")) for n in range(count)]
        for joint in self._joints:
            joint.enable_position_check(ecm, True)
            joint.enable_velocity_check(ecm, True)
        self._movers = [model(name) for name in movers]
        self._placed = [link(name, "link") for name in movers]
        self._visuals = [
            link(owner, name).visual_by_name(ecm, visual)
            for owner, name, visual in self._world["visuals"]
        ]

    def _before_step(self, info: Any, ecm: Any) -> None:
        if not self._joints:
            self._find_entities(ecm)
        request = self._request
        if "velocities" in request:
            self._drive(request, ecm)
            self._place(request, ecm)
        for number in request["due"] if self._left == 1 else ():
            self._streams[number].listen()

    def _drive(self, request: Message, ecm: Any) -> None:
        velocities = list(request["velocities"])
        if self._left == self._world["steps"] and "positions" in request:
            for joint, position in zip(self._joints, request["positions"], strict=True):
                joint.reset_position(ecm, [position])
                joint.reset_velocity(ecm, [0.0])
        else:  # DART has no mimic joints, so each is steered to where its leader puts it.
            for place, leader, multiplier, offset in self._world["followers"]:
                [own], [led] = (self._joints[n].position(ecm) for n in (place, leader))
                velocities[place] += (multiplier * led + offset - own) / self._world["step"]
        for joint, velocity in zip(self._joints, velocities, strict=True):
            joint.set_velocity(ecm, [velocity])

    def _place(self, request: Message, ecm: Any) -> None:
        carried = request["carried"]
        if carried is not None and self._left == 2:
            self._hand_before = self._links[-1].world_pose(ecm)
        if self._left > 1:
            return
        for number, *pose in request["moved"]:
            self._movers[int(number)].set_world_pose_cmd(ecm, geometry.Pose3d(*pose))
        if carried is not None:  # It is placed before the last step, where that will take the tool.
            hand = self._links[-1].world_pose(ecm)
            if "positions" not in request:
                hand = hand * self._hand_before.inverse() * hand
            held = hand * geometry.Pose3d(*self._world["tool"], 0, 0, 0)
            if not self._world["part_turns"]:
                held = geometry.Pose3d(held.x(), held.y(), held.z(), 0, 0, 0)
            self._movers[carried].set_world_pose_cmd(ecm, held)

    def _after_step(self, info: Any, ecm: Any) -> None:
        self._left -= 1
        if self._left == 0:
            self._time = info.sim_time.total_seconds()
            self._state = {
                "positions": [q for joint in self._joints for q in joint.position(ecm)],
                "velocities": [v for joint in self._joints for v in joint.velocity(ecm)],
                "poses": [_pose(link, ecm) for link in (*self._links, *self._placed)],
            }


def _pose(link: Any, ecm: Any) -> list[float]:
    pose = link.world_pose(ecm)
    turn = pose.rot()
    return [pose.x(), pose.y(), pose.z(), turn.w(), turn.x(), turn.y(), turn.z()]


def _set(colour: Any, rgb: list[float]) -> None:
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
