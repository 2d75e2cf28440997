"""The model of a real servo, against what follows from its figures by hand."""

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.control.plant import Command
from legkin_ros.sim.simulator import ENGINES, Simulator
from support.drawing import bundled
from support.servo_models import with_figures

engines = pytest.mark.parametrize("engine", ENGINES)

# A level disc: no weight on its joint, and an inertia of 0.002 kg·m².
DISC = """<robot name="disc"><link name="base"/>
<link name="disc"><inertial><mass value="0.1"/>
<inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="turn" type="continuous"><parent link="base"/><child link="disc"/><axis xyz="0 0 1"/>
</joint></robot>"""


@pytest.fixture
def disc(tmp_path):
    def load(servos):
        (tmp_path / "disc.urdf").write_text(DISC)
        (tmp_path / "disc.yaml").write_text(f"version: 1\nurdf: disc.urdf\nservos: {servos}")
        return lk.load(tmp_path / "disc.yaml")

    return load


def send(simulator, position):
    position = np.atleast_1d(np.array(position, dtype=float))
    simulator.write(Command(position, 0 * position, 0 * position))


def angle(simulator):
    return simulator.engine.motion()[0][0]


def ramp(simulator, start, speed, seconds):
    """Returns the last goal."""
    for time in np.arange(1, round(seconds / simulator.period) + 1) * simulator.period:
        send(simulator, start + speed * time)
        simulator.step()
    return start + speed * time


@engines
def test_a_free_servo_spins_up_along_its_torque_speed_line(disc, engine):
    with Simulator(disc("{model: sts3215, delay: 0}"), engine) as simulator:
        send(simulator, 100)
        # One time constant: the inertia of disc and rotor, over the torque lost for each rad/s.
        simulator.sleep_until((0.002 + 0.028) * 4.4 / (1.91 - 0.052))
        assert simulator.read().velocity == pytest.approx([4.4 * (1 - 1 / np.e)], rel=0.04)
        simulator.sleep_until(0.6)
        assert simulator.read().velocity == pytest.approx([4.4], rel=0.005)
        assert simulator.read().effort == pytest.approx([0.052], abs=0.005)


def test_nothing_moves_within_the_dead_time_and_only_a_position_is_heard(disc):
    with Simulator(disc("{model: sts3215}")) as simulator:
        simulator.write(Command(np.zeros(1), np.ones(1), np.ones(1)))
        simulator.sleep_until(0.1)
        send(simulator, 0.5)
        simulator.sleep_until(0.12)
        assert angle(simulator) == 0
        simulator.step()
        assert angle(simulator) > 0
        simulator.sleep_until(1.0)
        counts = simulator.read().position[0] * 4096 / (2 * np.pi)
        assert counts == pytest.approx(round(counts)) and counts > 300


@engines
def test_a_reversal_loses_the_backlash_the_dead_band_and_the_friction(disc, engine):
    servos = "{input: position, kp: 10, kd: 0.5, backlash: 0.03, dead_band: 0.01, friction: 0.05}"
    with Simulator(disc(servos), engine) as simulator:
        ends = []
        for goal in 0.1, 0.0:
            send(simulator, goal)
            simulator.sleep_until(simulator.now() + 0.35)
            ends.append(angle(simulator))
    assert ends == pytest.approx([0.1 - 0.025, 0.025], abs=5e-4)


@pytest.mark.parametrize(
    ("servos", "lag"),
    [
        ("{input: position, kp: 10, kd: 0.2}", 0.02),
        ("{input: black_box, kp: 10, kd: 0.2, lag: 0.05}", 0.05),
        ("{input: position, kp: 10, kd: 0.8, delay: 0.02, lag: 0.05}", 0.05),
        ("{input: position, kp: 10, kd: 0.2, delay: 0.02}", 0.04),
    ],
)
def test_a_stated_lag_is_the_whole_lag(disc, servos, lag):
    with Simulator(disc(servos)) as simulator:
        goal = ramp(simulator, 0.0, 1.0, 0.8)
        assert goal - angle(simulator) == pytest.approx(lag - simulator.period, abs=1e-4)


def test_a_servo_that_wakes_up_does_not_hear_the_goals_from_before(disc):
    with Simulator(disc("{model: mg996r}")) as simulator:
        simulator.reset([1.0])
        simulator.relax()
        simulator.sleep_until(0.1)
        simulator.enable()
        simulator.sleep_until(0.13)
        assert angle(simulator) == pytest.approx(1.0, abs=1e-6)


@pytest.mark.parametrize(
    ("kp", "drop", "engine"),
    [(6.0, 56, "mujoco"), (8.9, 38, "mujoco"), (8.9, 38, "pybullet"), (22, 15, "mujoco")],
)
def test_the_so101_sags_as_its_weight_and_stiffness_say(kp, drop, engine):
    """The drops, in mm, were computed apart from this code, from the maker's model."""
    robot = with_figures(bundled("so101"), kp=kp, friction=0.0, backlash=0.0, dead_band=0.0)
    with Simulator(robot, engine) as simulator:
        simulator.reset(np.zeros(6))
        height = simulator.link_pose("gripper_frame_link")[2, 3]
        send(simulator, np.zeros(6))
        simulator.sleep_until(1.0)
        sag = height - simulator.link_pose("gripper_frame_link")[2, 3]
    assert sag * 1e3 == pytest.approx(drop, abs=1)


def test_a_stop_does_not_drop_a_sagging_arm():
    with Simulator(bundled("so101")) as simulator:
        tip = simulator.link_pose("grasp")[:3, 3]
        for moment in 0.5, 1.0, 1.5:
            simulator.stop()
            simulator.enable()
            simulator.sleep_until(moment)
        assert np.linalg.norm(simulator.link_pose("grasp")[:3, 3] - tip) < 0.004
