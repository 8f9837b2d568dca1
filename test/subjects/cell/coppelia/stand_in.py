"""Stands in for CoppeliaSim's ZeroMQ server: its wire protocol, and the calls that we use.

Signatures, constants and awkward habits are those of version 4.10.
Usage: stand_in.py PORT [PIDS die|stall]. Only the first copy misbehaves, at its 15th step.
"""

import json
import os
import signal
import sys
import threading
import time
from pathlib import Path

import cbor
import numpy as np
import stand_in_scene as objects
import zmq
from stand_in_scene import DEFAULT_SCENE, JOINT, SENSOR, SHAPE, Scene, matrix_of, pose_of

WORLD, ALL, SCENE, APP = -1, -2, -12, -13
STOPPED, PAUSED, RUNNING = 0, 8, 17
CONSTANTS = {
    "handle_scene": SCENE,
    "handle_app": APP,
    "simulation_stopped": STOPPED,
    "sceneobject_shape": SHAPE,
    "sceneobject_joint": JOINT,
    "sceneobject_camera": objects.CAMERA,
    "sceneobject_visionsensor": SENSOR,
    "sceneobject_light": objects.LIGHT,
    "primitiveshape_cuboid": objects.CUBOID,
    "primitiveshape_spheroid": objects.SPHEROID,
    "primitiveshape_capsule": objects.CAPSULE,
    "joint_revolute": 10,
    "jointmode_kinematic": objects.KINEMATIC,
    "colorcomponent_ambient_diffuse": 0,
}
TYPES = {"Bool": bool, "Int": int, "Float": float, "Color": list, "FloatArray": list}


def need(condition, complaint):
    if not condition:
        raise ValueError(complaint)


class Sim:
    """Its methods in camel case are the API."""

    def __init__(self):
        self.app = {"productVersionNb": 4100000, "headlessMode": 1}
        self.tabs = [Scene(DEFAULT_SCENE)]
        self.state, self.time, self.stepping, self.stopping = STOPPED, 0.0, 0, 0
        self.on_step = lambda: None
        for name, kind in TYPES.items():
            setattr(self, f"get{name}Property", lambda h, key, t=kind: self._held(h, key, t)[key])
            setattr(self, f"set{name}Property", lambda *given, t=kind: self._set(*given, t))

    @property
    def _scene(self):
        return self.tabs[-1]

    def _get(self, handle, kind=None):
        need(handle in self._scene.objects, "object does not exist.")
        need(kind in (None, self._scene.objects[handle].type), "object is of the wrong type.")
        return self._scene.objects[handle]

    def _held(self, handle, key, kind):
        owner = self._scene if handle == SCENE else None if handle == APP else self._get(handle)
        held = owner.properties if owner else self.app
        need(type(held.get(key)) is kind, "unknown property.")
        return held

    def _set(self, handle, key, value, kind):
        need(type(value) is kind, "one of the function's argument type is not correct.")
        self._held(handle, key, kind)[key] = value

    def loadScene(self, name):
        need(self.state == STOPPED, "simulation is not stopped.")
        file = name.removesuffix("@keepCurrent")
        need(not file or Path(file).read_bytes().startswith(b"["), "file could not be read.")
        if file == name:
            self.tabs.pop()
        self.tabs.append(Scene(json.loads(Path(file).read_text()) if file else DEFAULT_SCENE))

    def closeScene(self):
        need(self.state == STOPPED, "simulation is not stopped.")
        self.tabs.pop()
        return len(self.tabs) - 1

    def setStepping(self, enable):
        self.stepping = max(0, self.stepping + (1 if enable else -1))

    def startSimulation(self):
        self.state, self.time = RUNNING, 0.0

    def stopSimulation(self, wait=False):
        self.stepping, self.stopping = 0, 0 if self.state == STOPPED else 3

    def getSimulationState(self):
        if self.stopping:
            self.stopping -= 1
            self.state = self.state if self.stopping else STOPPED
        return self.state

    def getSimulationTime(self):
        return self.time

    def step(self):
        self.on_step()
        if self.state == RUNNING:  # without stepping it has run on by itself
            self.time += self._scene.properties["timeStep"] * (1 if self.stepping else 3)
            for part in self._scene.objects.values():
                held = part.properties
                if held.get("dynamic"):
                    part.place(matrix_of([0, 0, -0.1]) @ part.world())
                if held.get("scripted") or held.get("mode") == objects.DYNAMIC:
                    held["position"] += 0.05

    def getObject(self, path, options=None):
        need(path.startswith("/"), "object does not exist, or alias/path is ill formatted.")
        handle = self._scene.find(path.rpartition("/")[2])
        need(handle >= 0 or (options or {}).get("noError"), "object does not exist.")
        return handle

    def getObjectAlias(self, handle, options=-1):
        return ("/" if options > 0 else "") + self._get(handle).alias

    def getObjectType(self, handle):
        return self._get(handle).type

    def getObjectsInTree(self, base, kind=ALL, options=0):
        return [
            handle
            for handle, part in self._scene.objects.items()
            if kind in (ALL, part.type) and (base == SCENE or self._get(base) in part.lineage())
        ]

    def removeObjects(self, handles, delayed=False):
        for handle in handles:
            for child, part in self._scene.objects.items():
                if part.parent is self._get(handle):
                    self.setObjectParent(child, WORLD, True)
            del self._scene.objects[handle]
        self._scene.model = None

    def setObjectParent(self, handle, parent, keep_in_place):
        part = self._get(handle)
        world, part.parent = part.world(), None if parent == WORLD else self._get(parent)
        if keep_in_place:
            part.place(world)
        self._scene.model = None

    def getObjectPose(self, handle):
        return pose_of(self._get(handle).world())

    def setObjectPose(self, handle, pose):
        need(len(pose) == 7 and np.isfinite(pose).all(), "invalid data.")
        self._get(handle).place(matrix_of(pose))

    def getObjectPosition(self, handle):
        return self.getObjectPose(handle)[:3]

    def setObjectPosition(self, handle, position):
        self.setObjectPose(handle, position + self.getObjectPose(handle)[3:])

    def createPrimitiveShape(self, form, sizes, options=0):
        return self._scene.add(SHAPE, form=form, sizes=sizes)

    def setShapeColor(self, handle, name, component, rgb):
        if (name, component) == ("", 0):
            self._get(handle, SHAPE).properties["colour"] = rgb

    def createJoint(self, kind, mode, options, sizes=None):
        need(kind == CONSTANTS["joint_revolute"], "only revolute joints are stood in for.")
        return self._scene.add(JOINT, mode=mode)

    def setJointMode(self, handle, mode):
        self._get(handle, JOINT).properties["mode"] = mode

    def setJointInterval(self, handle, cyclic, interval):
        self._get(handle, JOINT).properties["interval"] = None if cyclic else interval

    def setJointPosition(self, handle, position):
        held = self._get(handle, JOINT).properties
        if held["interval"] is None:
            held["position"] = (position + np.pi) % (2 * np.pi) - np.pi
        else:
            held["position"] = min(max(position, held["interval"][0]), sum(held["interval"]))

    def getJointPosition(self, handle):
        return self._get(handle, JOINT).properties["position"]

    def createVisionSensor(self, options, ints, floats):
        need((len(ints), len(floats)) == (4, 11), "table size is not correct.")
        flags = {"explicit": bool(options & 1), "perspective": bool(options & 2)}
        lens = {"clippingPlanes": floats[:2], "viewAngle": min(floats[2], np.radians(135).item())}
        return self._scene.add(SENSOR, resolution=ints[:2], **flags, **lens)

    def setExplicitHandling(self, handle, flags):
        self._get(handle, SENSOR).properties["explicit"] = bool(flags & 1)

    def getVisionSensorRes(self, handle):
        return self._get(handle, SENSOR).properties["resolution"]

    def handleVisionSensor(self, handle):
        sensor = self._get(handle, SENSOR)
        need(sensor.properties["explicit"], "object not tagged for explicit handling.")
        sensor.properties["drawn"] = self._scene.draw(sensor)
        return 0, [0.0] * 15

    def getVisionSensorImg(self, handle, options=0):
        rgb = self._get(handle, SENSOR).properties["drawn"][0]
        return rgb.tobytes(), self.getVisionSensorRes(handle)

    def getVisionSensorDepth(self, handle, options=0):
        held = self._get(handle, SENSOR).properties
        metres, (near, far) = held["drawn"][1], held["clippingPlanes"]
        depth = metres if options & 1 else (metres - near) / (far - near)
        return depth.tobytes(), held["resolution"]


