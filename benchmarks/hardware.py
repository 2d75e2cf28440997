"""The servo buses: rate and jitter in real time, and the host's cost beside the maker's SDK."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import dynamixel_sdk as sdk
import numpy as np
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

import legkin_ros as lk
from benchmarks.report import Row, report
from legkin_ros.control.controller import Controller
from legkin_ros.control.plant import Command
from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.lockstep import Lockstep
from legkin_ros.hardware.exchange import transact
from legkin_ros.hardware.layout import with_hardware, with_patience, with_protocol
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.model.robot import Robot
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.msg import ControllerState
from legkin_ros.nodes.bringup.processes import started
from legkin_ros.nodes.bringup.wiring import Process
from legkin_ros.nodes.bringup.wiring_hardware import HardwareOptions, hardware_processes
from legkin_ros.nodes.conversions import seconds, trajectory_message
from legkin_ros.nodes.probe import private_probe
from legkin_ros.sim.dynamics import InverseDynamics

SECONDS = 10.0
WIRE_MS = 6 * (17 + 16) * 10 / 4e6 * 1e3  # six exchanges on each bus, the buses side by side


@contextmanager
def emulated_quadruped() -> Iterator[list[str]]:
    with TemporaryDirectory() as folder:
        link = f"{folder}/port"
        command = [sys.executable, "-m", "legkin_ros", "emulate", "quadruped", "--base", "fixed"]
        with subprocess.Popen([*command, "--link", link], stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout and process.stdout.readline()
                yield [f"{link}-front", f"{link}-rear"]
            finally:
                process.terminate()


def squats(robot: Robot) -> Trajectory:
    times = np.arange(1, 20 * SECONDS + 1) / 20
    bend = 0.2 * (1 - np.cos(2 * np.pi * times))
    return Trajectory(robot.joint_names, times, robot.home_q + np.outer(bend, [0, 0.5, 1] * 4))


def without_ros(rate: float) -> tuple[float, float]:
    """The rate that a whole control loop reaches in real time, and its CPU time for one cycle."""
    robot = with_patience(with_hardware(lk.load("quadruped", base="fixed"), rate=rate))
    with emulated_quadruped() as ports, HardwarePlant(robot, ports) as plant:
        controller = Controller(robot, plant, InverseDynamics(robot))
        controller.enable()
        controller.home()
        controller.run()
        controller.submit(squats(robot))
        stamps: list[float] = []
        began = time.thread_time()
        controller.run(observe=lambda state: stamps.append(state.time))
        return 1 / np.diff(stamps).mean(), (time.thread_time() - began) / len(stamps)


def through_the_node() -> tuple[np.ndarray, float, float]:
    """The hardware node's periods, its CPU time for one, and the height that the robot ends at."""

    def wiring(options: HardwareOptions, folder: Path) -> list[Process]:
        wanted = "hardware", "emulator"
        return [each for each in hardware_processes(options, folder) if each.executable in wanted]

    options = HardwareOptions(robot="quadruped", emulate=True, enable=True)
    with private_probe() as probe, started(options, wiring, probe.env) as processes:
        states = probe.listen(ControllerState, "controller_state")

        def finish(tag: str) -> None:
            probe.until(lambda: tag in states[-1].tags and not any(states[-1].running))

        probe.until(lambda: states and states[-1].enabled)
        probe.call(Trigger, "home")
        finish("home")
        joints = probe.listen(JointState, "joint_states")
        probe.publish("joint_trajectory", trajectory_message(squats(options.load()), "squat", None))
        probe.until(lambda: "squat" in states[-1].tags)
        joints.clear()
        before = cpu_seconds(processes.running["hardware"].pid)
        finish("squat")
        spent = cpu_seconds(processes.running["hardware"].pid) - before
        periods = np.diff([seconds(message.header.stamp) for message in joints])
        truth = probe.listen(Odometry, "ground_truth")
        probe.until(lambda: truth)
        return periods, spent / len(periods), truth[-1].pose.pose.position.z


def cpu_seconds(pid: int) -> float:
    """Of all of a process's threads."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Metered(Emulator):
    """Keeps count of its own CPU time, which is not the host's."""

    spent = 0.0

    def serve(self, timeout: float = 0.0) -> bool:
        began = time.thread_time()
        served = super().serve(timeout)
        self.spent += time.thread_time() - began
        return served


