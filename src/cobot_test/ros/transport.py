"""Makes room in Fast DDS for whole images. Its own 512 KB hold no frame of 640×480."""

import math
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import NamedTemporaryFile
from typing import Annotated

from pydantic import Field

from cobot_test.core.errors import CannotRunError
from cobot_test.core.settings import Positive, Settings
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.kinds import Sensor

MEGABYTE = 2**20
BYTES_PER_PIXEL = 3 + 4 + 12  # colour, depth and a point cloud
LEAST = 4.0  # MB
_PROFILE = """<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors><transport_descriptor>
    <transport_id>images</transport_id>
    <type>SHM</type>
    <segment_size>{segment}</segment_size>
    <port_queue_capacity>{queue}</port_queue_capacity>
  </transport_descriptor></transport_descriptors>
  <participant profile_name="cobot_test" is_default_profile="true"><rtps>
    <userTransports><transport_id>images</transport_id></userTransports>
    <sendSocketBufferSize>{socket}</sendSocketBufferSize>
    <listenSocketBufferSize>{socket}</listenSocketBufferSize>
  </rtps></participant>
</profiles>
"""


class Transport(Settings):
    """Megabytes for each process. No key here can name another machine.

    Attributes:
        shared_memory: by default, enough for all that the cameras give in one tick.
        socket_buffer: for nodes that cannot share our memory, as in a container.
    """

    shared_memory: Annotated[Positive, Field(ge=0.5, le=2000)] | None = None
    socket_buffer: Annotated[Positive, Field(le=2000)] | None = None

    def sized_for(self, sensors: Iterable[Sensor]) -> "Transport":
        pixels = sum(s.width * s.height for s in sensors if isinstance(s, Camera))
        needed = min(math.ceil(LEAST + 1.25 * BYTES_PER_PIXEL * pixels / MEGABYTE), 2000)
        return self.model_copy(update={"shared_memory": self.shared_memory or needed})


@contextmanager
def profile(transport: Transport) -> Iterator[str]:
    """The path of a profile file, for a process that is about to join a domain."""
    segment = round((transport.shared_memory or LEAST) * MEGABYTE)
    if (free := shutil.disk_usage("/dev/shm").free) < segment:
        raise CannotRunError(
            f"the images need {segment / MEGABYTE:.0f} MB of shared memory for each ROS process, "
            f"and /dev/shm has {free / MEGABYTE:.0f} MB free. Enlarge it (in Docker, with "
            "--shm-size), or use fewer workers."
        )
    socket = round((transport.socket_buffer or 0) * MEGABYTE)
    with NamedTemporaryFile("w", prefix="cobot_test_", suffix=".xml") as file:
        # A message travels in pieces of 64 KB, each with a place in its reader's queue.
        file.write(_PROFILE.format(segment=segment, queue=1024 + segment // 2**15, socket=socket))
        file.flush()
        yield file.name
