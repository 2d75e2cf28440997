import pytest

import legkin_ros as lk
from legkin_ros.checks.torque import floor_efforts, static_loads, torque_findings
from legkin_ros.control.controller import Controller
from legkin_ros.sim.simulator import Simulator
from support.faults import Model, sound


def test_the_floors_share_is_the_reference_figure():
    _, hips, knees = floor_efforts(sound("quadruped")).reshape(4, 3).T
    assert abs(knees).mean() == pytest.approx(3.26, abs=0.005)
    assert hips == pytest.approx(0, abs=1e-6)


def test_loads_are_what_the_simulated_motors_give():
    robot = sound("quadruped")
    with Simulator(robot) as simulator:
        controller = Controller(robot, simulator, simulator.dynamics)
        controller.enable()
        controller.run(3.0)
        efforts = simulator.read().effort
    loads = static_loads(robot)
    assert [load.home for load in loads] == pytest.approx(efforts, abs=0.4)
    assert loads[2].margin == pytest.approx(23.7 / abs(efforts[2]), rel=0.1)


@pytest.mark.parametrize(
    ("name", "joint", "effort", "severity"),
    [
        ("quadruped", "RL_knee", 3, "error"),
        ("quadruped", "RL_knee", 5, "warning"),
        ("kuka", "lbr_iiwa_joint_2", 45, "warning"),  # enough at home, but not at full stretch
    ],
)
def test_a_weak_motor(name, joint, effort, severity, tmp_path):
    model = Model(name, tmp_path)
    model.joint(joint, "limit").set("effort", str(effort))
    robot = lk.load(model.save())
    findings = torque_findings(robot, static_loads(robot))
    assert [(finding.severity, finding.where) for finding in findings] == [(severity, joint)]
