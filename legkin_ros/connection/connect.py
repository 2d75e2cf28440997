"""Opening a robot: in a simulator, on emulated servos or on serial ports."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing

from legkin_ros.connection.connection import Connection
from legkin_ros.control.controller import Controller
from legkin_ros.control.link import ControlLoop
from legkin_ros.control.local import LocalLoop
from legkin_ros.derive.load import load
from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.layout import lay_out
from legkin_ros.hardware.process.client import LoopProcess
from legkin_ros.hardware.process.messages import LoopSettings
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene, load_scene
from legkin_ros.sim.simulator import ENGINES, Simulator

FilePath = str | os.PathLike[str]


def connect(
    robot: FilePath | Robot,
    *,
    engine: str = "mujoco",
    port: FilePath | Sequence[FilePath] | None = None,
    emulate: bool = False,
    scene: FilePath | Scene | None = None,
    base: str | None = None,
    viewer: bool = False,
    enable: bool = True,
    feed_forward: bool = True,
    check_collisions: bool = True,
    seed: int = 0,
) -> Connection:
    """Open a robot, and switch it on where it is. Use the result in a `with` block.

    In a simulator or on emulated servos, time passes only while a call waits, as fast as it can
    and repeatably. On a port the control loop runs in a process of its own.

    Args:
        robot: a bundled robot's name, the path of a profile or a model, or a `Robot`.
        engine: "mujoco" or "pybullet": the simulator, or the physics behind emulated servos.
        port: drive real servos on this serial port, or on one for each of the profile's buses.
        emulate: drive emulated servos of the profile's kind, through the real drivers.
        scene: a scene's file or name. Motions avoid it, and the simulator has it.
        base: "fixed" or "floating", in place of the robot's own.
        viewer: open the engine's window, and run in real time.
        enable: whether to switch the servos on.
        feed_forward: compensate servo lag and inertia, besides gravity.
        check_collisions: refuse motions on which links would collide.
        seed: of the simulated IMU's noise and bias.

    Raises:
        LegkinError: for a bad argument or file, or a port that cannot be opened.
        JobError: if it would not be safe to switch on.
    """
    if engine not in ENGINES:
        raise UnknownNameError("engine", engine, "legkin_ros", ENGINES)
    if port is not None and (emulate or viewer):
        raise LegkinError("a port drives real servos, so it goes with neither emulate nor viewer")
    ports = [port] if isinstance(port, str | os.PathLike) else list(port or ())
    if port is not None and not (ports and all(ports)):
        raise LegkinError("port is empty; name a serial port, or leave it out to simulate")
    if isinstance(robot, Robot) and base and base != ("floating" if robot.floating else "fixed"):
        raise LegkinError(f"this Robot's base is not {base}; give base= to load instead")
    model = robot if isinstance(robot, Robot) else load(os.fspath(robot), base=base)
    world = load_scene(scene if scene is None or isinstance(scene, Scene) else os.fspath(scene))

    with ExitStack() as stack:
        loop: ControlLoop
        simulator: Simulator | None = None
        if ports:
            paths = [os.fspath(each) for each in ports]
            lay_out(model, paths)  # a wrong table is found without starting anything
            process = LoopProcess(LoopSettings(model, paths, feed_forward))
            loop = stack.enter_context(closing(process))
        elif emulate:
            rig = stack.enter_context(
                rehearse(
                    model, engine=engine, feed_forward=feed_forward, scene=world, viewer=viewer
                )
            )
            loop, simulator = LocalLoop(rig.controller), rig.emulator.simulator
        else:
            simulator = stack.enter_context(
                Simulator(model, engine, viewer=viewer, seed=seed, scene=world)
            )
            dynamics = simulator.dynamics
            loop = LocalLoop(Controller(model, simulator, dynamics, feed_forward=feed_forward))
        connection = Connection(
            loop, simulator, world, check_collisions=check_collisions, real_time=viewer
        )
        connection.resources.enter_context(stack.pop_all())
    try:
        if enable:
            connection.enable()
    except BaseException:
        connection.close()
        raise
    return connection
