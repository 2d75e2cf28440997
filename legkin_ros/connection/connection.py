"""A robot that is open: the members that read it and move it."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

from numpy.typing import ArrayLike

from legkin_ros.connection.arguments import (
    as_duration,
    as_number,
    as_numbers,
    as_seconds,
    as_target,
)
from legkin_ros.connection.drawing import plan_in_scene, request_for
from legkin_ros.connection.observation import Observation
from legkin_ros.connection.runner import JobRunner
from legkin_ros.connection.walking import LocalWalks, shove_at, without_imu
from legkin_ros.control.faults import Fault
from legkin_ros.control.goals import GoalError, GoalKind, GoalReason
from legkin_ros.control.link import ControlLoop, Job
from legkin_ros.control.plant import State
from legkin_ros.control.setpoints import JointValues, make_setpoint
from legkin_ros.drawing.plan import Plan
from legkin_ros.drawing.request import Request
from legkin_ros.errors import LegkinError
from legkin_ros.hardware.process.client import LoopProcess
from legkin_ros.jobs.draw import DrawJob
from legkin_ros.jobs.goal import Goal, usable_status
from legkin_ros.jobs.grip import Jaws
from legkin_ros.jobs.move import Mover
from legkin_ros.jobs.sweep import sweep
from legkin_ros.kinematics.directions import Direction
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene
from legkin_ros.model.transforms import Array
from legkin_ros.motion.detours import TIMEOUT
from legkin_ros.motion.pace import Pace
from legkin_ros.motion.planner import BLEND, JointGoal, Planner
from legkin_ros.motion.request import MoveRequest
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.sim.collision import CollisionChecker
from legkin_ros.sim.simulator import Simulator
from legkin_ros.walking.gait import Gait, Twist
from legkin_ros.walking.walker import Walker

_READING_TIME = 3.0  # s without a reading, after which `read` gives up
_log = logging.getLogger(__name__)


class Connection:
    """What `connect` returns. However its `with` block ends, the servos are stopped.

    A motion waits until the robot has arrived, by its own readings, and returns its `Goal`. With
    `wait=False` it returns as soon as the motion has begun. A bad argument raises `LegkinError`
    before anything moves; a refusal or a failure raises `JobError`.

    Args:
        loop: the control loop.
        simulator: the physics behind it, unless the servos are real.
        scene: what motions must avoid.
        check_collisions: whether motions are checked at all.
        real_time: keep a simulator to the clock on the wall.
    """

    def __init__(
        self,
        loop: ControlLoop,
        simulator: Simulator | None = None,
        scene: Scene | None = None,
        *,
        check_collisions: bool = True,
        real_time: bool = False,
    ) -> None:
        self.loop, self.simulator, self.scene = loop, simulator, scene
        self.resources = ExitStack()  # closed with it
        self._check_collisions = check_collisions
        self._runner = JobRunner(loop, real_time)
        self._moves: Mover | None = None
        self._legs: LocalWalks | None = None
        self._warned: set[str] = set()
        self._runner.each_turn.append(self._watch_hands)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the servos, and let go of ports and windows."""
        with self.resources:
            self._runner.close()

    @property
    def robot(self) -> Robot:
        """The model, with the limits that hold on these servos."""
        return self.loop.robot

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The order of every array over joints."""
        return self.robot.joint_names

    @property
    def enabled(self) -> bool:
        """Whether the robot takes motions. A stop or a fault ends that until `enable`."""
        return self.loop.status.state.enabled

    @property
    def fault(self) -> Fault | None:
        """Why the robot cannot run, or what stopped it if it has not been enabled since."""
        return self.loop.status.fault

    @property
    def has_feedback(self) -> bool:
        """False if the servos do not say where they are, so that readings repeat the command."""
        return self.loop.status.has_feedback

    def read(self) -> Observation:
        """The latest reading. Raises a JobError if the servos give none."""
        simulator, state = self.simulator, self._reading()
        values = state.time, state.position.copy(), state.velocity.copy(), state.effort.copy()
        if simulator is None:
            return Observation(*values)
        imu = replace(simulator.imu(), time=state.time) if self.robot.floating else None
        return Observation(*values, imu, simulator.contacts())

    def pose(self, tip: str | None = None) -> Array:
        """The 4×4 pose of the link `tip` in the base frame, from the measured joints."""
        chain = self._mover.planner.solver.chain(tip or "")
        return chain.fk(self._reading().position[chain.indices])

    def true_pose(self, name: str) -> Array:
        """The 4×4 pose in the world of the link or scene object `name`, as the physics has it."""
        self._runner.check_open()
        if self.simulator is None:
            raise LegkinError("only a simulator knows the true pose; on real servos, use pose")
        return self.simulator.true_pose(name)

    def enable(self) -> None:
        """Switch on, and hold the present pose. Raises a JobError if that would not be safe."""
        self._runner.check_open()
        with self._runner.lock:
            self.loop.enable()

    def confirm_rest(self) -> None:
        """After a Unitree motor's brown-out: say that the robot lies in its rest pose again."""
        if isinstance(self.loop, LoopProcess):
            self.loop.confirm_rest()

    def stop(self) -> None:
        """Stop at once, and end every goal. Nothing moves again until `enable`."""
        self._halt(self.loop.stop)

    def relax(self) -> None:
        """As `stop`, but take the torque off, so that the robot can be moved by hand."""
        self._halt(self.loop.relax)

    def sleep(self, seconds: float) -> None:
        """Let so many seconds pass on the robot's clock, while any goals go on."""
        self._runner.sleep(as_seconds(seconds, "seconds"))

    def home(self, *, wait: bool = True) -> Goal:
        """Go slowly to the home pose from any pose, round obstacles, and keep hold of what is held.

        With no way round, it warns of links that will hit each other, and is refused if it would
        hit the scene.
        """
        return self._runner.start(GoalKind.HOME, self._mover.home, wait)

    def move_joints(
        self,
        q: JointGoal,
        duration: float | None = None,
        *,
        path: Literal["line", "any"] = "line",
        pace: Pace = "smooth",
        wait: bool = True,
    ) -> Goal:
        """Move the joints to given positions. The goal's `result` is the planned `Move`.

        Args:
            q: every joint's position in rad or m, or a mapping of some joints' names to theirs.
            duration: in seconds, if the joints' limits allow; by default an easy pace.
            path: "line" is straight in joint space, and "any" goes round obstacles.
            pace: "smooth" for minimum jerk, or "fastest" to ride on the limits.
            wait: whether to wait for the robot to arrive.
        """
        return self.move(MoveRequest((), q, path, as_duration(duration), pace), wait=wait)

    def move_line(
        self,
        target: ArrayLike,
        tip: str | None = None,
        *,
        direction: Direction | None = None,
        pitch: float | None = None,
        axis: Direction | None = None,
        duration: float | None = None,
        pace: Pace = "smooth",
        wait: bool = True,
    ) -> Goal:
        """Move a tip along a straight line. The goal's `result` is the planned `Move`.

        Args:
            target: a position (3,) in metres or a pose (4, 4), in the base frame.
            tip: the link to move; it may be left out if the robot has one tip.
            direction: where the tool points at a position: "down", "up" or a vector.
            pitch: in place of a direction, the tool's angle in radians below the horizontal.
            axis: the tool's axis in the tip's frame, such as "+z"; by default its own.
            duration: in seconds, if the joints' limits allow; by default an easy pace.
            pace: "smooth" for minimum jerk, or "fastest" to ride on the limits.
            wait: whether to wait for the robot to arrive.
        """
        targets = [as_target(target, tip, direction, pitch, axis)]
        return self.move(MoveRequest(targets, None, "line", as_duration(duration), pace), wait=wait)

    def move_to(
        self,
        target: ArrayLike,
        tip: str | None = None,
        *,
        direction: Direction | None = None,
        pitch: float | None = None,
        axis: Direction | None = None,
        duration: float | None = None,
        pace: Pace = "smooth",
        timeout: float = TIMEOUT,
        seed: int = 0,
        wait: bool = True,
    ) -> Goal:
        """As `move_line`, but by any way that is free of collisions.

        The search gives up after `timeout` seconds, and the same `seed` finds the same way.
        """
        targets, seconds = [as_target(target, tip, direction, pitch, axis)], as_duration(duration)
        timeout = as_seconds(timeout, "timeout")
        request = MoveRequest(targets, None, "any", seconds, pace, timeout=timeout, seed=seed)
        return self.move(request, wait=wait)

    def move_through(
        self,
        targets: ArrayLike,
        tip: str | None = None,
        *,
        direction: Direction | None = None,
        pitch: float | None = None,
        axis: Direction | None = None,
        blend: float = BLEND,
        duration: float | None = None,
        pace: Pace = "smooth",
        wait: bool = True,
    ) -> Goal:
        """As `move_line` to each of `targets` in turn: positions (n, 3), or poses (n, 4, 4).

        Corners are rounded within `blend` metres of their waypoints; with zero it stops at each.
        """
        if (rows := as_numbers(targets, "the targets")).ndim not in (2, 3):
            raise LegkinError(f"targets are positions (n, 3) or poses (n, 4, 4), not {rows.shape}")
        waypoints = [as_target(row, tip, direction, pitch, axis) for row in rows]
        seconds, blend = as_duration(duration), as_number(blend, "blend")
        return self.move(MoveRequest(waypoints, None, "through", seconds, pace, blend), wait=wait)

    def move(self, request: MoveRequest, *, wait: bool = True) -> Goal:
        """Make any move that a `request` can describe, such as one of several tips at once."""
        mover = self._mover
        return self._runner.start(GoalKind.MOVE, lambda goal: mover.move(goal, request), wait)

    def jog(
        self,
        velocity: ArrayLike,
        tip: str | None = None,
        *,
        frame: str | None = None,
        wait: bool = True,
    ) -> Goal:
        """Move a tip at a velocity for 0.2 s and then brake, unless the next jog has taken over.

        It stops short of limits, singularities and obstacles. The goal's `result` says of which,
        or is empty.

        Args:
            velocity: in m/s (3,), and perhaps then in rad/s (6,).
            tip: the link to move; it may be left out if the robot has one tip.
            frame: the link along whose axes the velocity is given; by default the base.
            wait: whether to wait until it is at rest. Give False to jog on without a pause.
        """
        jog = partial(self._mover.jog, velocity=velocity, tip=tip or "", frame=frame or "")
        return self._runner.start(GoalKind.MOVE, jog, wait)

    def grip(
        self, effort: float | None = None, *, gripper: str | None = None, wait: bool = True
    ) -> Goal:
        """Close the jaws, and keep pressing. The goal's `holding` says whether they met something.

        Args:
            effort: the most, in N·m or for sliding jaws in N; by default the profile's.
            gripper: its joint or its tip; it may be left out if the robot has one.
            wait: whether to wait for the jaws to stop.
        """
        jaws, most = Jaws(self.loop, gripper), as_number(effort or 0, "effort")
        _ = self._mover  # which from now on notes what the jaws hold
        return self._runner.start(GoalKind.GRIP, lambda goal: jaws.grip(goal, most), wait)

    def release(self, *, gripper: str | None = None, wait: bool = True) -> Goal:
        """Open the jaws. `gripper` and `wait` are as for `grip`."""
        return self._runner.start(GoalKind.GRIP, Jaws(self.loop, gripper).release, wait)

    def follow(
        self,
        times: ArrayLike,
        positions: ArrayLike | Mapping[str, ArrayLike],
        *,
        wait: bool = True,
    ) -> Goal:
        """Replay a recording along a smooth curve, after a move to its first pose.

        Args:
            times: of its points in seconds, rising from any start. It is slowed to the limits.
            positions: a row of all joints for each time, or a column for each of some by name.
            wait: whether to wait for the robot to arrive.
        """
        moments, names = as_numbers(times, "times"), self.joint_names
        if isinstance(positions, Mapping):
            names, q = tuple(positions), as_numbers(list(positions.values()), "positions").T
        else:
            q = as_numbers(positions, "positions")
        if moments.ndim != 1 or not len(moments) or q.shape != (len(moments), len(names)):
            raise LegkinError(
                f"follow needs a position for each of {len(names)} joints at each time, but got "
                f"times of shape {moments.shape} and positions of shape {q.shape}"
            )
        mover = self._mover
        return self._runner.start(
            GoalKind.FOLLOW, lambda goal: mover.follow(goal, names, moments, q), wait
        )

    def sweep(self, trajectory: Trajectory) -> Goal:
        """For calibration: follow `trajectory` as it is, with no check for collisions or arrival.

        The goal's `result` is the `Response`: every reading, timed from the trajectory's start.
        """
        loop = self.loop
        return self._runner.start(GoalKind.FOLLOW, lambda g: sweep(loop, g, trajectory), True)

    def draw(
        self,
        source: str | os.PathLike[str] | Request | Plan | None = None,
        *,
        wait: bool = True,
        **options: Any,
    ) -> Goal:
        """Draw on the profile's paper. The goal's `result` is a `DrawingResult`.

        With `pause=True` it returns for each pen, which the goal's `waiting_for` then names.

        Args:
            source: "square", "circle", or a file of SVG, G-code or HPGL; or a `Request`, or a
                `Plan`, which is checked for collisions only as it was when it was made.
            wait: whether to wait for the end of the drawing.
            options: the other fields of `Request`, such as text, layer, pause and resume.
        """
        plan, loop, simulated = source, self.loop, self.simulator is not None
        if options and isinstance(plan, Plan | Request):
            raise LegkinError(f"a {type(plan).__name__} has its options in it; give no others")
        if not isinstance(plan, Plan):
            request = plan if isinstance(plan, Request) else request_for(plan, **options)
            with self._runner.lock:
                status = usable_status(loop)
            scene = (self.scene or Scene()) if self._check_collisions else None
            plan = plan_in_scene(self.robot, request, scene, status, simulated=simulated)
        truth = self.simulator.true_positions if self.simulator else None

        def job(goal: Goal) -> Job[object]:
            return DrawJob(loop, goal, plan, simulated=simulated, truth=truth).run()

        return self._runner.start(GoalKind.DRAW, job, wait)

    def walk(
        self,
        vx: float = 0.0,
        vy: float = 0.0,
        yaw_rate: float = 0.0,
        seconds: float = 10.0,
        *,
        shove: float = 0.0,
        wait: bool = True,
        **gait: Any,
    ) -> Goal:
        """Walk for a time, and come to a stand. The robot must be standing: see `home`.

        The goal's `result` is the `Walk`. It fails if the robot falls, stalls or strays.

        Args:
            vx: forward, in m/s.
            vy: to the left, in m/s.
            yaw_rate: turning to the left, in rad/s.
            seconds: for how long.
            shove: in a simulator, a push to the robot's left half way, in m/s.
            wait: whether to wait until it stands again.
            gait: for `set_gait`, in which `gait="crawl"` is the same as `kind="crawl"`.
        """
        twist = Twist(*as_numbers([vx, vy, yaw_rate], "vx, vy and yaw_rate").tolist())
        walks, seconds = self._walks(), as_seconds(seconds, "seconds")
        push = shove_at(self.simulator, shove, seconds / 2)
        self.set_gait(**{"kind" if key == "gait" else key: value for key, value in gait.items()})
        return self._runner.start(
            GoalKind.WALK, lambda goal: walks.walk(goal, twist, seconds, push), wait
        )

    def set_gait(self, **settings: Any) -> Gait:
        """Change the gait from now on, in mid-walk too, and return it.

        Args:
            settings: keys of the profile's `gait` section, such as kind, imu, or height and lift
                in metres. None gives a key back to the profile.
        """
        walker = self._walks().driver.walker
        if self.simulator is None:
            settings = without_imu(self.robot, {"imu": walker.settings.imu, **settings})
        with self._runner.lock:
            walker.set_gait(**settings)
            return walker.gait

    def command(
        self,
        position: JointValues | None = None,
        velocity: JointValues | None = None,
        effort: JointValues | None = None,
        kp: JointValues | None = None,
        kd: JointValues | None = None,
    ) -> list[str]:
        """Send one setpoint of your own controller. Without the next in 0.25 s, the robot stops.

        Each part is one number for all joints, one for each, or a mapping for some.

        Args:
            position: in rad or m. A joint that has none keeps its goal, or follows `velocity`.
            velocity: in rad/s or m/s.
            effort: in N·m or N, in place of the usual feed-forward.
            kp: in N·m/rad or N/m, in place of the profile's.
            kd: in N·m·s/rad or N·s/m, in place of the profile's.

        Returns:
            A sentence for each value that was clipped to a limit, or that a servo cannot take.
        """
        self._runner.check_open()
        parts = {"position": position, "velocity": velocity, "effort": effort, "kp": kp, "kd": kd}
        setpoint, notes = make_setpoint(self.robot, self.loop.servos, parts)
        usable_status(self.loop)
        self.loop.send_setpoint(setpoint)
        for note in notes:
            if (gist := note.partition(" of ")[0]) not in self._warned:
                self._warned.add(gist)
                _log.warning("%s", note)
        return notes

    @contextmanager
    def listening(self, listener: Callable[[State], None]) -> Iterator[None]:
        """Give `listener` every reading that is made during the block."""
        with self._runner.lock:
            self.loop.listeners.append(listener)
        try:
            yield
        finally:
            with self._runner.lock:
                self.loop.listeners.remove(listener)

    @property
    def _mover(self) -> Mover:
        robot = self.robot
        if self._moves is None:
            collides = CollisionChecker(robot, self.scene) if self._check_collisions else None
            self._moves = Mover(self.loop, Planner(robot, collides))
        elif self._moves.planner.robot is not robot:  # servos tell their limits at each `enable`
            self._moves.take_limits(robot)
        return self._moves

    def _watch_hands(self) -> None:
        if self._moves and self.robot.grippers and not self.loop.trouble:
            self._moves.hands.update(self.loop.status)

    def _halt(self, halt: Callable[[], None]) -> None:
        if not self._runner.closed:
            self._runner.halt(halt)

    def _reading(self) -> State:
        loop = self.loop
        self._runner.check_open()
        asked = loop.status.time + loop.age  # news may be waiting, if this process was held up

        def fresh() -> bool:
            if loop.state and loop.state.time > asked - max(0.05, 2 * loop.period):
                return True
            if (status := loop.status).time > asked + _READING_TIME or loop.trouble:
                cause = loop.trouble or status.fault or "too many replies are lost"
                raise GoalError(GoalReason.FAULT, f"the servos give no reading: {cause}")
            return False

        self._runner.until(fresh)
        assert loop.state is not None
        return loop.state

    def _walks(self) -> LocalWalks:
        self._runner.check_open()
        if self._legs is None:
            simulator = self.simulator
            walker = Walker(self.robot, simulator.dynamics if simulator else None)
            self._legs = LocalWalks(self.loop, walker, simulator)
            self._runner.each_turn.append(self._legs.turn)
        return self._legs
