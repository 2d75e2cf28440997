import numpy as np

import legkin_ros as lk
from legkin_ros.motion.trajectory import Trajectory
from support.hardware import PATIENT, arm, running_emulator


def test_readings_from_the_servo_process_are_timed_from_the_sweeps_start(tmp_path):
    robot = arm("feetech", **PATIENT)
    home, times = robot.home_q[1], np.array([0.5, 1.5, 2.0])
    path = home + np.array([0.0, 0.2, 0.2])
    with running_emulator(robot, tmp_path), lk.connect(robot, port=tmp_path / "port") as real:
        elapsed, positions = real.sweep(Trajectory(("elbow",), times, path[:, None])).result
        assert not real.loop.listeners
    elbow = positions[:, 1]
    # However late a busy computer runs the emulator, the joint is never ahead of its goal.
    assert (elbow <= np.interp(elapsed + 0.15, times, path) + 0.005).all()
    assert elapsed[-1] > times[-1] and abs(elbow[-1] - path[-1]) < 0.05
