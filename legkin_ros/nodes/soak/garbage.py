"""Malformed messages and requests, of every kind that the nodes take."""

from collections.abc import Callable
from functools import partial
from math import inf, nan
from typing import Any

from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory, GripperCommand
from control_msgs.msg import GripperCommand as JawCommand
from geometry_msgs.msg import Point, PointStamped, Pose, Quaternion, Twist, TwistStamped, Vector3
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Header, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import InteractiveMarkerFeedback

from legkin_ros.action import Draw, MoveTo
from legkin_ros.model.robot import Robot
from legkin_ros.msg import JointCommand, Target, Targets
from legkin_ros.nodes.controller.actions import TRAJECTORY_ACTION
from legkin_ros.nodes.probe import Probe
from legkin_ros.nodes.soak.errands import GRIPPER_ACTION
from legkin_ros.srv import Move, SolveFk, SolveIk


def garbage(probe: Probe, robot: Robot) -> list[Callable[[], object]]:
    """Each sends one. None of them may move the robot or disturb what it is doing."""
    joint, tip = robot.joint_names[0], robot.tips[0]

    def trajectory(names: list[str], *positions: list[float]) -> JointTrajectory:
        time = Duration(sec=1)
        points = [JointTrajectoryPoint(positions=row, time_from_start=time) for row in positions]
        return JointTrajectory(joint_names=names, points=points)

    targets = [
        [],
        [Target(tip="no such tip")],
        [Target(tip=tip, position=Point(x=nan))],
        [Target(tip=tip, position=Point(x=1e300))],
        [Target(tip=tip, orientation=[Quaternion(w=0.0)])],
        [Target(tip=tip), Target(tip=tip, position=Point(z=9.0))],
    ]
    states = [
        JointState(name=[joint]),
        JointState(name=["someone else's"], position=[inf]),
        JointState(name=list(robot.joint_names), position=[nan] * len(robot.joint_names)),
    ]
    trajectories = [
        trajectory([]),
        trajectory([joint], []),
        trajectory([joint], [nan]),
        trajectory([joint], [1e6]),
        trajectory([joint], [0.0], [0.0]),
        trajectory([joint, joint], [0.0, 0.0]),
        trajectory(["no such joint"], [0.0]),
    ]
    somewhere = JointState(name=[joint], position=[robot.home_q[0] + 0.1])
    moves: list[dict[str, Any]] = [
        *({"targets": some} for some in targets),
        *({"waypoints": some} for some in targets[1:]),
        *({"joints": state} for state in states),
        {"joints": somewhere, "targets": targets[1]},
        {"joints": somewhere, "path": 9},
        {"joints": somewhere, "duration": nan},
        {"joints": somewhere, "timeout": -1.0},
        {"targets": [Target(tip=tip)], "frame_id": "nowhere"},
    ]
    topics = {
        "joint_trajectory": trajectories,
        "targets": [Targets(targets=some) for some in targets],
        "clicked_point": [
            PointStamped(header=Header(frame_id="nowhere")),
            PointStamped(header=Header(frame_id=robot.root), point=Point(y=nan)),
        ],
        "joint_states": states,
        "joint_command": [
            JointCommand(),
            JointCommand(name=[joint], position=[nan]),
            JointCommand(name=[joint], velocity=[0.0, 0.0]),
            JointCommand(name=[joint, joint], effort=[0.0, 0.0]),
            JointCommand(name=["no such joint"], kp=[1.0]),
        ],
        "cancel_goal": [String(data="no such goal"), String(data="x" * 100_000)],
        "jog": [
            TwistStamped(twist=Twist(linear=Vector3(x=nan))),
            TwistStamped(twist=Twist(angular=Vector3(z=inf))),
            TwistStamped(header=Header(frame_id="nowhere"), twist=Twist(linear=Vector3(z=0.1))),
        ],
        "targets_marker/feedback": [
            InteractiveMarkerFeedback(marker_name="no such tip", event_type=1),
            InteractiveMarkerFeedback(marker_name=tip, event_type=255),
            InteractiveMarkerFeedback(
                marker_name=tip, event_type=1, pose=Pose(position=Point(x=nan))
            ),
        ],
    }
    if robot.floating:
        topics["cmd_vel"] = [Twist(linear=Vector3(x=nan)), Twist(angular=Vector3(z=inf))]
        topics["body_pose"] = [Pose(position=Point(z=nan)), Pose(orientation=Quaternion(w=0.0))]
        topics["imu"] = [Imu(angular_velocity=Vector3(x=nan))]
    senders: list[Callable[[], object]] = [
        *(partial(probe.publish, name, one) for name, many in topics.items() for one in many),
        *(partial(probe.ask, SolveIk, "solve_ik", targets=some) for some in targets),
        *(partial(probe.ask, Move, "move", targets=some) for some in targets),
        *(partial(probe.ask, SolveFk, "solve_fk", joints=state) for state in states),
        *(partial(probe.send_goal, MoveTo, "move_to", **goal) for goal in moves),
        *(
            partial(probe.send_goal, FollowJointTrajectory, TRAJECTORY_ACTION, trajectory=one)
            for one in trajectories
        ),
    ]
    if robot.gripper:
        commands = [JawCommand(position=nan), JawCommand(max_effort=nan)]
        senders += [
            partial(probe.send_goal, GripperCommand, GRIPPER_ACTION, command=c) for c in commands
        ]
    if robot.profile.paper:
        goals: list[dict[str, Any]] = [
            {},
            {"svg": "<svg"},
            {"shape": "blob"},
            {"text": "a", "speed": nan},
        ]
        senders += [partial(probe.send_goal, Draw, "draw", **goal) for goal in goals]
    return senders
