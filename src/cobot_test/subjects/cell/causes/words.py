"""An account in plain words."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from cobot_test.formats.words import listed
from cobot_test.subjects.cell.causes.account import GLIMPSE, Account
from cobot_test.world.sensing.labels import OUT_OF_VIEW
from cobot_test.world.sensing.lookout import OFF_PLANE
from cobot_test.world.sensing.scenery import ROBOT
from cobot_test.world.sensors.kinds import Sensor

PERSON, BESIDE = "the person is {}", "beside {}"


def details(account: Account) -> dict[str, str]:
    return {
        PERSON: account.posture,
        "on the {} side": account.side,
        BESIDE: thing(account.beside[0]) if account.beside else "",
        "in step {} of the programme": str(account.step or ""),
    }


def thing(name: str, people: Sequence[str] = ()) -> str:
    """A fixture, a prop, the robot or another person."""
    if name in people:
        return "another person"
    if name.endswith(".box"):
        return "the box that they carry"
    return "the arm" if name == ROBOT else f"the {name.replace('_', ' ')}"


def sensors(names: Iterable[str], every: Mapping[str, Sensor]) -> str:
    """As in "both cameras and the scanner"."""
    chosen, counts, words = list(names), Counter(s.kind for s in every.values()), []
    for kind, count in counts.items():
        own = [name for name in chosen if every[name].kind == kind]
        if len(own) == count:
            words.append({1: f"the {kind}", 2: f"both {kind}s"}.get(count, f"all {kind}s"))
        else:
            words += [f"the {kind} '{name}'" for name in own]
    return listed(words) if words else "the sensors"


def whereabouts(account: Account, every: Mapping[str, Sensor]) -> str:
    """Why the sensors that had little of the person in sight had no more."""
    by_reason: dict[str, list[str]] = {}
    for name, (share, hidden_by) in account.sights.items():
        if share < 0.5:
            reason = max(hidden_by, key=lambda what: hidden_by[what])
            by_reason.setdefault(reason if reason.startswith("(") else "", []).append(name)
    words = []
    if names := by_reason.get(""):
        wholly = all(account.sights[name][0] < GLIMPSE for name in names)
        words.append(f"{'' if wholly else 'mostly '}hidden from {sensors(names, every)}")
    if names := by_reason.get(OFF_PLANE):
        side = "below" if account.place[2] < every[names[0]].pose[2, 3] else "above"
        words.append(f"{side} the plane of {sensors(names, every)}")
    if names := by_reason.get(OUT_OF_VIEW):
        words.append(f"outside the field of view of {sensors(names, every)}")
    if any(sensor.kind == "curtain" for sensor in every.values()) and not account.tripped:
        words.append("breaking no beam of a light curtain in time")
    return listed(words) if words else "partly hidden"


def told(account: Account, every: Mapping[str, Sensor]) -> str:
    """What happened, in whole sentences."""
    link = "the tool" if account.link == "tool" else f"the link '{account.link}'"
    part = account.body_part.replace("_", " ")
    lines = [
        f"At {account.hazard:.2f} s the arm moved with the {part} of '{account.person}' "
        f"{max(account.distance, 0):.2f} m from {link}, seen from above."
    ]
    if account.faulted:
        lines.append("The system had crashed or fallen silent.")
    elif account.restart is not None:
        lines.append(f"The system had stopped it, and restarted it at {account.restart:.2f} s.")
    elif account.stop is None:
        lines.append(f"A stop was needed by {account.needed:.2f} s, and none came.")
    elif (late := account.stop - account.needed) > 1e-6:
        lines.append(f"The stop was commanded {late:.2f} s after it was needed.")
    elif late > -1e-6:
        lines.append("The stop was commanded with no time to spare.")
    else:
        lines.append(f"The stop was commanded with {-late:.2f} s to spare.")
    seeing = [name for name, (share, _) in account.sights.items() if share >= GLIMPSE]
    view = f"in sight of {sensors(seeing, every)}" if seeing else "in sight of no sensor"
    reported = {None: "", True: ", and was detected", False: ", and was not detected"}
    lines.append(f"The person was {account.posture}, {view}{reported[account.detected]}.")
    return " ".join(lines)
