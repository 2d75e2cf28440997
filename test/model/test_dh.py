import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.model.urdf.write import to_urdf
from legkin_ros.sim.simulator import Simulator
from support.arms import UR5, dh_chain, dh_product
from support.models import write

SCARA = [
    {"d": 0.3, "a": 0.35, "lower": -150, "upper": 150},
    {"a": 0.3, "alpha": 180, "theta": 20},
    {"type": "prismatic", "d": 0.05, "lower": 0, "upper": 0.2},
    {"d": 0.02},
]


def test_planar_fk():
    pose = dh_chain([{"a": 1.0}, {"a": 0.8}]).fk(np.radians([45, 30]))
    assert pose[:3, 3] == pytest.approx([0.9142, 1.4798, 0], abs=5e-5)
    assert np.degrees(np.arctan2(pose[1, 0], pose[0, 0])) == pytest.approx(75)


@pytest.mark.parametrize(("alpha", "z"), [(np.pi / 2, 1.4142), (-np.pi / 2, -0.4142)])
def test_spatial_fk(alpha, z):
    chain = lk.Chain(lk.from_dh([{"d": 0.5, "alpha": alpha}, {"a": 1.0}, {"a": 0.8}]))
    assert chain.fk(np.radians([30, 45, -30]))[:3, 3] == pytest.approx(
        [1.2816, 0.7399, z], abs=5e-5
    )


def test_planar_ik():
    rows, target = [{"a": 1.0}, {"a": 0.7}], [1.2, 0.5, 0]
    branches = sorted(np.degrees(dh_chain(rows).ik_all(target)).round(1).tolist())
    assert branches == [[-9.6, 81.8], [54.8, -81.8]]
    numeric = dh_chain(rows, numeric=True)
    assert np.degrees(numeric.ik(target, [0.3, 0.3]).q) == pytest.approx([-9.58, 81.79], abs=0.005)
    for chain in (dh_chain(rows), numeric):
        assert chain.ik([5, 5, 0]).status == lk.Status.UNREACHABLE


@pytest.mark.parametrize("convention", ["standard", "modified"])
def test_fk_is_the_product_of_the_matrices(convention):
    numbers = np.random.default_rng(0).uniform(-1, 1, (6, 4)) * (1, 180, 1, 180)
    rows = [dict(zip(("a", "alpha", "d", "theta"), row, strict=True)) for row in numbers]
    rows[1]["type"] = rows[4]["type"] = "prismatic"
    chain = lk.Chain(lk.from_dh(rows, convention, degrees=True))
    q = chain.sample(50)
    assert np.abs(chain.fk(q) - dh_product(rows, q, convention)).max() < 1e-13


def test_a_profile_in_degrees_keeps_its_metres(tmp_path):
    rows = [*SCARA[:2], SCARA[2] | {"velocity": 0.5}, {"velocity": 90, "effort": 2}]
    robot = lk.load(
        write(tmp_path / "scara.yaml", f"version: 1\ndh: {{degrees: true, rows: {rows}}}")
    )
    assert (robot.name, robot.tips) == ("scara", ("tip",))
    assert robot.upper == pytest.approx([np.radians(150), np.inf, 0.2, np.inf])
    assert robot.max_speed[2:] == pytest.approx([0.5, np.pi / 2])
    assert robot.max_effort[3] == 2
    again = lk.Chain(lk.load(write(tmp_path / "scara.urdf", to_urdf(robot))), "tip")
    q = again.sample(10)
    assert np.abs(again.fk(q) - dh_product(rows, q)).max() < 1e-14


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
@pytest.mark.parametrize("rows", [UR5, SCARA], ids=["ur5", "scara"])
def test_it_holds_its_pose_in_a_simulator(rows, engine):
    robot = lk.from_dh(rows, degrees=True)
    with Simulator(robot, engine) as simulator:
        simulator.sleep_until(0.5)
        assert np.abs(simulator.link_pose("tip") - dh_product(rows, [robot.home_q])).max() < 2e-3


def test_the_rods_run_from_joint_to_joint():
    robot = lk.from_dh([{"d": -0.4, "a": 0.3}])
    ends = [
        (rod.origin @ [0, 0, side * rod.geometry.length / 2, 1])[:3].round(9).tolist()
        for rod in robot.links["link1"].visuals[1:]
        for side in (-1, 1)
    ]
    assert sorted(ends) == [[0, 0, -0.4], [0, 0, -0.4], [0, 0, 0], [0.3, 0, -0.4]]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], {}, "1 to 100 rows"),
        ([{"a": 1}] * 101, {}, "1 to 100 rows"),
        ([{"a": 1}, {"alpha": 90}], {}, "row 2: alpha is 90.*set degrees"),
        ([{"lower": -170, "upper": 170}], {}, "lower is -170.*set degrees"),
        ([{"alpha": -1.5708}], {"degrees": True}, "looks like radians"),
        ([{"lower": 1}], {}, "both lower and upper"),
        ([{"lower": 1, "upper": -1}], {}, "above upper"),
        ([{"a": float("nan")}], {}, r"rows.0.a"),
        ([{"type": "slide"}], {}, "prismatic"),
        ([{"a": 1}], {"convention": "craig"}, "modified"),
    ],
)
def test_bad_tables(rows, options, message):
    with pytest.raises(lk.LegkinError, match=message):
        lk.from_dh(rows, **options)
