import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from legkin_ros.motion.drags import TipFreedom, ball_diameter
from legkin_ros.motion.targets import angles_between
from support.moves import load

RIGHT = np.pi / 2
TURRET = {"d": 0.1, "alpha": RIGHT}
WRIST = [{"alpha": RIGHT}, {"d": 0.1}]
ARMS = {
    "three planar": ([{"a": 0.2}, {"a": 0.2}, {"a": 0.1}], 1),
    "four": ([TURRET, {"a": 0.2}, {"a": 0.2}, {"a": 0.1}], 1),
    "five": ([TURRET, {"a": 0.2}, {"a": 0.2}, *WRIST], 2),
    "five, off its wrist's axis": (
        [TURRET, {"a": 0.2}, {"a": 0.2}, {"alpha": RIGHT}, {"d": 0.1, "a": 0.008}],
        2,
    ),
    "six": (
        [TURRET, {"a": 0.2}, {"alpha": RIGHT}, {"d": 0.2, "alpha": -RIGHT}, *WRIST],
        3,
    ),
}


@pytest.mark.parametrize("name", ARMS)
def test_each_ring_turns_the_tip_where_it_is_to_a_pose_that_the_arm_can_take(name):
    table, rings = ARMS[name]
    chain = lk.Chain(lk.from_dh(table))
    freedom, q = TipFreedom(chain), np.array([0.3, 0.7, -1.1, 0.8, 0.6, 0.2])[: len(table)]
    assert freedom.rings == rings
    grabbed, before = freedom.handle(q), chain.fk(q)
    for axis in np.eye(3)[:rings]:
        dragged = grabbed.copy()
        dragged[:3, :3] = grabbed[:3, :3] @ Rotation.from_rotvec(0.3 * axis).as_matrix()
        goal = freedom.target(q, grabbed, dragged, by_ring=True).goal
        assert chain.ik(goal, q).status == 0
        assert goal[:3, 3] == pytest.approx(before[:3, 3], abs=1e-5)
        assert angles_between(goal, before) == pytest.approx(0.3, abs=0.02)
    # Only an arm that can hold any orientation is asked to hold it.
    moved = freedom.target(q, grabbed, grabbed, by_ring=False).goal
    assert moved == pytest.approx(before if rings == 3 else before[:3, 3])


def test_legs_and_plotters_have_no_rings_and_arrows_only_where_they_move():
    leg = TipFreedom(lk.Chain(load("a1"), "FR_toe"))
    arm, plotter = (TipFreedom(lk.Chain(load(name))) for name in ("pen_arm", "plotter"))
    assert leg.rings == arm.rings == plotter.rings == 0
    assert (len(leg.directions), leg.plane) == (3, None)
    assert arm.directions == pytest.approx(np.eye(3)[:2])
    # Its lift has 12 mm, which a drag in the plane of the screen would leave at once.
    assert len(plotter.directions) == 3 and plotter.plane == pytest.approx([0, 0, 1])


def test_a_ball_shows_around_the_foot():
    assert 0.05 < ball_diameter(lk.Chain(load("a1"), "FR_toe")) < 0.08  # the foot is 0.04 across
