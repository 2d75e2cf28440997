"""The ROS example, through the ik node, the hardware node and emulated Feetech servos."""

import math
import os
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time

from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.model.scene import load_scene
from legkin_ros.nodes.bringup.wiring_hardware import HardwareOptions, hardware_processes
from support.hardware import load
from support.hardware_node import LockstepHardware
from support.ros import launched

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_the_so101_takes_the_cube_over_the_wall():
    desk = str(EXAMPLES / "desk.yaml")
    with ExitStack() as stack:
        options = HardwareOptions(robot="so101", scene=desk)
        probe = stack.enter_context(launched(options, hardware_processes, only=["ik"])).probe
        simulated = [Parameter("use_sim_time", value=True)]  # so that a busy machine cannot fail it
        node = Node("hardware", context=probe.node.context, parameter_overrides=simulated)
        stack.callback(node.destroy_node)
        probe.node.executor.add_node(node)
        stack.callback(probe.node.executor.remove_node, node)
        rig = stack.enter_context(rehearse(load("so101"), scene=load_scene(desk)))
        hardware, clock = stack.enter_context(closing(LockstepHardware(node, rig))), rig.plant.clock

        def step():
            clock.sleep_until(clock.now() + rig.plant.period)
            node.get_clock().set_ros_time_override(Time(seconds=1000 + clock.now()))
            hardware.cycle()

        rig.controller.enable()
        step()
        command, env = [sys.executable, EXAMPLES / "pick_and_place_ros.py"], os.environ | probe.env
        example = stack.enter_context(subprocess.Popen(command, env=env))
        stack.callback(example.kill)

        busy_until = 0.0

        def ended():
            nonlocal busy_until
            if any(not report.state.done for report in rig.controller.goals.values()):
                busy_until = clock.now() + 0.4  # a grip then watches whether the jaws have stopped
            if clock.now() < busy_until:
                for _ in range(4):
                    step()
            return example.poll() is not None

        probe.until(ended, "the example", timeout=600)
        assert example.returncode == 0 and rig.controller.enabled
        cube = rig.emulator.simulator.true_pose("cube")[:3, 3]
    assert math.dist(cube, [0.17, -0.13, 0.0125]) < 6e-3
