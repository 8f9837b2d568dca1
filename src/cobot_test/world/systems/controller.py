"""The reference controllers, one for each collaborative mode. None is safety-certified."""

from collections import deque

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.geometry import separation
from cobot_test.world.signals import Detections, GuardCommand, Sensors
from cobot_test.world.systems.stop_settings import StopSettings
from cobot_test.world.systems.system import Installation

SETTLING = 0.6  # s after which the arm is taken to run at the share of speed that it was given
CONTACT_SHARE = 0.7  # of the lowest contact limit, at which the arm works next to a person
REACHING = 2.0  # m/s that ISO 13855 assumes of a person who is close
HEAD = 0.25  # m; whatever reaches this near to the top of the detections may be a head
THINNEST_HEAD = 0.07  # m of radius
TRUNK = 0.15  # m; seen from above, a detection this close to a higher one is of the same body


class MonitoredStop:
    """Stops the arm when someone nears its zone, or when its input is stale.

    The zone is taken at top speed. At the present speed it would shrink as the arm brakes, and
    the arm would restart next to the person.
    """

    def __init__(self, settings: StopSettings | None = None) -> None:
        self._settings = settings or StopSettings()

    def reset(self, installation: Installation) -> None:
        self._arm = installation.arm
        self._zone = installation.zone
        self._stopped = False
        self._clear_since: float | None = None
        self._inputs: tuple[Array, Array, Array] | None = None
        self._spare = 0.0
        self._top_speed, self._closing, self._lag = self._settings.top_speed, 0.0, 0.0
        if installation.top_speed is not None and self._settings.programme_speed:
            self._top_speed = max(self._top_speed, installation.top_speed)
            self._closing = max(self._zone.human_speed, REACHING) + installation.top_speed
            slowest = min(sensor.rate for sensor in installation.sensors.values())
            self._lag = self._zone.reaction_time + 1 / slowest

    def decide(self, sensors: Sensors, detections: Detections | None) -> GuardCommand:
        settings, now = self._settings, sensors.stamp
        if detections is None or now - detections.stamp > settings.stale_after + 1e-9:
            reason = "stale input"
        elif self.spare(sensors, detections) < (settings.resume_gap if self._stopped else 0.0):
            reason = "person near"
        else:
            reason = ""
        if reason:
            self._stopped, self._clear_since = True, None
        elif self._stopped:
            if self._clear_since is None:
                self._clear_since = now
            self._stopped = now - self._clear_since < settings.resume_after - 1e-9
            reason = "waiting to resume" if self._stopped else ""
        return GuardCommand(now, 0.0 if self._stopped else self._scale(now), reason, detections)

    def spare(self, sensors: Sensors, detections: Detections) -> float:
        """How far the nearest detection is beyond the stopping distance."""
        positions, velocities = sensors.joint_positions, sensors.joint_velocities
        last = self._inputs
        if not (
            last
            and last[0] is positions
            and last[1] is velocities
            and last[2] is detections.capsules
        ):
            self._inputs = positions, velocities, detections.capsules
            capsules, speeds = self._arm.motion(positions, velocities)
            self._spare = self._assess(capsules, max(speeds.tolist()), detections.capsules)
        # Person and arm have come on since the reading, and will until the next answer acts.
        return self._spare - self._closing * (sensors.stamp - detections.stamp + self._lag)

    def _assess(self, arm: Array, speed: float, people: Array) -> float:
        needed = self._zone.size(max(self._top_speed, speed)) + self._settings.buffer
        return separation(arm, people) - needed

    def _scale(self, now: float) -> float:
        return 1.0


