"""What every node's process does alike: parameters, logging, spinning and a quiet end."""

import gc
import logging
import signal
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

from legkin_ros.derive.load import load
from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene, load_scene
from legkin_ros.nodes.dds import use_our_profile
from legkin_ros.nodes.terminal import unblocked_stderr

Value = TypeVar("Value", bool, int, float, str)

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_SIGNAL_DELAY = 0.2  # s
_SHUTDOWN_TIME = 8  # s
_log = logging.getLogger(__name__)


class App(Protocol):
    """What a node does. It may also have `on_error(error)`, for when a callback has raised."""

    def close(self) -> None: ...


def run(name: str, build: Callable[[Node], App]) -> None:
    """Build a node and serve it until a signal comes. Bad parameters or files are exit status 2."""
    use_our_profile()
    with unblocked_stderr():
        _run(name, build)


def _run(name: str, build: Callable[[Node], App]) -> None:
    # rclpy's own handlers would shut the context down before `close` could use it.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = Node(name)
    logger = logging.getLogger("legkin_ros")
    logger.addHandler(_RosLog(node))
    logger.setLevel(logging.INFO)
    try:
        app = build(node)
        try:
            _serve(node, app)
        finally:
            app.close()
    except (LegkinError, OSError) as error:
        node.get_logger().fatal(str(error))
        sys.exit(2)
    finally:
        # Fast DDS's shutdown can spin for ever. By now the servos are stopped.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_SHUTDOWN_TIME)
        node.destroy_node()
        rclpy.try_shutdown()


def parameter(node: Node, name: str, default: Value, description: str) -> Value:
    """Declare a parameter that is read once, at the start, and return its value."""
    descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
    value = node.declare_parameter(name, default, descriptor).value
    kind = type(default)
    # YAML reads `2` as a whole number, also where a float or a link's name is meant.
    if type(value) is not kind and not (type(value) is int and kind in (float, str)):
        raise LegkinError(f"parameter {name} must be {_KINDS[kind]}, not {value!r}")
    return kind(value)


def scene_parameter(node: Node) -> Scene:
    """The scene that the `node`'s parameter of that name gives; an empty one by default."""
    return load_scene(parameter(node, "scene", "", "A scene file, or a ready one such as floor"))


def load_robot(node: Node) -> Robot:
    """The robot that the `node`'s parameters `robot` and `base` give."""
    robot = parameter(node, "robot", "", "A bundled robot's name, or a profile, URDF or xacro file")
    base = parameter(node, "base", "", "fixed or floating; empty for the robot's own")
    if not robot:
        raise LegkinError("set the parameter robot: a bundled name, or a profile, URDF or xacro")
    return load(robot, base=base or None)


def steady_timer(node: Node, period: float, callback: Callable[[], Any], **options: Any) -> Timer:
    """A timer that runs on real time, whatever `use_sim_time` says."""
    clock = Clock(clock_type=ClockType.STEADY_TIME)
    return node.create_timer(period, callback, clock=clock, **options)


def _serve(node: Node, app: App) -> None:
    signals: list[int] = []
    ending = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    for number in ending:
        signal.signal(number, lambda number, _: signals.append(number))
    # Python handles a signal only once the executor wakes.
    steady_timer(node, _SIGNAL_DELAY, lambda: None)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    # A full collection over all that the imports made would stall a cycle for tens of ms.
    gc.freeze()
    gc.enable()
    sys.setswitchinterval(0.001)  # so that a thread with long work delays no callback for long
    _log.info("ready")
    while not signals:
        try:
            executor.spin_once()
        except Exception as error:
            getattr(app, "on_error", lambda _: None)(error)
            _log.error("a callback failed; the node goes on\n%s", traceback.format_exc())
    # Under ros2 launch Ctrl-C comes twice, and Python drops its handlers while it exits.
    for number in ending:
        signal.signal(number, signal.SIG_IGN)


class _RosLog(logging.Handler):
    """Passes the library's log to ROS, at most a burst of lines a second from one line of code."""

    _BURST = 12

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()
        self._recent: dict[tuple[str, int], tuple[float, set[str]]] = {}

    def emit(self, record: logging.LogRecord) -> None:
        place, now, text = (record.pathname, record.lineno), time.monotonic(), record.getMessage()
        since, said = self._recent.get(place, (-1.0, set()))
        if now - since >= 1.0:
            since, said = self._recent[place] = now, set()
        if text in said or len(said) >= self._BURST:
            return
        said.add(text)
        # rclpy wants each line of code to keep to one severity.
        if record.levelno >= logging.ERROR:
            self._logger.error(text)
        elif record.levelno >= logging.WARNING:
            self._logger.warning(text)
        else:
            self._logger.info(text)
