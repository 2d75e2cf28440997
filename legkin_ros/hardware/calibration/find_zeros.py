"""Walks a user through finding each joint's sign and zero."""

import math
from collections.abc import Sequence

import numpy as np

from legkin_ros.control.clock import Clock, SteadyClock
from legkin_ros.errors import JobError
from legkin_ros.hardware.calibration.bare import BareServos, open_bare
from legkin_ros.hardware.calibration.prompts import Ask, direction, human_unit, typed_number
from legkin_ros.hardware.layout import hardware_of
from legkin_ros.hardware.port import Wait, wait_readable
from legkin_ros.model.parts import Joint
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

_LEAST_MOVE = math.radians(5)
_TEST_MOVE = math.radians(10)
_TRIES = 3


def find_zeros(
    robot: Robot,
    ports: Sequence[str],
    ask: Ask,
    joints: Sequence[str] = (),
    pose: Array | None = None,
    clock: Clock | None = None,
    wait: Wait = wait_readable,
) -> dict[str, dict[str, float]]:
    """{joint: {sign, zero}} for these joints or all, from a known pose: by default, rest.

    Servos with feedback stay slack and are moved by hand. Those without are nudged by the user.

    Args:
        robot: with a `hardware` section.
        ports: in place of the profile's, as for `lay_out`.
        ask: shows a prompt, and returns the line that the user typed.
        joints: their names; all, if there is none.
        pose: all the joints' positions, in rad or m.
        clock: the time that the buses run on; by default, the computer's.
        wait: waits for ports to become readable.
    """
    hardware = hardware_of(robot)
    names = [robot.joint_names[robot.index(name)] for name in joints] or robot.joint_names
    if pose is None:
        rest = zip(robot.joint_names, robot.home_q, strict=True)
        pose = np.array([hardware.rest.get(name, home) for name, home in rest])
    with open_bare(robot, ports, clock or SteadyClock(), wait, ask) as servos:
        chosen = [robot.joints[name] for name in dict.fromkeys(names)]
        by_hand = [joint for joint in chosen if servos.bus(joint.name).has_feedback]
        found = {}
        if by_hand:
            places = "\n".join(f"  {_place(robot, joint, pose)}" for joint in by_hand)
            ask(f"The servos are slack. Hold the robot in this pose:\n{places}\nthen press Enter")
            reference = servos.read()
            for joint in by_hand:
                found[joint] = _sign_by_hand(servos, robot, joint, pose, ask), reference[joint.name]
        if len(by_hand) < len(chosen):
            ask("The servos will jump to the middle of their travel. Stand clear, and press Enter")
            for joint in chosen:
                if joint not in found:
                    found[joint] = _nudge(servos, robot, joint, pose, ask)
        result = {}
        for joint, (sign, reading) in found.items():
            zero = float(pose[robot.index(joint.name)]) - sign * reading
            if servos.bus(joint.name).has_feedback:
                zero = _nearest_turn(zero, joint, math.tau / hardware.gear(joint.name))
            result[joint.name] = {"sign": sign, "zero": round(zero, 6)}
        return result


def _sign_by_hand(servos: BareServos, robot: Robot, joint: Joint, pose: Array, ask: Ask) -> int:
    complaint = ""
    for _ in range(_TRIES):
        ask(f"{complaint}Hold {joint.name} clear of its end stops, and press Enter")
        before = servos.read()
        ask(f"Now move it {direction(robot, joint, pose)} by a hand's width, and press Enter")
        moves, ambiguous = {}, set()
        for name, after in servos.read().items():
            channel, move = servos.readings[name].channel, after - before[name]
            # More than half a turn one way reads the same as less the other way, across the seam.
            if not servos.bus(name).counts_rotor_turns and abs(move * channel.ratio) > math.pi:
                move = math.remainder(move, math.tau / channel.ratio)
                ambiguous.add(name)
            moves[name] = move / channel.unit
        most = max(moves, key=lambda name: abs(moves[name]))
        if joint.name in ambiguous:
            complaint = "Its servo went over half a turn, or from count 4095 to 0; move it less. "
        elif abs(moves[most]) < _LEAST_MOVE:
            complaint = "Nothing moved. "
        elif most != joint.name:
            complaint = f"The servo listed for {most} moved most; are their IDs swapped? "
        else:
            return 1 if moves[most] > 0 else -1
    raise JobError(f"no sign found for {joint.name}. {complaint}Nothing was saved")


def _nudge(
    servos: BareServos, robot: Robot, joint: Joint, pose: Array, ask: Ask
) -> tuple[int, float]:
    servos.jog(joint.name, 0.0)
    ask(f"Watch {joint.name}, and press Enter")
    where = servos.jog(joint.name, _TEST_MOVE * servos.readings[joint.name].channel.unit)
    answer = ""
    while answer not in ("y", "yes", "n", "no"):
        question = f"Did {joint.name} just move {direction(robot, joint, pose)}? (y/n)"
        answer = ask(question).strip().lower()
    sign = 1 if answer[0] == "y" else -1
    scale, unit = human_unit(joint)
    prompt = (
        f"Bring {_place(robot, joint, pose)}: type a step in {unit}, or nothing when it is there"
    )
    while typed := ask(prompt).strip():
        if (step := typed_number(typed)) is not None:
            where = servos.jog(joint.name, sign * step / scale)
    return sign, where


def _nearest_turn(zero: float, joint: Joint, turn: float) -> float:
    """Readings repeat every turn. Take the zero that is nearest the middle of the joint's range."""
    middle = (joint.lower + joint.upper) / 2 if math.isfinite(joint.upper - joint.lower) else 0.0
    return middle + math.remainder(zero - middle, turn)


def _place(robot: Robot, joint: Joint, pose: Array) -> str:
    scale, unit = human_unit(joint)
    return f"{joint.name} to {pose[robot.index(joint.name)] * scale:.1f} {unit}"