def sdk_cycle(emulator: Emulator) -> Callable[[], None]:
    class PortHandler(sdk.PortHandler):
        def writePort(self, packet: list[int]) -> int:
            written = super().writePort(packet)
            emulator.serve()  # or the SDK would be charged for spinning while it waits
            return written

    port, servo = PortHandler(str(emulator.lines[0].path)), sdk.PacketHandler(2.0)
    port.openPort()
    write, read = sdk.GroupSyncWrite(port, servo, 116, 4), sdk.GroupSyncRead(port, servo, 128, 8)
    ids, goal = range(1, 13), [0, 8, 0, 0]
    for id in ids:
        write.addParam(id, goal)
        read.addParam(id)

    def cycle() -> None:
        for id in ids:
            write.changeParam(id, goal)
        assert write.txPacket() == read.txRxPacket() == sdk.COMM_SUCCESS
        for id in ids:
            read.getData(id, 128, 4)
            read.getData(id, 132, 4)

    return cycle


def dynamixel_costs() -> tuple[float, ...]:
    """CPU time to write and read 12 servos: by our driver, our whole plant, and the SDK."""
    robot = with_protocol(lk.load("quadruped", base="fixed"), "dynamixel")
    with (
        TemporaryDirectory() as folder,
        Metered(robot, [Path(folder, "ours")]) as ours,
        Metered(robot, [Path(folder, "theirs")]) as theirs,
    ):
        clock = Lockstep(ours)
        with HardwarePlant(robot, [f"{folder}/ours"], clock, wait=clock.wait) as plant:
            command = Command(plant.enable().position, np.zeros(12), np.zeros(12))

            bus, goals = plant.buses[0], command.position.tolist()

            def write_and_read() -> None:
                transact([(bus.link, bus.driver.drive(goals, (), ()))], clock, clock.wait)
                transact([(bus.link, bus.driver.sense())], clock, clock.wait)

            def whole_cycle() -> None:
                plant.write(command)
                plant.read()

            rivals = (ours, write_and_read), (ours, whole_cycle), (theirs, sdk_cycle(theirs))
            costs = [[cost(*rival) for rival in rivals] for _ in range(15)]
            assert plant.enabled
    return tuple(np.min(costs, axis=0))


def cost(emulator: Metered, cycle: Callable[[], None], count: int = 100) -> float:
    emulator.spent, began = 0.0, time.thread_time()
    for _ in range(count):
        cycle()
    return (time.thread_time() - began - emulator.spent) / count


def main() -> int:
    fastest, loop = without_ros(500)
    periods, node, height = through_the_node()
    p99 = 1e3 * np.percentile(periods, 99)
    ours, whole, theirs = dynamixel_costs()
    ratio = ours / theirs
    rows = [
        Row(
            "12 Unitree motors on two buses, asked for 500 Hz",
            f"{fastest:.0f} Hz",
            "250 or more",
            fastest >= 250,
        ),
        Row("  host's CPU time for a cycle, follower included", f"{1e3 * loop:.2f} ms"),
        Row("  time on the wire, computed", f"{WIRE_MS:.2f} ms"),
        Row("the same through the hardware node, at 250 Hz", f"{1 / periods.mean():.1f} Hz"),
        Row("  99th percentile period", f"{p99:.2f} ms", "under 8 ms", p99 < 8),
        Row("  the node's CPU time for a cycle, DDS included", f"{1e3 * node:.2f} ms"),
        Row("  height after rising from rest", f"{height:.3f} m", "0.40", abs(height - 0.4) < 0.01),
        Row("12 Dynamixels, sync write and read, and one's health", f"{1e6 * ours:.0f} µs"),
        Row("  with the plant's limits and checks", f"{1e6 * whole:.0f} µs"),
        Row("  the maker's SDK", f"{1e6 * theirs:.0f} µs"),
        Row("  driver to SDK", f"{ratio:.2f}", "0.5 or less", ratio <= 0.5),
    ]
    return report("Servo buses, emulated", rows)


if __name__ == "__main__":
    sys.exit(main())
