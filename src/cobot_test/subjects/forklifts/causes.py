"""Why a forklift went wrong: a reading that misled it, or its own decision."""

from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario
from cobot_test.formats.words import sentence
from cobot_test.subjects.forklifts.phrases import MECHANISMS
from cobot_test.subjects.forklifts.sensing import Conditions
from cobot_test.subjects.interventions import Diagnosis, Inquiry, Part, Suspect, first_confirmed

CHECK = "Have the controller confirm a reading before it acts on it."
# By condition: the circumstance, the change and the advice.
DISTURBANCES = {
    "dust": ("dust misleads the obstacle sensor", "clearing the dust", "Use a stronger sensor."),
    "reflectivity": ("the load reflects too little", "giving the load its usual colour", ""),
    "glare": ("glare misleads the obstacle sensor", "taking the glare away", "Shade the sensor."),
    "noise": ("the obstacle sensor is noisy", "taking the noise away", "Filter its level."),
    "radio_loss": ("radio messages are lost", "delivering every message", "Repeat messages."),
}


def diagnose(scenario: Scenario, failure: Outcome, own_controller: bool) -> Inquiry[Diagnosis]:
    what, usual = MECHANISMS.get(failure.mechanism, failure.mechanism), dict(Conditions())
    present = dict(Conditions.of(scenario.features))
    disturbed = [name for name in DISTURBANCES if present[name] != usual[name]]
    suspects = []
    if failure.measures["sensor_errors"]:
        for name in disturbed:
            circumstance, change, advice = DISTURBANCES[name]
            words = circumstance, change, f"{advice} {CHECK}".strip()
            suspects.append(Suspect(Part.DETECTOR, *words, {"values": {name: usual[name]}}))
        if len(disturbed) > 1:
            words = "several disturbances mislead the sensors", "taking them all away", CHECK
            values = {name: usual[name] for name in disturbed}
            suspects.append(Suspect(Part.DETECTOR, *words, {"values": values}))
    if own_controller:
        suspects.append(
            Suspect(
                Part.STOP_LOGIC,
                f"{what}, and no wrong reading explains it",
                "using the reference controller",
                "Compare the controller's decision at the wrong turn with what the net allows.",
                {"reference": True},
            )
        )
    found = yield from first_confirmed(suspects)
    unknown = Suspect(Part.UNKNOWN, what, advice="No change that was tried removed it.")
    return Diagnosis(found or [unknown], f"{sentence(failure.reason)}.")
