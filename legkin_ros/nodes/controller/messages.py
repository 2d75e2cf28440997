"""Between the control loop's values and its messages."""

import json
import zlib
from collections.abc import Mapping

import numpy as np

from legkin_ros.control.faults import Fault, FaultKind
from legkin_ros.control.goals import GoalReason, GoalReport, GoalState
from legkin_ros.control.setpoints import JointValues, Setpoint
from legkin_ros.control.status import LoopState, LoopStatus, lately
from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.msg import ControllerState, JointCommand
from legkin_ros.nodes.conversions import floats, seconds, stamp


def fill_facts(message: ControllerState, status: LoopStatus) -> None:
    """Fill in all of `status` but its time and its command, which change with every cycle."""
    fault, goals = status.fault, status.goals.values()
    message.state, message.enabled = status.state.value, status.state.enabled
    message.fault, message.has_feedback = str(fault or ""), status.has_feedback
    message.fault_kind, message.fault_joint = (fault.kind.value, fault.joint) if fault else ("", "")
    message.last_stop = stamp(status.last_stop)
    message.tags, message.running = status.tags, status.running
    refused, dropped = lately(status.goals)
    message.refused_tags, message.refused_reasons = list(refused), list(refused.values())
    message.dropped_tags, message.dropped_reasons = list(dropped), list(dropped.values())
    message.goal_tags = list(status.goals)
    message.goal_states = [goal.state.value for goal in goals]
    message.goal_reasons = [goal.reason.value for goal in goals]
    message.goal_messages = [goal.message for goal in goals]
    message.goal_refusals = [goal.refusal for goal in goals]
    message.goal_delays = floats([goal.delay for goal in goals])


def status_from(message: ControllerState, skew: float) -> LoopStatus:
    """The status in a message from a computer whose clock is `skew` seconds behind this one's.

    Raises:
        ValueError: if the message is not one that the sim node or the hardware node would send.
    """
    m = message
    lists = m.joint_names, m.positions, m.velocities, m.tags, m.running
    if len(set(map(len, lists))) != 1:
        raise ValueError("its lists differ in length")
    columns = m.goal_states, m.goal_reasons, m.goal_messages, m.goal_refusals, m.goal_delays
    goals = {
        tag: GoalReport(GoalState(state), GoalReason(reason), *rest)
        for tag, state, reason, *rest in zip(m.goal_tags, *columns, strict=True)
    }
    return LoopStatus(
        seconds(m.header.stamp),
        np.array(m.positions),
        np.array(m.velocities),
        LoopState(m.state or (LoopState.FOLLOWING if m.enabled else LoopState.STOPPED)),
        Fault(FaultKind(m.fault_kind or "program"), m.fault_joint, m.fault) if m.fault else None,
        seconds(m.last_stop) + skew,
        m.has_feedback,
        tuple(m.tags),
        tuple(m.running),
        goals,
    )


def setpoint_parts(robot: Robot, message: JointCommand) -> Mapping[str, JointValues | None]:
    """What `make_setpoint` takes. Raises a LegkinError if the message's lists do not match."""
    names = message.name or robot.joint_names
    if len(set(names)) < len(names):
        raise LegkinError("it names a joint twice")
    parts = {part: getattr(message, part) for part in Setpoint._fields}
    for part, values in parts.items():
        if len(values) not in (0, len(names)):
            raise LegkinError(f"it has {len(values)} values of {part} for {len(names)} joints")
    return {part: dict(zip(names, values, strict=False)) or None for part, values in parts.items()}


def model_checksums(robot: Robot) -> str:
    """For each link, a checksum of all about its joint that moves a tip, to a micrometre."""
    checksums = {}
    for joint in robot.joints.values():
        numbers = np.round([*joint.origin.ravel(), *joint.axis * joint.moves], 6) + 0.0
        facts = joint.parent, joint.moves, joint.type == "prismatic", joint.mimic, numbers.tolist()
        checksums[joint.child] = zlib.crc32(repr(facts).encode())
    return json.dumps(checksums, separators=(",", ":"))


def first_difference(ours: str, theirs: str) -> str:
    """A link that two `model_checksums` both have but place differently; empty if there is none."""
    mine, other = json.loads(ours), json.loads(theirs or "{}")
    return next((link for link in mine if link in other and mine[link] != other[link]), "")
