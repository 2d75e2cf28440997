"""The control loop on a port, while its program does its worst; and its cost beside 868476c's.

Periods are taken on the wire, by an emulator in a process of its own.
"""

import logging
import multiprocessing
import os
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection as PipeEnd
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import numpy as np

import legkin_ros as lk
from benchmarks.report import Row, report
from benchmarks.startup import FIRST_RELEASE, ROOT
from legkin_ros.connection.connection import Connection
from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.links import link_paths
from legkin_ros.hardware.emulator.real_time import steps
from legkin_ros.hardware.layout import with_hardware, with_patience
from legkin_ros.hardware.servos.unitree_go.frames import commands
from legkin_ros.model.robot import Robot
from legkin_ros.motion.trajectory import Trajectory

RATE, SECONDS = 250, 6.0
# The same program runs on both releases. The emulator's own time is not the host's.
CYCLE_COST = """
import time, numpy as np, legkin_ros as lk
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.motion.trajectory import Trajectory

robot = lk.load("quadruped", base="fixed")
with rehearse(robot) as rig:
    controller, serve, clock, spent = rig.controller, rig.emulator.serve, rig.plant.clock, [0.0]

    def metered(timeout=0.0):
        began = time.thread_time()
        served = serve(timeout)
        spent[0] += time.thread_time() - began
        return served

    rig.emulator.serve = metered
    controller.enable(), controller.home(), controller.run()
    times = np.arange(1, 201) / 20
    bend = np.outer(0.2 * (1 - np.cos(2 * np.pi * times)), [0, 0.5, 1] * 4)
    controller.submit(Trajectory(robot.joint_names, times, robot.home_q + bend))
    costs = []
    for _ in range(2000):
        spent[0], began = 0.0, time.thread_time()
        controller.cycle()
        costs.append(time.thread_time() - began - spent[0])
        clock.sleep_until(clock.now() + rig.plant.period)
    print(np.median(costs))
"""


def dog() -> Robot:
    return with_patience(with_hardware(lk.load("quadruped", base="fixed"), rate=RATE))


def squats(robot: Robot, points: int, step: float) -> Trajectory:
    times = np.arange(1, points + 1) * step
    bend = np.outer(0.2 * (1 - np.cos(2 * np.pi * times)), [0, 0.5, 1] * 4)
    return Trajectory(robot.joint_names, times, robot.home_q + bend)


def emulate(links: list[Path], pipe: PipeEnd) -> None:
    """Whenever asked, send the time and the stiffness of each frame for one motor."""
    heard: list[tuple[float, bytes]] = []
    with Emulator(dog(), links) as emulator:
        emulator.lines[0].tap = lambda data: heard.append((time.monotonic(), data))
        with suppress(OSError):  # a motor never waits for the computer's other programs
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(10))
        pipe.send(None)
        for _ in steps(emulator):
            if pipe.poll():
                if not pipe.recv():
                    return
                decoder = commands()
                frames = ((t, f) for t, data in heard for f in decoder.feed(data))
                pipe.send([(t, frame.kp) for t, frame in frames if frame.id == 1])
                heard.clear()


@contextmanager
def on_emulated_buses() -> Iterator[tuple[Connection, Callable[[], np.ndarray]]]:
    ours, theirs = multiprocessing.Pipe()

    def wire() -> np.ndarray:
        ours.send(True)
        return np.array(ours.recv())

    with TemporaryDirectory() as folder:
        links = link_paths(dog(), [Path(folder, "port")])
        emulator = multiprocessing.get_context("spawn").Process(
            target=emulate, args=(links, theirs)
        )
        emulator.start()
        try:
            ours.recv()
            with lk.connect(dog(), port=links) as robot:
                yield robot, wire
        finally:
            ours.send(False)
            emulator.join()


def spin(robot: Connection, end: float) -> None:
    while time.monotonic() < end:
        sum(range(1000))


def paused_terminal(robot: Connection, end: float) -> None:
    """The terminal stays paused, with the program and the loop's own log both waiting for it."""
    _, terminal = os.openpty()
    termios.tcflow(terminal, termios.TCOOFF)
    Thread(target=os.write, args=(terminal, b"progress\n"), daemon=True).start()

    def to_terminal(record: logging.LogRecord) -> bool:
        return bool(os.write(terminal, record.getMessage().encode()))

    logging.getLogger("legkin_ros.control.admission").addFilter(to_terminal)
    # Its first point cannot be reached in time, which the loop warns of.
    moving = squats(robot.robot, 400, 0.05)
    hasty = Trajectory(moving.joint_names, moving.times - 0.049, moving.positions + 0.1)
    robot.loop.send(hasty, "")
    time.sleep(end - time.monotonic())


def large_trajectories(robot: Connection, end: float) -> None:
    """One after the other, the last just before the stop."""
    large = squats(robot.robot, 4 * 2**20 // (13 * 8), 0.01)
    large = Trajectory(large.joint_names, large.times + 0.2, large.positions)
    while time.monotonic() < end:
        robot.loop.send(large, "")


def disturbed() -> Iterator[Row]:
    cases = {
        "the program spins in Python": spin,
        "4 MiB trajectories arrive": large_trajectories,
        "its terminal is paused": paused_terminal,
    }
    with on_emulated_buses() as (robot, wire):
        for name, disturb in cases.items():
            robot.enable()
            robot.home()
            robot.loop.send(squats(robot.robot, 400, 0.05), "")
            wire()
            began = time.monotonic() + 0.3  # the emulator has sent its record by then
            disturb(robot, began + SECONDS)
            asked = time.monotonic()
            robot.stop()
            time.sleep(0.1)
            times, stiffness = wire().T
            p99 = RATE * np.percentile(np.diff(times[(times > began) & (times < asked)]), 99)
            delay = RATE * (times[(stiffness == 0) & (times > began)][0] - asked)
            yield Row(f"{name}: 99th percentile period", f"{p99:.2f} periods", "under 2", p99 < 2)
            yield Row("  stop on the wire", f"{delay:.2f} periods", "within 3", 0 < delay <= 3)


def cycle_cost(checkout: Path) -> float:
    # That release read URDF with urdf_parser_py, which only the peers' environment still has.
    peers = [str(path) for path in ROOT.glob(".venv-peers/lib/*/site-packages")]
    command = [sys.executable, "-c", f"import sys; sys.path += {peers!r}{CYCLE_COST}"]
    env = os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}
    return float(subprocess.check_output(command, cwd=checkout, env=env))


def cost_row() -> Row:
    what = f"the host's CPU time for a cycle, over that of {FIRST_RELEASE}"
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return Row(what, "not measured: this checkout lacks the history", "at most 1.2", False)
    with TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        ours, old = np.min([(cycle_cost(ROOT), cycle_cost(Path(folder))) for _ in range(3)], axis=0)
    measured = f"{1e6 * ours:.0f} µs over {1e6 * old:.0f} µs: {ours / old:.2f}"
    return Row(what, measured, "at most 1.2", ours <= 1.2 * old)


def main() -> int:
    return report("The control loop on 12 Unitree motors at 250 Hz", [*disturbed(), cost_row()])


if __name__ == "__main__":
    sys.exit(main())
