"""The hardware node on a robot's computer, and ik and draw on a laptop, with a cable between.

This process is on the laptop; test_two_computers.py has given it a network namespace. It also
emulates the servos, so it sees what the arm really does while the cable is out.
"""

import os
import socket
import struct
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

import legkin_ros as lk
from legkin_ros.action import Draw
from legkin_ros.hardware.layout import with_protocol
from legkin_ros.msg import ControllerState, Target
from legkin_ros.nodes.probe import Probe
from legkin_ros.srv import Move
from support.hardware import PATIENT, load, running_emulator, write_profile

ADDRESSES = {"laptop": "192.0.2.1", "robot": "192.0.2.2"}
CENTER, UP = np.array([0.32, 0.10]), 0.005  # m: the plotter's paper, and its lifted pen
AWAY = (0.30, 0.05, UP)
# On a busy computer the emulator stalls and catches up, which must not be taken for a fault.
_LENIENT = PATIENT | {"rate": 50, "max_jump": 3.0, "max_following_error": 3.0}


class TwoComputers:
    def __init__(self, stack, folder):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "this is no new namespace"
        self.folder, self.rows = folder, []
        robot = with_protocol(load("plotter"), "dynamixel")
        self.pen = lk.Chain(robot, "pen")
        self.profile = write_profile(folder / "plotter.yaml", robot, **_LENIENT)
        # The tests judge the ink themselves, by where the pen truly was.
        text = self.profile.read_text().replace("paper:\n", "paper:\n  tolerance: 0.01\n")
        self.profile.write_text(text)
        self.emulator = stack.enter_context(running_emulator(robot, folder))
        self.emulator.record = self.rows.append
        source = Path(__file__).with_name("wrong_clock.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "clock.so", source], check=True)

        self.enter = {"laptop": [], "robot": self._second_computer(stack)}
        for name, address in ADDRESSES.items():
            self.ip(name, f"address add {address}/30 dev {name}")
            self.ip(name, f"link set {name} up")
            self.ip(name, "link set lo up")
        self._start(stack, "robot", "nodes:=hardware", f"ports:={folder / 'port'}")
        self._start(stack, "laptop", "nodes:=ik,draw")
        os.environ["ROS_STATIC_PEERS"] = ADDRESSES["robot"]
        self.probe = stack.enter_context(closing(Probe(0)))
        stack.callback(lambda: print(self.log))
        self.probe.until(lambda: self.log.count("]: ready") == 3, "the nodes to start")
        self.states = self.probe.listen(ControllerState, "controller_state")
        self.probe.until(lambda: self.probe.call(SetBool, "enable", data=True).success)

    def _second_computer(self, stack):
        # With shared memory of its own, or DDS could go round the cable.
        script = "mount -t tmpfs none /dev/shm && echo && read end"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = ["unshare", "--net", "--mount", "sh", "-c", script]
        holder = stack.enter_context(subprocess.Popen(command, **pipes))
        assert holder.stdout.readline()
        subprocess.run(
            f"ip link add laptop type veth peer name robot netns {holder.pid}".split(), check=True
        )
        return ["nsenter", f"--target={holder.pid}", "--net", "--mount"]

    def _start(self, stack, computer, *arguments):
        (peer,) = (address for name, address in ADDRESSES.items() if name != computer)
        (self.folder / computer).write_bytes(bytes(8))
        env = os.environ | {
            "ROS_DOMAIN_ID": "0",
            "ROS_STATIC_PEERS": peer,
            "LD_PRELOAD": str(self.folder / "clock.so"),
            "CLOCK_AHEAD": str(self.folder / computer),
            "XDG_RUNTIME_DIR": str(self.folder),
        }
        up = [sys.executable, "-m", "legkin_ros", "up", self.profile, "--hardware", *arguments]
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                [*self.enter[computer], *up], env=env, stdout=log, stderr=log
            )
        stack.enter_context(process)
        stack.callback(process.terminate)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def ip(self, computer, words):
        subprocess.run([*self.enter[computer], "ip", *words.split()], check=True)

    def set_clock(self, computer, ahead):
        with (self.folder / computer).open("r+b") as file:
            file.write(struct.pack("q", ahead))

    def path(self, since):
        """Where the pen truly was at each of the emulator's steps, from the one at this index."""
        return self.pen.fk(np.array(self.rows[since:])[:, 1::2])[:, :3, 3]

    def wait(self, seconds):
        """On the emulator's clock, which a busy computer slows."""
        end = self.emulator.now() + seconds
        self.probe.until(lambda: self.emulator.now() > end)

    def wait_for_rest(self):
        while True:
            since = len(self.rows)
            self.wait(1.0)
            if np.ptp(self.path(since), axis=0).max() < 3e-4:
                return

    def start_circle(self, speed):
        """The future of its result, once the pen is well on its way."""
        feedback = []
        goal = self.probe.send_goal(Draw, "draw", feedback.append, shape="circle", speed=speed)
        result = goal.get_result_async()
        self.probe.until(lambda: result.done() or any(f.feedback.progress > 0.1 for f in feedback))
        assert not result.done(), result.result().result.message
        return result

    def ask_move(self, x, y, z):
        targets = [Target(tip="pen", position=Point(x=x, y=y, z=z))]
        return self.probe.ask(Move, "move", targets=targets)

    def move_once_it_can(self, *target):
        self.probe.until(lambda: self.probe.result(self.ask_move(*target)).status == 0, "a move")
        self.probe.until(lambda: np.linalg.norm(self.path(-1) - target) < 1e-3, "the pen")
        self.wait_for_rest()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with ExitStack() as stack:
        yield TwoComputers(stack, tmp_path_factory.mktemp("bench"))


