from dataclasses import replace

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.control.controller import Controller
from legkin_ros.control.plant import Command
from legkin_ros.errors import JobError
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.sim.simulator import ENGINES, Simulator

engines = pytest.mark.parametrize("engine", ENGINES)

PENDULUM = """<robot name="pendulum"><link name="base"/>
<link name="bob"><inertial><origin xyz="0.2 0 0"/><mass value="1"/>
<inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
<link name="twin"><inertial><mass value="0.1"/>
<inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="swing" type="revolute"><parent link="base"/><child link="bob"/><axis xyz="0 0 1"/>
<limit lower="-1" upper="1" effort="0.5" velocity="10"/></joint>
<joint name="copy" type="revolute"><parent link="base"/><child link="twin"/><axis xyz="0 0 1"/>
<limit lower="-3" upper="3" effort="5" velocity="10"/>
<mimic joint="swing" multiplier="-2" offset="0.3"/></joint></robot>"""


@pytest.fixture
def pendulum(tmp_path):
    (tmp_path / "pendulum.urdf").write_text(PENDULUM)
    return lk.load(tmp_path / "pendulum.urdf", base="fixed")


def goal(position):
    position = np.array(position, dtype=float)
    return Command(position, 0 * position, 0 * position)


@pytest.mark.parametrize(
    ("name", "height", "engine"),
    [("a1", 0.30, "mujoco"), ("a1", 0.30, "pybullet"), ("quadruped", 0.40, "mujoco")],
)
def test_both_quadrupeds_stand_for_ten_seconds(name, height, engine):
    robot = lk.load(name)
    with Simulator(robot, engine) as simulator:
        simulator.sleep_until(10.0)
        body, contacts = simulator.ground_truth(), simulator.contacts()
        assert simulator.mass == pytest.approx(robot.mass)
    assert body.pose[:3, 3] == pytest.approx([0, 0, height], abs=0.012)
    assert body.pose[2, 2] > 0.999 and np.linalg.norm(body.linear_velocity) < 1e-3
    assert sorted(contact.link for contact in contacts) == sorted(robot.tips)
    assert sum(contact.force for contact in contacts) == pytest.approx(9.81 * robot.mass, rel=0.01)


@engines
def test_the_torque_limit_sets_the_acceleration_and_the_joint_limit_holds(pendulum, engine):
    with Simulator(pendulum, engine) as simulator:
        simulator.write(goal([50.0]))
        simulator.sleep_until(0.2)
        state = simulator.read()
        inertia = 0.01 + 0.2**2 + 2**2 * 0.001
        assert state.effort == pytest.approx([0.5])
        assert state.velocity == pytest.approx([0.5 / inertia * 0.2], rel=0.02)
        simulator.sleep_until(2.0)
        assert simulator.read().position == pytest.approx([1.0], abs=0.005)


@engines
def test_a_mimic_follows_with_its_sign_and_offset(pendulum, engine):
    with Simulator(pendulum, engine) as simulator:
        simulator.write(goal([0.1]))
        simulator.sleep_until(3.0)
        pose = simulator.link_pose("twin")
    assert np.arctan2(pose[1, 0], pose[0, 0]) == pytest.approx(-2 * 0.1 + 0.3, abs=1e-3)


@pytest.mark.parametrize("name", ["pen_arm", "a1", "quadruped"])
def test_both_engines_answer_a_step_alike(name):
    robot, answers = lk.load(name, base="fixed"), []
    for engine in ENGINES:
        with Simulator(robot, engine) as simulator:
            simulator.write(goal(robot.home_q + 0.05))
            answers.append([simulator.step() or simulator.read().position for _ in range(200)])
    assert np.abs(np.subtract(*answers)).max() < 0.005
    assert np.abs(answers[0][-1] - robot.home_q).min() > 0.03


@engines
def test_a_shove_and_a_reset(engine):
    with Simulator(lk.load("a1"), engine) as simulator:
        simulator.shove([0.0, 0.0, 2.0])
        simulator.sleep_until(0.1)
        assert simulator.ground_truth().linear_velocity[2] == pytest.approx(2 - 0.981, abs=0.1)
        simulator.reset()
        body = simulator.ground_truth()
        assert body.pose == pytest.approx(simulator.robot.base_pose, abs=1e-6)
        assert not body.linear_velocity.any() and simulator.now() == pytest.approx(0.1)


