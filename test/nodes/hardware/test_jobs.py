"""Whole jobs over ROS: a planner's node, the hardware node, emulated buses and the simulator."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import Point
from rcl_interfaces.srv import ListParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time
from std_srvs.srv import SetBool, Trigger

from legkin_ros.action import Draw
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.msg import ControllerState, Target
from legkin_ros.nodes.bringup.wiring_hardware import HardwareOptions, hardware_processes
from legkin_ros.nodes.runtime import steady_timer
from legkin_ros.srv import Move
from support.drawing import SQUARE, distances, pen_xy
from support.hardware import PATIENT, arm, load, running_emulator, write_profile
from support.hardware_node import LockstepHardware
from support.ros import launched

FEET = {
    "FL_foot": (0.16, 0.13, -0.30),
    "FR_foot": (0.13, -0.14, -0.33),
    "RL_foot": (-0.15, 0.11, -0.28),
    "RR_foot": (-0.08, -0.12, -0.35),
}


@pytest.fixture(autouse=True)
def private_runtime_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))


def test_move_puts_the_hanging_quadrupeds_feet_on_their_targets(tmp_path):
    machine = load("quadruped", base="fixed")
    options = HardwareOptions(
        robot=str(write_profile(tmp_path / "dog.yaml", machine, **PATIENT)),
        base="fixed",
        ports=f"{tmp_path}/port-front,{tmp_path}/port-rear",
    )
    with (
        running_emulator(machine, tmp_path) as emulator,
        launched(options, hardware_processes, only=["hardware", "ik"]) as system,
    ):
        probe = system.probe
        states = probe.listen(ControllerState, "controller_state")
        targets = [
            Target(tip=tip, position=Point(x=x, y=y, z=z)) for tip, (x, y, z) in FEET.items()
        ]
        assert probe.call(Move, "move", targets=targets).status == Move.Response.NOT_READY
        assert probe.call(SetBool, "enable", data=True).success
        answer = probe.call(Move, "move", targets=targets)
        assert answer.status == Move.Response.OK, answer.message
        probe.until(lambda: states[-1].tags[0] and not any(states[-1].running))
        settled, feet = emulator.now() + 0.3, []
        # In the emulator's own thread, between two steps.
        emulator.record = lambda _: feet.append(
            [emulator.simulator.link_pose(tip)[:3, 3] for tip in FEET]
        )
        probe.until(lambda: emulator.now() > settled)
        emulator.record = None
        assert probe.call(Trigger, "stop").success
    errors = np.linalg.norm(np.subtract(feet[-1], list(FEET.values())), axis=1)
    assert errors.max() < 0.001


@pytest.fixture(scope="module")
def draw_node():
    """It takes its time from `controller_state`, so the test's clock can be a simulated one."""
    with launched(HardwareOptions(robot="pen_arm"), hardware_processes, only=["draw"]) as system:
        yield system.probe, itertools.count(1000, 1000)


@pytest.mark.parametrize("protocol", ["feetech", "text"])
def test_the_pen_arm_draws_the_square(draw_node, protocol, request):
    probe, epochs = draw_node
    robot, epoch, rows = arm(protocol), next(epochs), []
    # As `legkin calibrate lag` finds it: (kd + damping) / kp.
    lags = {"shoulder": 20.5 / 400, "elbow": 10.5 / 200}
    robot = replace(robot, servos={n: replace(s, lag=lags[n]) for n, s in robot.servos.items()})
    simulated = [Parameter("use_sim_time", value=True)]
    node = Node("hardware", context=probe.node.context, parameter_overrides=simulated)
    request.addfinalizer(node.destroy_node)
    request.addfinalizer(lambda: probe.node.executor.remove_node(node))
    probe.node.executor.add_node(node)
    with rehearse(robot) as rig:
        hardware, clock = LockstepHardware(node, rig), rig.plant.clock

        def step():
            clock.sleep_until(clock.now() + rig.plant.period)
            node.get_clock().set_ros_time_override(Time(seconds=epoch + clock.now()))
            hardware.cycle()

        rig.controller.enable()
        step()
        steady_timer(node, 0.02, hardware.cycle)  # or it would seem to have died while time stands
        probe.until(lambda: node.count_publishers("joint_trajectory"))
        done = probe.send_goal(Draw, "draw", shape="square").get_result_async()
        probe.until(lambda: rig.controller.running or done.done())
        rig.emulator.record = rows.append
        while not done.done():
            assert clock.now() < 60
            for _ in range(5):
                step()
            probe.call(ListParameters, "draw/list_parameters")  # so that it never falls behind
    result = done.result().result
    assert result.success, result.message
    pen = pen_xy(np.array(rows)[::2, [1, 3]])
    outline = np.concatenate([np.linspace(a, b, 41) for a, b in itertools.pairwise(SQUARE)])
    drawn = pen[np.argmax(np.linalg.norm(pen - SQUARE[0], axis=1) < 0.001) :]
    # One count of these servos is 0.7 mm at the pen.
    assert np.linalg.norm(outline[:, None] - pen, axis=2).min(axis=1).max() < 0.001
    assert distances(drawn, [SQUARE]).max() < 0.001
    assert math.isnan(result.max_error) if protocol == "text" else result.max_error < 0.001