class SpeedAndSeparation(MonitoredStop):
    """Slows the arm to the speed whose zone the person is clear of, and stops it at the last.

    A guard gives a share of the programme's speed, which it is not told. So it takes that for
    `top_speed`, until the arm is seen to go faster than its share of that.
    """

    def reset(self, installation: Installation) -> None:
        super().reset(installation)
        self._last_frame = self._longest_wait = self._lag = 0.0  # `_room` allows for the lag
        self._full = max(self._top_speed, 1e-3)
        self._given: deque[tuple[float, float]] = deque()
        self._allowed = self._speed = self._speed_before = 0.0

    def decide(self, sensors: Sensors, detections: Detections | None) -> GuardCommand:
        wait = min(round(sensors.stamp - self._last_frame, 6), self._settings.stale_after)
        if wait > self._longest_wait:
            self._longest_wait, self._inputs = wait, None
        self._last_frame = sensors.stamp
        return super().decide(sensors, detections)

    def _assess(self, arm: Array, speed: float, people: Array) -> float:
        self._speed = speed
        spare, self._allowed = self._room(arm, people)
        return spare

    def _room(self, arm: Array, people: Array) -> tuple[float, float]:
        """The distance left before a stop, and the speed that is allowed."""
        # Slowing lags the person all the way: by a reaction, and by the wait for the next frame.
        lag = max(self._zone.human_speed, self._closing) * (
            self._zone.reaction_time + self._longest_wait
        )
        room = separation(arm, people) - self._settings.buffer - lag
        return room - self._zone.size(0.0), self._zone.speed_within(room)

    def _scale(self, now: float) -> float:
        given = self._given
        while given and given[0][0] < now - SETTLING:
            given.popleft()
        share = max((scale for _, scale in given), default=0.0)
        if share > 0.05 and self._speed >= self._speed_before:  # while it brakes, it tells nothing
            self._full = max(self._full, self._speed / share)
        self._speed_before = self._speed
        given.append((now, min(self._allowed / self._full, 1.0)))
        return given[-1][1]


class PowerAndForce(SpeedAndSeparation):
    """Slows the arm to where a contact is harmless, and stops it only for a head.

    The person's assumed speed adds to any contact. If that alone is over a limit, as the
    standard's 1.6 m/s is, the arm stops before it can be touched.
    """

    def reset(self, installation: Installation) -> None:
        super().reset(installation)
        self._zone = zone = self._zone.model_copy(update={"intrusion": 0.0})
        lowest = min(
            min(limits.quasi_static, limits.transient - zone.human_speed)
            for region, limits in installation.contact_limits.items()
            if region != "skull"
        )
        self._crawl = CONTACT_SHARE * lowest
        self._any_posture = installation.top_speed is not None

    def _room(self, arm: Array, people: Array) -> tuple[float, float]:
        spare, allowed = super()._room(arm, people)
        if self._crawl <= 0 or not len(people):
            return spare, allowed
        spare, clear_of_heads = super()._room(arm, _heads(people, self._any_posture))
        return spare, min(max(allowed, self._crawl), clear_of_heads)


def _heads(people: Array, any_posture: bool) -> Array:
    """The upper ends of the highest capsules, as spheres.

    Where people may be several, or low, a head need not be highest. Whatever is thick enough for
    one then counts, unless something taller stands right over it.
    """
    ends = np.where(people[:, 2:3] >= people[:, 5:6], people[:, :3], people[:, 3:6])
    tops = ends[:, 2] + people[:, 6]
    highest = np.column_stack([ends, ends, people[:, 6]])[tops > tops.max() - HEAD]
    if not any_posture:
        return highest
    close = np.linalg.norm(ends[:, None, :2] - ends[:, :2], axis=2) < TRUNK
    thick = people[:, 6] >= THINNEST_HEAD
    covered = (close & thick & (tops > tops[:, None] + HEAD)).any(axis=1)
    lower = np.column_stack([ends, ends, people[:, 6]])[thick & ~covered]
    return np.vstack([highest, lower])


CONTROLLERS = {"srms": MonitoredStop, "ssm": SpeedAndSeparation, "pfl": PowerAndForce}


def reference_controller(mode: str, settings: StopSettings) -> MonitoredStop:
    return CONTROLLERS[mode](settings)
