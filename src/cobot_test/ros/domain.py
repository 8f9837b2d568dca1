"""Private ROS domains, so that simulated data does not reach a real arm. It needs no ROS."""

import os
import random
import socket
from collections.abc import Mapping
from importlib.util import find_spec

from cobot_test.core.errors import CannotRunError, InputError

# Their DDS ports lie outside Linux's ephemeral range, and away from the low ids that people pick.
PRIVATE_IDS = (*range(60, 102), *range(215, 233))
HIGHEST_ID = 232
PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
# Each of these could make DDS look beyond this machine.
OUTWARD_VARIABLES = (
    "CYCLONEDDS_URI",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    PROFILE_VARIABLE,
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
)


def require_ros(what: str) -> None:
    if find_spec("rclpy") is None:
        raise CannotRunError(
            f"{what} needs ROS 2, and this Python cannot import rclpy. Source ROS 2 Jazzy or "
            "newer, and use a virtual environment made with --system-site-packages."
        )
    if "zenoh" in (middleware := os.environ.get("RMW_IMPLEMENTATION", "")):
        raise CannotRunError(
            f"RMW_IMPLEMENTATION is {middleware}, which cannot be held to this machine from here. "
            "Unset it, or choose a DDS."
        )


class Domain:
    """A domain id that no other run on this machine has, until `close` or the process's end.

    The claim is a bound port, the last of the domain's own, so it needs no file and no clean-up.
    """

    def __init__(self, chosen: int | None = None) -> None:
        if chosen is not None and not 0 <= chosen <= HIGHEST_ID:
            raise InputError(f"domain: found {chosen}. Use 0 to {HIGHEST_ID}.")
        users = os.environ.get("ROS_DOMAIN_ID", "").strip()
        free = [id_ for id_ in PRIVATE_IDS if str(id_) != users]
        random.SystemRandom().shuffle(free)
        for id_ in free if chosen is None else [chosen]:
            claim = _bind(min(_port(id_, 249), 65535))
            if claim and (chosen is not None or not _has_participants(id_)):
                self.id, self._claim = id_, claim
                return
            if claim:
                claim.close()
        if chosen is not None:
            raise CannotRunError(f"another run is using domain {chosen}. Choose another domain.")
        raise CannotRunError(f"all {len(free)} private ROS domains are in use. Use fewer workers.")

    def close(self) -> None:
        self._claim.close()


def confined(environment: Mapping[str, str], domain: int, profile: str = "") -> dict[str, str]:
    """An environment in which ROS keeps to one domain on this machine. `profile` is one of ours."""
    kept = {name: value for name, value in environment.items() if name not in OUTWARD_VARIABLES}
    return {
        **kept,
        "ROS_DOMAIN_ID": str(domain),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "SKIP_DEFAULT_XML": "1",  # or Fast DDS would read a profile in the working folder
        **({PROFILE_VARIABLE: profile} if profile else {}),
    }


def _port(domain: int, offset: int) -> int:
    """DDS gives each domain 250 ports."""
    return 7400 + 250 * domain + offset


def _has_participants(domain: int) -> bool:
    for participant in range(32):
        probe = _bind(_port(domain, 10 + 2 * participant))
        if probe is None:
            return True
        probe.close()
    return False


def _bind(port: int) -> socket.socket | None:
    bound = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        bound.bind(("127.0.0.1", port))
    except OSError:
        bound.close()
        return None
    return bound
