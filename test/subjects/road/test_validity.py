"""`labelled_roads.json` holds generated roads, labelled by the SBFT competition's validator."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from cobot_test import InputError
from cobot_test.road import validate_road
from cobot_test.subjects.road.geometry import Road
from cobot_test.subjects.road.shape import lay_out

LABELLED = json.loads(Path(__file__).with_name("labelled_roads.json").read_text())


def arc(radius, degrees=120):
    angles = np.radians(np.linspace(0, degrees, 30))
    return 100 + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def test_every_labelled_road_gets_its_label():
    assert len(LABELLED) == 60
    assert [validate_road(r["road_points"]) for r in LABELLED] == [r["reason"] for r in LABELLED]


@pytest.mark.parametrize(
    ("points", "reason"),
    [
        ([], "too_few_points"),
        ([[50, 50]], "too_few_points"),
        ([[50, 50]] * 4, "too_few_points"),
        ([[50, 50], [50, 50], [90, 60], [90, 60 + 1e-9], [130, 50]], "ok"),
        ([[10 + i / 4, 50] for i in range(500)], "ok"),
        ([[10 + i / 4, 50] for i in range(501)], "too_many_points"),
        ([[300, 300], [400, 350]], "outside_map"),
        ([[-50, -50], [-150, -70]], "outside_map"),
        ([[50, 50], [1e200, 50]], "outside_map"),
        ([[50, 4], [100, 4]], "outside_map"),
        ([[50, 4.01], [100, 4.01]], "ok"),
        ([[50, 50], [100, 50], [50, 50]], "self_intersecting"),
        ([[50 + 100 * (i % 2), 50 + i / 5] for i in range(500)], "self_intersecting"),
        ([[50, 50], [70, 50]], "too_short"),
        ([[50, 50], [70.1, 50]], "ok"),
        (arc(14.2), "too_sharp"),
        (arc(14.5), "ok"),
    ],
)
def test_each_rule_holds_up_to_its_edge(points, reason):
    assert validate_road(points) == reason


def test_the_map_may_be_larger():
    assert validate_road([[300, 300], [400, 350]], map_size=500) == "ok"


@settings(max_examples=60)
@given(st.lists(st.tuples(st.floats(-0.3, 0.3), st.floats(5, 25)), min_size=1, max_size=4))
def test_self_intersection_agrees_with_testing_every_pair_of_quadrilaterals(sections):
    points = lay_out(sections, 200)
    road = Road.through(points)
    corners = [road.left[:-1], road.left[1:], road.right[1:], road.right[:-1]]
    quads = shapely.polygons(np.stack(corners, axis=1))
    crosses = not shapely.is_valid(quads).all()
    if not crosses:
        one, other = shapely.STRtree(quads).query(quads, "intersects")
        shared = shapely.area(shapely.intersection(quads[:-1], quads[1:]))
        crosses = (abs(one - other) > 1).any() or (shared > 1e-9).any()
    assert (validate_road(points) == "self_intersecting") == crosses


def test_sections_have_the_curvature_and_length_that_they_name():
    road = Road.through(lay_out([(0.04, 30), (-0.02, 40)], 200))
    assert road.length == pytest.approx(10 + 30 + 40 + 10, abs=0.05)
    assert road.curvatures[[25, 60]] == pytest.approx([0.04, -0.02], abs=0.001)
    turned = (road.headings[-1] - road.headings[0]) % math.tau
    assert turned == pytest.approx(0.04 * 30 - 0.02 * 40, abs=0.01)


@pytest.mark.parametrize(
    "points",
    [
        [[20, 100], [np.nan, np.nan], [120, 100]],
        [[20, 100, 30], [120, 100, 30]],
        [20, 100, 120, 100],
        [[20, 100], [120]],
    ],
)
def test_what_is_no_list_of_points_is_refused_and_not_read_as_another_road(points):
    with pytest.raises(InputError, match="two finite numbers"):
        validate_road(points)
