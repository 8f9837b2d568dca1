"""The reference controller: a safety-rated monitored stop. It is not safety-certified."""

from cobot_test.subjects.cell.geometry import separation
from cobot_test.subjects.cell.signals import Array, Detections, GuardCommand, Sensors
from cobot_test.subjects.cell.systems.stop_settings import StopSettings
from cobot_test.subjects.cell.systems.system import Installation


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
        return GuardCommand(now, 0.0 if self._stopped else 1.0, reason, detections)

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
            speed = max(self._settings.top_speed, *speeds.tolist())
            needed = self._zone.size(speed) + self._settings.buffer
            self._spare = separation(capsules, detections.capsules) - needed
        return self._spare


CONTROLLERS = {"srms": MonitoredStop}


def reference_controller(mode: str, settings: StopSettings) -> MonitoredStop:
    return CONTROLLERS[mode](settings)