class StandIn:
    def __init__(self, port="*"):
        self.sim, self.ended = Sim(), threading.Event()
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.REP)
        self._socket.bind(f"tcp://127.0.0.1:{port}")
        self.address = self._socket.last_endpoint.decode()
        self._versions = {}

    def serve(self):
        while not self.ended.is_set():
            if self._socket.poll(20):
                self._socket.send(cbor.dumps(self._answer(cbor.loads(self._socket.recv()))))
        self._context.destroy(0)

    def _answer(self, request):
        name, arguments = request["func"], request["args"]
        try:
            need(self._versions.setdefault(request["uuid"], request.get("ver")) == 2, "version")
            need(request["argsL"] == len(arguments), "argsL")
            if name in ("zmqRemoteApi.require", "_*executed*_"):
                return {"ret": []}
            if name == "zmqRemoteApi.info":
                calls = [
                    n for n in dir(self.sim) if "_" not in n and callable(getattr(self.sim, n))
                ]
                info = {n: {"func": {}} for n in calls}
                return {"ret": [info | {n: {"const": v} for n, v in CONSTANTS.items()}]}
            result = getattr(self.sim, name.removeprefix("sim."))(*arguments)
        except (ValueError, TypeError, KeyError) as error:
            return {"err": f"1: in {name}: {error}_=NL=_"}
        if name == "sim.step":
            return {"func": "_*wait*_", "args": []}
        return {
            "ret": [] if result is None else list(result) if type(result) is tuple else [result]
        }


if __name__ == "__main__":
    stand_in = StandIn(sys.argv[1])
    if sys.argv[2:]:
        pids, how = Path(sys.argv[2]), sys.argv[3]
        steps = iter(range(100 if pids.exists() else 1, 10**6))
        with pids.open("a") as file:
            print(os.getpid(), file=file)

        def misbehave():
            if next(steps) == 15:
                os.kill(os.getpid(), signal.SIGKILL) if how == "die" else time.sleep(600)

        stand_in.sim.on_step = misbehave
    stand_in.serve()
