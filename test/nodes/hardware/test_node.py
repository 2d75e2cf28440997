"""The hardware node over DDS and pseudo-terminals: in lockstep, and as a process of its own."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty
from std_srvs.srv import SetBool, Trigger

from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.msg import ControllerState
from legkin_ros.nodes.bringup.wiring_hardware import HardwareOptions, hardware_processes
from legkin_ros.nodes.conversions import seconds, trajectory_message
from legkin_ros.nodes.probe import private_probe
from support.hardware import PATIENT, Wire, arm, load, running_emulator, with_entry, write_profile
from support.hardware_node import stepped
from support.ros import launched


@pytest.fixture(autouse=True)
def private_runtime_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))


def test_enable_true_waits_for_the_servos_and_acts_once():
    with stepped(arm("feetech"), enable=True) as robot:
        emulator, plant = robot.rig.emulator, robot.rig.plant
        emulator.cut_power("elbow")
        robot.run(0.1)
        assert not plant.enabled
        emulator.restore_power()
        robot.run(0.02)
        assert plant.enabled
        emulator.cut_power("elbow")
        robot.run(0.1)
        emulator.restore_power()
        robot.run(0.1)
        assert not plant.enabled and not plant.fault
        whole = robot.report()["/left/probe: buses"]
        assert whole.level == DiagnosticStatus.ERROR and "(elbow) did not answer" in whole.message


def test_a_stop_that_comes_first_cancels_enable_true():
    with stepped(arm("text"), enable=True) as robot:
        wire = Wire(robot.rig.emulator, "text")
        robot.run(1.0)  # the board is still resetting
        assert robot.probe.call(Trigger, "stop").success
        robot.run(2.0)
        assert wire.take() == []
        assert "no feedback" in robot.report()["/left/probe: elbow"].message


def test_after_a_brown_out_joint_states_pause_until_rest_is_confirmed():
    with stepped(arm("unitree_go")) as robot:
        probe, emulator = robot.probe, robot.rig.emulator
        assert probe.call(SetBool, "enable", data=True).success
        robot.run(0.1)
        elbow = robot.report()["/left/probe: elbow"]
        values = {pair.key: pair.value for pair in elbow.values}
        assert (elbow.level, values["temperature_c"], values["lost_frames"]) == (b"\0", "35", "0")
        assert robot.joints[-1].position == pytest.approx([-0.51, 1.84], abs=1e-3)

        while robot.joints:  # until all that was sent has been heard
            robot.joints.clear()
            probe.spin(0.1)
        emulator.cut_power("elbow")
        robot.run(0.1)
        emulator.restore_power()
        robot.run(0.1)
        refusal = probe.call(SetBool, "enable", data=True)
        assert not refusal.success and "elbow may have lost power" in refusal.message
        assert len(robot.joints) <= 1  # read just before the cut
        assert probe.call(Trigger, "confirm_rest").success
        assert probe.call(SetBool, "enable", data=True).success


@pytest.mark.parametrize("sign", [-1, 1], ids=["right table", "one sign wrong"])
def test_home_stands_the_quadruped_up_from_rest_on_the_floor(sign):
    machine = load("quadruped")
    with stepped(with_entry(machine, "FR_knee", sign=sign), emulated=machine) as robot:
        simulator = robot.rig.emulator.simulator
        assert simulator.ground_truth().pose[2, 3] < 0.17
        robot.probe.call(SetBool, "enable", data=True)
        robot.probe.call(Trigger, "home")
        robot.run(4.2)
        stands = simulator.ground_truth().pose[2, 2:] == pytest.approx([1.0, 0.40], abs=0.005)
        assert stands == (sign == -1)


def test_the_process_starts_before_its_servos_and_stops_them_however_it_ends(tmp_path):
    robot = arm("unitree_go", stop="hold")
    profile = write_profile(tmp_path / "arm.yaml", robot, **PATIENT)
    options = HardwareOptions(robot=str(profile), ports=str(tmp_path / "port"))
    with ExitStack() as stack:
        system = stack.enter_context(launched(options, hardware_processes, only=["hardware"]))
        probe, processes = system.probe, system.processes
        states = probe.listen(ControllerState, "controller_state")
        joints = probe.listen(JointState, "joint_states")
        diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
        probe.until(lambda: diagnostics)
        assert "port: no such port; plug" in diagnostics[-1].status[0].message
        assert not probe.call(SetBool, "enable", data=True).success and not joints
        assert system.log.count("[ERROR]") == 1

        emulator = stack.enter_context(running_emulator(robot, tmp_path))
        wire, rows = Wire(emulator, "unitree_go"), []
        probe.until(lambda: joints)
        assert all(shaft.drive.kd and not shaft.drive.kp for shaft in emulator.shafts.values())
        goal = robot.home_q + 0.1  # still within the tolerance of rest
        move = Trajectory(robot.joint_names, np.array([0.3]), np.array([goal]))
        assert probe.call(SetBool, "enable", data=True).success
        probe.publish("joint_trajectory", trajectory_message(move, "", None))
        probe.until(lambda: joints[-1].position == pytest.approx(goal, abs=1e-3))
        probe.until(lambda: not any(states[-1].running) and not any(joints[-1].velocity))
        assert (np.diff([seconds(message.header.stamp) for message in joints]) > 0).all()

        emulator.record = rows.append
        processes.kill("hardware")
        for started, number in enumerate((signal.SIGINT, signal.SIGTERM), start=2):
            processes.start("hardware")
            system.wait_for_log("]: ready\n", started)
            probe.find("hardware")
            joints.clear()
            probe.until(lambda: len(joints) > 20)
            assert not any(shaft.drive.kp for shaft in emulator.shafts.values())
            assert probe.call(SetBool, "enable", data=True).success
            process = processes.running.pop("hardware")
            for _ in range(2):  # as under ros2 launch
                process.send_signal(number)
            assert process.wait(60) == 0
            assert all(shaft.drive.kd and not shaft.drive.kp for shaft in emulator.shafts.values())
        assert np.abs(np.array(rows)[:, [1, 3]] - goal).max() < 0.002
        assert "Traceback" not in system.log
    assert wire.ends_in_stop()


def test_a_callback_that_fails_damps_the_motors_and_one_that_hangs_delays_no_stop(tmp_path):
    script = """if True:
        import os, sys
        from std_msgs.msg import Empty
        from legkin_ros.nodes.hardware import node as hardware
        from legkin_ros.nodes import runtime

        def hang(_):
            open(sys.argv[1], "x").close()
            while os.path.exists(sys.argv[1]):
                pass

        def build(node):
            node.create_subscription(Empty, "break", lambda _: 1 / 0, 1)
            node.create_subscription(Empty, "hang", hang, 1)
            return hardware.build(node)

        runtime.run("hardware", build)
    """
    robot = arm("unitree_go", stop="hold")
    profile = write_profile(tmp_path / "arm.yaml", robot, **PATIENT)
    parameters = {"robot": profile, "ports": tmp_path / "port", "enable": "true"}
    command = [sys.executable, "-c", script, hanging := tmp_path / "hanging", "--ros-args"]
    command += [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    with (
        private_probe() as probe,
        running_emulator(robot, tmp_path) as emulator,
        subprocess.Popen(command, env=os.environ | probe.env) as process,
    ):
        try:
            states = probe.listen(ControllerState, "controller_state")
            probe.until(lambda: states and states[-1].enabled)
            probe.until(lambda: probe.publish("break", Empty()) or states[-1].fault)
            assert "ZeroDivisionError" in states[-1].fault and not states[-1].enabled
            assert all(shaft.drive.kd and not shaft.drive.kp for shaft in emulator.shafts.values())
            assert process.poll() is None

            probe.spin(0.5)
            assert probe.call(SetBool, "enable", data=True).success
            probe.publish("hang", Empty())
            probe.until(hanging.exists)
            assert probe.call(Trigger, "relax").success
            probe.until(lambda: not any(s.drive.kp or s.drive.kd for s in emulator.shafts.values()))
        finally:
            hanging.unlink(missing_ok=True)
            process.terminate()
