import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.channel import Channel
from cobot_test.world.sensors.faults import CameraConditions
from cobot_test.world.sensors.scanner import Curtain, Scanner
from cobot_test.world.signals import CameraReading, CurtainReading, ScanReading

POSE = np.eye(3, 4)
# A fault means the same as a camera's own key and as a condition of the whole campaign.
EITHER = pytest.mark.parametrize("own", [True, False])
CONDITIONS = {"noise": "camera_noise", "blur": "camera_blur", "dropped": "dropped_frames"}


def frame(level=0):
    depth = np.tile(np.linspace(1, 5, 128, dtype=np.float32), (96, 1))
    return CameraReading(0.0, np.full((96, 128, 3), level, np.uint8), depth, POSE)


def camera(own=True, name="", **faults):
    if own:
        return Channel(Camera(**faults), 0, name)
    conditions = CameraConditions(**{CONDITIONS.get(key, key): faults[key] for key in faults})
    return Channel(Camera(), 0, conditions=conditions, first=True)


def arrivals(ticks, tick=0.01, **keys):
    """When each scan arrives, its stamp, and the tick of which it tells."""
    channel, found = Channel(Scanner(position=(0, 0, 0), **keys), 0, tick=tick), []
    for n in range(ticks):
        time = round(n * tick, 9)
        raw = ScanReading(0.0, np.array([n]), np.zeros(1), POSE) if channel.due(time) else None
        if scan := channel.deliver(time, raw):
            found.append((time, scan.stamp, scan.ranges[0]))
    return found


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 200), st.sampled_from([1, 4, 10, 50]))
def test_a_reading_is_taken_at_the_first_tick_from_each_multiple_of_the_period(rate, ms):
    expected = sorted({-(-1000 * k // (rate * ms)) for k in range(2000)} & set(range(100)))
    ticks = 1000 / (rate * ms)
    if ticks == round(ticks) or abs(ticks - round(ticks)) > 2e-3 * ticks:
        assert [n for *_, n in arrivals(100, ms / 1000, rate=rate)] == expected


def test_a_tick_that_nearly_divides_the_period_loses_no_reading():
    assert len(arrivals(5000, 0.03333, rate=30)) == 5000


def test_a_delayed_reading_keeps_its_stamp_and_the_first_comes_at_once():
    assert arrivals(36, rate=10, delay=0.145) == [(0, 0, 0), (0.25, 0.1, 10), (0.35, 0.2, 20)]


def test_a_dead_sensor_is_silent_and_a_frozen_one_repeats_itself_with_new_stamps():
    assert arrivals(50, rate=10, dead_from=0.2) == [(0, 0, 0), (0.1, 0.1, 10)]
    assert arrivals(50, rate=10, dead_from=0) == [(0, 0, 0)]
    assert arrivals(35, rate=10, frozen_from=0.2)[2:] == [(0.2, 0.2, 10), (0.3, 0.3, 10)]


def test_the_campaigns_camera_delay_shows_what_was_seen_that_long_ago_with_a_new_stamp():
    late = camera(False, camera_delay=0.15)
    shown = [late.deliver(n / 20, frame(n)) for n in range(6)]
    assert [reading.colour[0, 0, 0] for reading in shown] == [0, 0, 0, 0, 1, 2]
    assert shown[-1].stamp == 0.25


@EITHER
def test_frames_are_dropped_at_their_rate_but_never_the_first(own):
    lossy, same = camera(own, dropped=0.9), frame()
    arrived = [lossy.deliver(n / 20, same) is not None for n in range(2000)]
    assert arrived[0]
    assert np.mean(arrived) == pytest.approx(0.1, abs=0.02)


def test_each_sensor_and_each_fault_has_its_own_random_stream():
    def lost(**keys):
        channel, same = camera(dropped=0.5, **keys), frame()
        return [channel.deliver(n / 20, same) is None for n in range(40)]

    assert lost(name="a") == lost(name="a", noise=0.1, depth_holes=0.2) != lost(name="b")


def test_the_first_camera_keeps_the_random_streams_of_stored_results():
    faults = CameraConditions(camera_noise=0.1, dropped_frames=0.5, depth_holes=0.3)
    channel = Channel(Camera(), 7, "left", faults, first=True)
    shown = [channel.deliver(n / 20, frame(128)) for n in range(20)]
    noise = np.random.default_rng(7).standard_normal((96, 128, 3), np.float32)
    assert (shown[0].colour == np.clip(128 + noise * 25.5 + 0.5, 0, 255).astype(np.uint8)).all()
    assert [s is None for s in shown[1:]] == list(np.random.default_rng([7, 1]).random(19) < 0.5)
    holes = np.random.default_rng([7, 2]).random((24, 32)) < 0.3
    assert (np.isnan(shown[0].depth[::4, ::4]) == holes).all()


def test_unchanged_input_gives_the_very_same_arrays():
    raw = frame()
    assert camera().deliver(0, raw).colour is raw.colour
    channel = camera(blur=1, exposure=1, glare=0.5, motion_blur=0.02, depth_holes=0.1)
    first, second = channel.deliver(0, raw), channel.deliver(0.05, raw)
    assert first.colour is second.colour
    assert first.depth is second.depth


@EITHER
def test_depth_outside_the_range_and_in_holes_is_not_read(own):
    perfect = frame()
    ranged = camera(own, depth_min=2, depth_max=3).deliver(0, perfect).depth
    assert (np.isnan(ranged) == ((perfect.depth < 2) | (perfect.depth > 3))).all()
    holed = camera(own, depth_holes=0.3).deliver(0, perfect).depth
    assert np.isnan(holed).mean() == pytest.approx(0.3, abs=0.05)
    assert not np.isnan(perfect.depth).any()


def test_a_near_thing_leaves_a_hole_as_wide_as_the_difference_in_disparity():
    raw = frame()
    raw.depth[:], raw.depth[:, 60:80] = 4, 1
    optics = {"camera_matrix": (100, 0, 64, 0, 100, 48, 0, 0, 1), "depth_baseline": 0.08}
    depth = camera(**optics).deliver(0, raw).depth
    assert np.flatnonzero(np.isnan(depth[0])).tolist() == [0, 1, *range(60 - (8 - 2), 60)]


def test_depth_noise_grows_with_the_square_of_the_depth():
    raw = frame()
    error = camera(depth_noise=0.002).deliver(0, raw).depth - raw.depth
    for part in (np.s_[:, :32], np.s_[:, -32:]):
        assert (error / raw.depth**2)[part].std() == pytest.approx(0.002, rel=0.05)


@EITHER
def test_noise_has_its_deviation_and_is_new_in_each_frame(own):
    channel, raw = camera(own, noise=0.04), frame(128)
    one, other = (channel.deliver(t, raw).colour.ravel() - 128.0 for t in (0, 0.05))
    assert (one.mean(), one.std()) == pytest.approx((0, 0.04 * 255), abs=0.2)
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.03


@EITHER
def test_blur_spreads_a_line_by_its_width(own):
    sharp = frame()
    sharp.colour[:, 64] = 255
    row = camera(own, blur=2).deliver(0, sharp).colour[48, :, 0]
    spread = np.average((np.arange(128) - 64) ** 2, weights=row)
    assert spread**0.5 == pytest.approx(2, abs=0.1)


def test_motion_blur_spreads_an_edge_by_its_travel_and_ends_with_the_motion():
    before, after, channel = frame(), frame(), camera(motion_blur=0.05)
    before.colour[30:60, 40:64], after.colour[30:60, 46:70] = 255, 255
    channel.deliver(0, before)
    row = channel.deliver(0.05, after).colour[45, :, 0]
    assert ((row > 10) & (row < 245)).sum() == pytest.approx(2 * 6, abs=2)
    assert (channel.deliver(0.1, after).colour == after.colour).all()


def test_a_stop_of_exposure_doubles_the_light_and_glare_whitens_its_spot():
    assert (camera(exposure=1).deliver(0, frame(100)).colour / 100) ** 2.2 == pytest.approx(2, 0.01)
    glared = camera(glare=0.7, glare_at=(0.25, 0.5)).deliver(0, frame(100)).colour[48, :, 0]
    assert 255 == glared[32] > glared[64] > glared[127] > 100


def test_a_scanner_and_a_curtain_have_their_noise():
    ranges = np.append(np.full(4000, 3.0), np.inf)
    scanner = Channel(Scanner(position=(0, 0, 0), noise=0.02), 0)
    noisy = scanner.deliver(0, ScanReading(0.0, ranges, ranges, POSE)).ranges
    assert (noisy[:-1].std(), noisy[-1]) == pytest.approx((0.02, np.inf), rel=0.05)
    curtain = Channel(Curtain(start=(0, 0), end=(1, 0), noise=0.2), 0)
    clear = CurtainReading(0.0, np.zeros(51, bool))
    broken = [curtain.deliver(n / 50, clear).blocked.any() for n in range(1000)]
    assert np.mean(broken) == pytest.approx(0.2, abs=0.04)
