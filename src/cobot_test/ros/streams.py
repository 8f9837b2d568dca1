"""A sensor's reading as dicts shaped like standard ROS messages. No ROS is needed."""

import numpy as np

from cobot_test.core.arrays import Array, Depth
from cobot_test.ros import messages
from cobot_test.ros.messages import Fields
from cobot_test.ros.topics import Outputs
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.sensors.scanner import Scanner
from cobot_test.world.signals import CameraReading, CurtainReading, Reading, ScanReading

JPEG_QUALITY = 95  # that of image_transport
_FLOAT32 = 7  # PointField.datatype
_DEPTH_HEADER = bytes(12)  # compressedDepth's format and two parameters, unused for 16UC1


def stream(kind: str, sensor: Sensor, reading: Reading, outputs: Outputs, stamp: int) -> Fields:
    """`kind` is one of ``topics.STREAM_TYPES``, and `stamp` is in nanoseconds."""
    head = {"header": messages.header(messages.time(stamp), outputs.frames[0])}
    if isinstance(reading, CurtainReading):
        if kind == "blocked":
            return {"data": bool(reading.blocked.any())}
        return head | {"buttons": reading.blocked.astype(np.int32)}
    if isinstance(reading, ScanReading):
        assert isinstance(sensor, Scanner)
        return head | _scan(sensor, reading)
    assert isinstance(sensor, Camera)
    if kind.endswith("_info"):
        return head | _calibration(sensor)
    return head | _picture(kind, sensor, reading, outputs.millimetres)


def _picture(kind: str, camera: Camera, reading: CameraReading, millimetres: bool) -> Fields:
    colour, depth = reading.colour, reading.depth
    if kind.startswith("colour"):
        assert colour is not None
        if kind == "colour":
            return _image(colour.astype(np.uint8, copy=False), "rgb8")
        return {"format": "rgb8; jpeg compressed bgr8", "data": _encoded(".jpg", colour[..., ::-1])}
    assert depth is not None
    if kind == "points":
        return _cloud(camera, depth)
    if kind == "depth_compressed":
        data = np.append(np.frombuffer(_DEPTH_HEADER, np.uint8), _encoded(".png", _whole(depth)))
        return {"format": "16UC1; compressedDepth png", "data": data}
    if millimetres:
        return _image(_whole(depth), "16UC1")
    return _image(depth.astype("<f4", copy=False), "32FC1")


def _image(pixels: np.ndarray, encoding: str) -> Fields:
    height, width = pixels.shape[:2]
    data = np.ascontiguousarray(pixels).view(np.uint8).ravel()
    size = {"height": height, "width": width, "step": len(data) // height}
    return size | {"encoding": encoding, "data": data}


def _whole(metres: Depth) -> np.ndarray:
    """Millimetres, with 0 for no reading."""
    return np.where(metres < 65.535, np.rint(metres * 1000), 0).astype("<u2")


def _encoded(suffix: str, pixels: np.ndarray) -> np.ndarray:
    import cv2

    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if suffix == ".jpg" else []
    return cv2.imencode(suffix, np.ascontiguousarray(pixels), options)[1].ravel()


def _calibration(camera: Camera) -> Fields:
    model, given = camera.distortion_model, camera.distortion if any(camera.distortion) else ()
    if model == "plumb_bob" and len(given) == 8:
        model = "rational_polynomial"
    coefficients = np.zeros({"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}[model])
    coefficients[: len(given)] = given
    return {
        "height": camera.height,
        "width": camera.width,
        "distortion_model": model,
        "d": coefficients,
        "k": camera.matrix.astype(float).ravel(),
        "r": np.eye(3).ravel(),
        "p": np.column_stack([camera.matrix, np.zeros(3)]).ravel(),
    }


def _cloud(camera: Camera, depth: Depth) -> Fields:
    """Organised as the image is, in the optical frame."""
    points: Array = (camera.optical_rays * depth[..., None]).astype("<f4")
    return {
        "height": camera.height,
        "width": camera.width,
        "fields": [
            {"name": name, "offset": 4 * i, "datatype": _FLOAT32, "count": 1}
            for i, name in enumerate("xyz")
        ],
        "point_step": 12,
        "row_step": 12 * camera.width,
        "data": points.view(np.uint8).ravel(),
    }


def _scan(scanner: Scanner, reading: ScanReading) -> Fields:
    first, last = float(reading.angles[0]), float(reading.angles[-1])
    return {
        "angle_min": first,
        "angle_max": last,
        "angle_increment": (last - first) / (len(reading.angles) - 1),
        "scan_time": 1 / scanner.rate,
        "range_max": scanner.range,
        "ranges": reading.ranges.astype(np.float32),
    }
