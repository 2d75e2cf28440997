"""`cmd_vel` over ROS in real time: through the sim node, and through the hardware node."""

import sys
import time
from collections.abc import Callable
from tempfile import TemporaryFile

import numpy as np
from nav_msgs.msg import Odometry
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory

from benchmarks.report import Row, report
from benchmarks.walking import SECONDS
from legkin_ros.errors import JobError
from legkin_ros.nodes.bringup.processes import started
from legkin_ros.nodes.bringup.wiring import Options, SimOptions, sim_processes
from legkin_ros.nodes.bringup.wiring_hardware import HardwareOptions, hardware_processes
from legkin_ros.nodes.conversions import seconds
from legkin_ros.nodes.probe import Probe, private_probe
from legkin_ros.sim.walk_record import Walk
from legkin_ros.walking.gait import Twist
from support.courses import SPEED, course
from support.walk_cases import judge
from support.walking_ros import heard_walk, rows, twist_message


def _insist(probe: Probe, kind: type, name: str, **request: bool) -> None:
    """The nodes refuse until they have found each other."""
    probe.until(lambda: probe.call(kind, name, **request).success or probe.spin(0.2), name, 30.0)


def _drive(probe: Probe, options: Options, twist: Twist) -> tuple[Walk, float]:
    truth, odom = probe.listen(Odometry, "ground_truth"), probe.listen(Odometry, "odom")
    probe.until(lambda: truth and odom, "odometry")
    _insist(probe, SetBool, "enable", data=True)
    _insist(probe, Trigger, "stand_up")
    probe.spin(6.0)
    truth.clear()
    odom.clear()
    start = time.monotonic()
    while time.monotonic() - start < SECONDS:
        probe.publish("cmd_vel", twist_message(twist))
        probe.spin(0.05)
    elapsed = time.monotonic() - start
    walk = heard_walk(options.robot, twist, truth, odom)
    return walk, walk.times[-1] / elapsed


def measure(what: str, options: Options, wiring: Callable, twist: Twist) -> Row:
    """With every node that the launch file starts. Their log is shown after a miss."""
    with TemporaryFile("a+") as log:
        with private_probe() as probe, started(options, wiring, probe.env, log):
            try:
                walk, pace = _drive(probe, options, twist)
                row = judge(what, walk)
                measured = f"{row.measured}, {pace:.2f} of real time"
                row = Row(what, measured, row.target, row.met and pace > 0.95)
            except JobError as error:
                row = Row(what, str(error), "a walk", False)
        if not row.met:
            log.seek(0)
            print(log.read(), file=sys.stderr)
    return row


def climb(kind: str, size: float) -> Row:
    """The A1 over a course at 0.5 m/s, and how old its trajectories are when they are heard."""
    scene = f"{kind}:{size:g}"
    options, end = (
        SimOptions(robot="a1", scene=scene, state_publisher=False),
        course(kind, size, 0)[1],
    )
    with private_probe() as probe, started(options, sim_processes, probe.env):
        truth, ages = probe.listen(Odometry, "ground_truth"), []
        odom = probe.listen(Odometry, "odom")
        probe.until(lambda: odom and truth and seconds(truth[-1].header.stamp) > 3, "odometry")

        def hear(message: JointTrajectory) -> None:
            ages.append(seconds(truth[-1].header.stamp) - seconds(message.header.stamp))

        probe.node.create_subscription(JointTrajectory, "joint_trajectory", hear, 10)
        began, start = seconds(truth[-1].header.stamp), time.monotonic()
        while (last := rows([truth[-1]])[0])[1] < end and last[0] - began < 2 * end / SPEED + 1:
            probe.publish("cmd_vel", twist_message(Twist(SPEED)))
            probe.spin(0.05)
        pace = (last[0] - began) / (time.monotonic() - start)
    crossed = last[1] >= end and abs(last[2]) < 0.5 and np.abs(rows(truth)[:, 4:6]).max() < 0.87
    measured = (
        f"{last[1]:.2f} of {end:.2f} m, {pace:.2f} of real time; trajectories "
        f"{np.mean(ages) * 1e3:.0f} ms old, 99 % within {np.percentile(ages, 99) * 1e3:.0f} ms"
    )
    return Row(f"a1, sim node: {scene}", measured, "across", bool(crossed and pace > 0.95))


def main() -> int:
    sim = SimOptions(robot="a1", state_publisher=False)
    buses = HardwareOptions(robot="quadruped", emulate=True, state_publisher=False)
    measured = [
        measure("a1, sim node: forward 1", sim, sim_processes, Twist(1.0)),
        measure("quadruped, hardware node: forward 0.3", buses, hardware_processes, Twist(0.3)),
        climb("slope", 15),
        climb("stairs", 0.06),
    ]
    return report(f"Walking over ROS in real time, {SECONDS:.0f} s each (m/s)", measured)


if __name__ == "__main__":
    sys.exit(main())
