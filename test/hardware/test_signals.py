"""Signals to a program that drives a HardwarePlant itself."""

import multiprocessing
import os
import signal
import threading
import time

import numpy as np
import pytest

from legkin_ros.control.plant import Command
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.layout import with_patience
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.hardware.servos.dynamixel import frames as dxl
from support.hardware import BINARY, Wire, arm, cycle, drives, memory, running_emulator

every_stop = pytest.mark.parametrize("stop", ["hold", "damp", "limp"])
fork = multiprocessing.get_context("fork")  # a new interpreter for each case would take seconds


@every_stop
@pytest.mark.parametrize("protocol", BINARY)
def test_ctrl_c_inside_stop_waits_until_the_stop_is_sent(protocol, stop):
    with rehearse(arm(protocol, stop=stop)) as rig:
        rig.plant.enable()
        wire = Wire(rig.emulator, protocol)
        rig.plant.stop()
        undisturbed, expected = wire.take(), drives(rig)
        rig.plant.enable()
        wire.take()
        line = rig.emulator.lines[0]
        record = line.tap
        line.tap = lambda data: (record(data), signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            rig.plant.stop()
        line.tap = record
        assert len(wire.take()) == len(undisturbed) > 0
        assert drives(rig) == expected and not rig.plant.enabled


@every_stop
@pytest.mark.parametrize("protocol", ["unitree_go", "dynamixel", "feetech"])
def test_ctrl_c_again_and_again_during_enable_leaves_no_servo_on(protocol, stop):
    with rehearse(arm(protocol, stop=stop)) as rig:
        line, shoulder, sent = rig.emulator.lines[0], rig.emulator.shafts["shoulder"], []

        def once_a_servo_is_on(_):
            line.chain.tick(rig.emulator.now())
            if sent or shoulder.drive.kp != 0:
                sent.append(signal.raise_signal(signal.SIGINT))

        line.tap = once_a_servo_is_on
        with pytest.raises(KeyboardInterrupt):
            rig.plant.enable()
        line.tap = None
        assert len(sent) >= 2 and not rig.plant.enabled
        assert drives(rig) == ["damp" if protocol == "unitree_go" else "limp"] * 2


def drive(robot, port, report, threaded=False):
    """A user's program. It reports that it is running, and then any fault that stops it."""
    plant = HardwarePlant(with_patience(robot), [port])
    pose, still = plant.enable().position, np.zeros(2)

    def loop():
        report.send("running")
        while plant.enabled:
            plant.read()
            plant.write(Command(pose, still, still))
            time.sleep(0.002)

    if threaded:
        threading.Thread(target=loop).start()
        while True:  # Python misses a signal that comes just before a sleep, until that sleep ends
            time.sleep(0.05)
    loop()
    report.send(plant.fault)


def started(robot, folder, **options):
    """The program, which waits for a word before it opens its port, and a pipe to it."""
    ours, theirs = fork.Pipe()

    def main():
        os.setpgid(0, 0)  # Linux ignores Ctrl-Z in an orphaned group, which the tests' may be
        theirs.recv()
        drive(robot, str(folder / "port"), theirs, **options)

    (program := fork.Process(target=main, daemon=True)).start()
    return program, ours


@pytest.mark.parametrize(
    ("number", "protocol", "stop", "threaded"),
    [
        (signal.SIGTERM, "unitree_go", "hold", False),
        (signal.SIGTERM, "unitree_go", "damp", True),
        (signal.SIGHUP, "feetech", "limp", False),
        (signal.SIGUSR1, "dynamixel", "limp", True),
    ],
)
def test_a_signal_that_ends_the_program_stops_the_servos(
    tmp_path, number, protocol, stop, threaded
):
    robot = arm(protocol, stop=stop)
    program, pipe = started(robot, tmp_path, threaded=threaded)
    with running_emulator(robot, tmp_path) as emulator:
        wire = Wire(emulator, protocol)
        pipe.send("go")
        assert pipe.recv() == "running"
        os.kill(program.pid, number)
        program.join()
    assert program.exitcode == -number and wire.ends_in_stop()
    if protocol == "dynamixel":
        assert not emulator.lines[0].chain.servos[0].memory.get(dxl.WATCHDOG)


def test_ctrl_z_damps_the_motors_and_nothing_is_resumed(tmp_path):
    robot = arm("unitree_go", stop="hold")
    program, pipe = started(robot, tmp_path)
    with running_emulator(robot, tmp_path) as emulator:
        pipe.send("go")
        assert pipe.recv() == "running"
        os.kill(program.pid, signal.SIGTSTP)
        os.waitid(os.P_PID, program.pid, os.WSTOPPED)
        is_driven = any(shaft.drive.kp for shaft in emulator.shafts.values())
        wire = Wire(emulator, "unitree_go")
        os.kill(program.pid, signal.SIGCONT)
        assert "suspended" in pipe.recv()
        program.join()
    assert not is_driven and not any(frame.kp for frame in wire.take())


def test_the_end_of_a_forked_worker_does_not_stop_the_robot():
    with rehearse(arm("dynamixel", stop="limp")) as rig:
        pose = rig.plant.enable().position
        (worker := fork.Process(target=signal.raise_signal, args=[signal.SIGTERM])).start()
        worker.join()
        cycle(rig.plant, 0.1, pose)
        assert worker.exitcode == -signal.SIGTERM
        assert rig.plant.enabled and memory(rig).get(dxl.TORQUE)


def test_the_programs_handlers_are_as_before_once_the_plant_is_closed():
    before = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    with rehearse(arm("feetech")):
        assert signal.getsignal(signal.SIGINT) is before[0]
    assert [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)] == before