def test_what_cannot_be_simulated_is_named(monkeypatch):
    arm = lk.load("pen_arm")
    with pytest.raises(lk.LegkinError, match="did you mean 'pybullet'"):
        Simulator(arm, "bullet")
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(lk.LegkinError, match="needs a display"):
        Simulator(arm, viewer=True)


@engines
def test_physics_that_blows_up_is_a_fault_until_reset(engine, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    rows = "[{a: 0.05, effort: 100000}, {a: 0.05, effort: 100000}]"
    profile = tmp_path / "stiff.yaml"
    profile.write_text(f"version: 1\ndh: {{rows: {rows}}}\nservos: {{kp: 100000, kd: 1}}")
    robot = lk.load(profile)
    with Simulator(robot, engine) as simulator:
        controller = Controller(robot, simulator, simulator.dynamics)
        controller.enable()
        controller.submit(Trajectory(robot.joint_names, np.ones(1), robot.home_q[None] + 0.5))
        with pytest.raises(JobError, match="unstable"):
            controller.run()
        assert simulator.active_fault.kind == "physics"
        simulator.reset()
        assert not simulator.fault and simulator.active_fault is None
    assert capfd.readouterr().out == "" and list(tmp_path.iterdir()) == [profile]


INERTIA = 0.01 + 0.2**2 + 2**2 * 0.001  # of the pendulum with its twin


def with_swing(robot, **changes):
    return replace(
        robot, joints={**robot.joints, "swing": replace(robot.joints["swing"], **changes)}
    )


@engines
def test_joint_friction_takes_its_stated_share_of_the_effort(pendulum, engine):
    with Simulator(with_swing(pendulum, friction=0.2), engine) as simulator:
        simulator.write(goal([50.0]))
        simulator.sleep_until(0.2)
        assert simulator.read().velocity == pytest.approx([(0.5 - 0.2) / INERTIA * 0.2], rel=0.03)


@pytest.mark.parametrize("base", ["fixed", "floating"])
def test_the_effort_read_in_mujoco_is_what_moved_the_joints(base):
    import mujoco

    robot = lk.load("a1", base=base)
    with Simulator(robot) as simulator:
        model, data = simulator.engine.model, simulator.engine.data
        simulator.sleep_until(0.1)
        simulator.write(goal(robot.home_q + np.tile([0.1, 0.3, -0.8], 4)))  # the knees saturate
        for _ in range(5):
            before, inertial = data.qvel.copy(), np.zeros(model.nv)
            simulator.step()
            mujoco.mj_mulM(model, data, inertial, (data.qvel - before) / simulator.period)
            applied = inertial + data.qfrc_bias - data.qfrc_passive - data.qfrc_constraint
            assert simulator.read().effort == pytest.approx(applied[-12:], abs=1e-3)


@engines
def test_one_joints_effort_can_be_bounded_and_freed(pendulum, engine):
    with Simulator(pendulum, engine) as simulator:
        simulator.write(goal([-50.0]))
        for limit, effort in (0.1, 0.1), (7.0, 0.5), (0.0, 0.0), (None, 0.5):
            simulator.limit_effort(0, limit)
            simulator.step()
            assert simulator.read().effort == pytest.approx([-effort])
        with pytest.raises(lk.LegkinError, match="zero or more"):
            simulator.limit_effort(0, float("nan"))


@engines
def test_a_relaxed_robot_falls_through_stop_and_is_enabled_where_it_lies(engine):
    robot = lk.load("a1")
    with Simulator(robot, engine) as simulator:
        simulator.relax()
        simulator.stop()
        simulator.write(goal(robot.home_q))
        simulator.sleep_until(0.8)
        fallen = simulator.read()
        assert simulator.ground_truth().pose[2, 3] < 0.15 and not fallen.effort.any()
        assert simulator.enable().position == pytest.approx(fallen.position)
        simulator.sleep_until(1.0)
        assert simulator.read().effort.any()
        assert simulator.read().position == pytest.approx(fallen.position, abs=0.05)


def test_gains_reach_only_impedance_servos_and_last_until_a_stop(pendulum):
    def push(simulator):
        simulator.write(goal(simulator.read().position + 0.001))
        simulator.step()
        return simulator.read().effort[0] / 0.001

    with Simulator(pendulum) as simulator:
        simulator.set_gains([3.0], [0.0])
        assert push(simulator) == pytest.approx(3.0)
        simulator.stop()
        assert push(simulator) == pytest.approx(pendulum.servos["swing"].kp, rel=0.2)
    with Simulator(lk.load("pen_arm")) as simulator:
        simulator.set_gains([0.0, 0.0], [0.0, 0.0])
        assert push(simulator) > 100
