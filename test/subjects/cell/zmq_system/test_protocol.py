import json

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cobot_test.subjects.cell.assembly import installation_of
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.systems.zmq import protocol
from cobot_test.world.systems.zmq.protocol import ReplyError


def obey(content, role="guard"):
    """A dict is sent as JSON, with the right episode."""
    if isinstance(content, dict):
        content = json.dumps({"episode": "e", **content}).encode()
    return protocol.command_of(protocol.read_reply([content], "e"), 1.5, role, 2)


def test_a_reset_is_plain_json_with_the_cells_figures():
    installation = installation_of(CellSettings(contact={"robot_mass": 9.85, "clamping": False}), 7)
    reset = json.loads(protocol.reset_request(installation, "e", "guard", "pfl")[0])
    # Of ISO/TS 15066: 280 N on a hand of 0.6 kg and 75 N/mm; and Sp at rest.
    hand = {"quasi_static": None, "transient": pytest.approx(1.3595, abs=1e-4)}
    assert (reset["contact_limits"]["hand"], reset["zone"][0]) == (hand, pytest.approx(0.348))
    assert (reset["seed"], reset["robot"]["joints"][2]["position"]) == (7, [-0.425, 0, 0])
    camera = reset["camera"]
    ray = np.array(camera["rotation"]) @ np.linalg.solve(camera["matrix"], (63.5, -0.5, 1))
    top_of_image = (1.3, 3.4 * np.tan(np.radians(65 / 2)), 0)
    assert camera["position"] + 3.4 * ray == pytest.approx(top_of_image)


@pytest.mark.parametrize(
    "frame",
    [
        b'{"episode": "e", "scale": 0.25}',
        b'\xef\xbb\xbf{\r\n"EPISODE": "e",\r\n"Scale": 25e-2}\r\n',
        b'{"episode": "e", "scale": 0.25}\0',
        b'{"episode": "e", "scale": 0.25, "error": null, "positions": null}',
    ],
)
def test_a_reply_may_be_spelt_as_any_json_library_spells_it(frame):
    command = obey(frame)
    assert (command.stamp, command.scale) == (1.5, 0.25)


def test_a_reply_without_a_command_leaves_the_last_one_standing():
    assert obey({}) is None
    assert obey({"scale": None}) is None


def test_a_driver_may_send_a_trajectory_and_what_it_saw():
    seen = [[1, 2, 0, 1, 2, 1.8, 0.3]]
    reply = {"positions": [[0, 1], [2, 3]], "times": [1, 2], "detections": seen, "reason": "a\nb"}
    command = obey(reply, "driver")
    assert (command.positions.tolist(), command.times.tolist()) == ([[0, 1], [2, 3]], [1, 2])
    assert (command.detections.capsules.tolist(), command.reason) == (seen, "a b")


@pytest.mark.parametrize(
    ("content", "role", "words"),
    [
        (b"", "guard", "not JSON"),
        (b"\xff\xfe", "guard", "not JSON"),
        (b"[" * 100_000, "guard", "not JSON"),
        (b'{"episode": "e", "scale": ' + b"1" * 5000 + b"}", "guard", "not JSON"),
        (b" " * (protocol.MAX_REPLY + 1), "guard", "more than 1048576 bytes"),
        (b"0", "guard", "a JSON object belongs"),
        (b'{"scale": 0}', "guard", "left out 'episode'"),
        (b'{"episode": "e", "scale": 0, "SCALE": 1}', "guard", "same key twice"),
        ({"episode": "old", "scale": 0}, "guard", "another episode"),
        ({"scael": 0}, "guard", "Did you mean 'scale'"),
        ({"\ud800": 0}, "guard", "unknown key"),
        ({"scale": "0"}, "guard", "valid number"),
        ({"scale": False}, "guard", "valid number"),
        ({"scale": 10**400}, "guard", "number"),
        ({"scale": float("nan")}, "guard", "finite"),
        ({"scale": 100}, "guard", "from 0 to 1"),
        ({"scale": 0, "detections": [[1, 2, 3]]}, "guard", "'detections'"),
        ({"velocities": [0, 0]}, "guard", "role is guard"),
        ({"scale": 0}, "driver", "role is driver"),
        ({"velocities": [0]}, "driver", "needs 2 velocities"),
        ({"velocities": [0, 0], "positions": [0, 0]}, "driver", "needs 2 velocities"),
        ({"positions": [[0, 0], [0]], "times": [1, 2]}, "driver", "bad command"),
        ({"positions": [[0, 0], [0, 0]], "times": [1, 1]}, "driver", "must increase"),
        ({"positions": [1e308, 0]}, "driver", "less than or equal to 1000000"),
        ({"positions": [[0, -1e308]], "times": [1]}, "driver", "greater than or equal to -1000000"),
        ({"positions": [[0, 0], [1, 1]], "times": [-1e308, 1e308]}, "driver", "in 'times'"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_nonsense_is_refused_by_name(content, role, words):
    with pytest.raises(ReplyError, match=words):
        obey(content, role)


@pytest.mark.parametrize("depth", range(850, 1001, 10))
def test_nesting_near_the_interpreters_limit_is_refused_like_any_other(depth):
    with pytest.raises(ReplyError):
        obey(b'{"episode": "e", "scale": ' + b"[" * depth + b"]" * depth + b"}")


TEXT = st.text(st.characters(), max_size=5)
NUMBERS = st.floats() | st.integers() | st.floats(0, 1)
ROWS = st.lists(NUMBERS, min_size=2, max_size=2) | st.lists(NUMBERS, min_size=7, max_size=7)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXT | ROWS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
REPLIES = st.dictionaries(st.sampled_from(list(protocol.Reply.model_fields)), VALUES, max_size=3)


@st.composite
def damaged(draw):
    frame = json.dumps({"episode": "e", **draw(REPLIES)}).encode()
    at = draw(st.integers(0, len(frame)))
    return frame[:at] + draw(st.binary(max_size=3)) + frame[at + draw(st.integers(0, 3)) :]


@settings(max_examples=200)
@given(REPLIES | damaged(), st.sampled_from(["guard", "driver"]))
@example({"scale": 0, "reason": "\ud800"}, "guard")
def test_any_reply_is_a_sound_command_or_one_printable_complaint(content, role):
    command, words = None, ""
    try:
        command = obey(content, role)
    except ReplyError as error:
        words = str(error)
    if command is not None:
        words = command.reason
        if role == "guard":
            assert 0 <= command.scale <= 1
        else:
            values = command.positions if command.velocities is None else command.velocities
            assert np.isfinite(values).all()
            assert values.shape[-1] == 2
    assert words.isprintable()
    assert len(words) < 700
