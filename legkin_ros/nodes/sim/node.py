"""The sim node: a robot in MuJoCo or PyBullet, following `joint_trajectory`."""

import time

from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Empty
from std_srvs.srv import SetBool

from legkin_ros.control.controller import Controller
from legkin_ros.control.local import LocalLoop
from legkin_ros.errors import LegkinError
from legkin_ros.nodes.controller.server import ControllerServer, feed_forward_parameter
from legkin_ros.nodes.conversions import stamp
from legkin_ros.nodes.runtime import load_robot, parameter, run, scene_parameter, steady_timer
from legkin_ros.nodes.scene_display import LooseObjectsDisplay
from legkin_ros.nodes.sim.body_sensors import BodySensors
from legkin_ros.sim.simulator import Simulator
from legkin_ros.srv import Step

FRAME = 0.01  # s of simulated time from one set of messages to the next
_MAX_STEP = 60.0  # s
_REPEAT = 1.0  # s of real time from one repeat of a paused robot's pose to the next
_MAX_DEBT = 25  # frames that a stall is made up by; beyond that the time is lost


class SimNode:
    """Runs the simulator that the parameters of `node` describe, and serves its loop."""

    def __init__(self, node: Node) -> None:
        robot = load_robot(node)
        engine = parameter(node, "engine", "mujoco", "mujoco or pybullet")
        viewer = parameter(node, "viewer", False, "Open the engine's own window")
        factor = parameter(node, "real_time_factor", 1.0, "Simulated seconds in a real one")
        self._paused = parameter(node, "paused", False, "Start paused")
        feed_forward = feed_forward_parameter(node)
        if not 0.001 <= factor <= 1000:
            raise LegkinError(f"real_time_factor must be from 0.001 to 1000, not {factor}")

        scene = scene_parameter(node)
        self._simulator = simulator = Simulator(robot, engine, viewer=viewer, scene=scene)
        self._controller = Controller(
            robot, simulator, simulator.dynamics, feed_forward=feed_forward
        )
        self._controller.enable()
        self._server = ControllerServer(
            node, LocalLoop(self._controller), scene, simulator.now, simulated=True
        )
        self._body = BodySensors(node, simulator) if robot.floating else None
        LooseObjectsDisplay(node, simulator)
        self._clock = Clock()
        self._clock_out = node.create_publisher(Clock, "/clock", 10)
        self._resets_out = node.create_publisher(Empty, "resets", 1)
        self._server.requests.serve("reset", self._reset)
        node.create_service(SetBool, "pause", self._pause)
        node.create_service(Step, "step", self._step)
        self._period = FRAME / factor
        self._due = 0.0
        self._published = time.monotonic()
        steady_timer(node, min(self._period, FRAME), self._tick)

    def close(self) -> None:
        self._server.close()
        self._simulator.close()

    def _tick(self) -> None:
        now = time.monotonic()
        if self._paused or now - self._due > _MAX_DEBT * self._period:
            self._due = now - self._period / 2
        # At most two at a time, so that commands get in between while it catches up.
        for _ in range(2):
            if not self._paused and self._due <= now:
                self._frame()
                self._due += self._period
        if self._paused:
            self._clock_out.publish(self._clock)  # for nodes that start during the pause
            if now - self._published > _REPEAT:  # or RViz would have no transforms
                self._published = now
                self._server.publish_joints(self._simulator.read())
                if self._body:
                    self._body.publish_transform(self._clock.clock)
        self._server.tick()

    def _frame(self) -> None:
        simulator = self._simulator
        for _ in range(round(FRAME / simulator.period)):
            self._controller.cycle()
            simulator.step()
        self._clock.clock = stamp(simulator.now())
        self._clock_out.publish(self._clock)
        if self._body:
            self._body.publish(self._clock.clock)
        self._server.publish_joints(simulator.read())
        self._published = time.monotonic()

    def _reset(self) -> str:
        self._simulator.reset()
        self._controller.drop(self._controller.robot.home_q, "stopped: the simulator was reset")
        self._server.hands.put_back()
        self._resets_out.publish(Empty())
        return "back in the home pose"

    def _pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._paused = request.data
        response.success, response.message = True, "paused" if request.data else "running"
        return response

    def _step(self, request: Step.Request, response: Step.Response) -> Step.Response:
        if not self._paused:
            response.message = "the simulator is running; pause it first"
        elif not 0 <= request.duration <= _MAX_STEP:
            response.message = f"duration must be from 0 to {_MAX_STEP:.0f} s"
        else:
            for _ in range(round(request.duration / FRAME)):
                self._frame()
                self._server.publish_state()
            self._server.publish_state(force=True)
            response.success = True
        response.stamp = self._clock.clock
        return response


def main() -> None:
    """Run the node until a signal comes."""
    run("sim", SimNode)