@pytest.fixture
def bench(running):
    running.move_once_it_can(*CENTER, UP)
    yield running
    assert "Traceback" not in running.log


def assert_part_of_the_circle(path):
    """The ink lies on one circle about the paper's middle, and the pen ends up lifted."""
    ink = path[path[:, 2] < 0.001, :2] - CENTER
    radii = np.linalg.norm(ink, axis=1)
    assert radii.min() > 0.05 and np.ptp(radii) < 0.003
    assert path[-1, 2] == pytest.approx(UP, abs=5e-4)
    return np.ptp(np.unwrap(np.arctan2(*ink.T))) / (2 * np.pi)


def test_a_cut_in_a_drawing_leaves_the_arm_at_rest_with_its_pen_up(bench):
    since = len(bench.rows)
    drawing = bench.start_circle(speed=0.04)
    bench.ip("robot", "link set robot down")
    result = bench.probe.result(drawing).result
    assert not result.success and "stale" in result.message
    bench.wait_for_rest()
    assert assert_part_of_the_circle(bench.path(since)) < 0.7

    # DDS now delivers the pieces that were sent after the cut.
    since = len(bench.rows)
    bench.ip("robot", "link set robot up")
    bench.states.clear()
    bench.probe.until(lambda: bench.states)
    bench.wait(4.0)
    assert np.ptp(bench.path(since), axis=0).max() < 3e-4

    result = bench.probe.result(bench.start_circle(speed=0.1)).result
    assert result.success, result.message
    assert assert_part_of_the_circle(bench.path(since)) > 0.99


@pytest.mark.parametrize("ahead", [3, -3])
def test_clocks_that_disagree_are_named_and_move_nothing(bench, ahead):
    since = len(bench.rows)
    bench.set_clock("robot", ahead)
    try:
        bench.wait(1.2)
        answer = bench.probe.result(bench.ask_move(*AWAY))
        assert answer.status == Move.Response.NOT_READY and "clock" in answer.message
        goal = bench.probe.send_goal(Draw, "draw", shape="circle")
        result = bench.probe.result(goal.get_result_async()).result
        assert not result.success and "clock" in result.message
        point = JointTrajectoryPoint(positions=[0.0], time_from_start=Duration(sec=4))
        header = Header(stamp=bench.probe.node.get_clock().now().to_msg(), frame_id=str(ahead))
        own = JointTrajectory(header=header, joint_names=bench.pen.joint_names[:1], points=[point])
        bench.probe.publish("joint_trajectory", own)
        bench.probe.until(lambda: str(ahead) in bench.states[-1].goal_tags)
        assert "clocks disagree" in bench.states[-1].refused_reasons[-1]
    finally:
        bench.set_clock("robot", ahead=0)
    bench.wait(3.5)
    assert np.ptp(bench.path(since), axis=0).max() < 3e-4


@pytest.mark.parametrize(("computer", "ahead"), [("robot", 1), ("robot", -1), ("laptop", 1)])
def test_a_clock_that_is_set_in_a_drawing_never_takes_the_pen_off_its_line(bench, computer, ahead):
    since = len(bench.rows)
    drawing = bench.start_circle(speed=0.04)
    bench.set_clock(computer, ahead)
    try:
        result = bench.probe.result(drawing).result
        assert not result.success and "clock" in result.message
        bench.wait_for_rest()
    finally:
        bench.set_clock(computer, ahead=0)
    assert_part_of_the_circle(bench.path(since))
