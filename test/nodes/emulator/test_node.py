"""hardware.launch.py's processes with `emulate:=true`."""

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu
from std_srvs.srv import SetBool, Trigger

from legkin_ros.msg import ControllerState
from legkin_ros.nodes.bringup.wiring_hardware import HardwareOptions, hardware_processes
from legkin_ros.nodes.conversions import seconds, xyz
from support.ros import launched


def test_it_senses_the_trunk_comes_back_from_a_kill_and_ends_quietly(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    options = HardwareOptions(robot="quadruped", emulate=True, enable=True, namespace="dog")
    with launched(options, hardware_processes, only=["hardware", "emulator"]) as system:
        probe = system.probe
        states = probe.listen(ControllerState, "controller_state")
        truth, imu = probe.listen(Odometry, "ground_truth"), probe.listen(Imu, "imu")
        probe.until(lambda: truth and states and states[-1].enabled)
        truth.clear()
        imu.clear()
        probe.until(lambda: len(imu) >= 50 and len(truth) >= 50)  # half a simulated second
        assert states[-1].enabled
        assert truth[-1].pose.pose.position.z == pytest.approx(0.16, abs=0.01)
        accel = np.mean([xyz(message.linear_acceleration) for message in imu], axis=0)
        assert accel == pytest.approx([0, 0, 9.81], abs=0.3)
        stamps = [seconds(message.header.stamp) for message in imu]
        assert (np.diff(stamps) > 0).all()
        assert stamps[-1] == pytest.approx(seconds(states[-1].header.stamp), abs=30)

        system.processes.kill("emulator")
        probe.until(lambda: not states[-1].enabled)
        system.processes.start("emulator")
        probe.until(lambda: "confirm_rest" in states[-1].fault)
        probe.until(lambda: probe.call(Trigger, "confirm_rest").success)
        assert not states[-1].enabled  # enable:=true has had its turn
        assert probe.call(SetBool, "enable", data=True).success

        system.processes.close()
        assert [process.returncode for process in system.processes.running.values()] == [0, 0]
        assert "Traceback" not in system.log
