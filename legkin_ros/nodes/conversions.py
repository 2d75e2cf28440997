"""Between ROS messages and the library's values."""

from array import array
from collections.abc import Sequence

import mujoco
import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Pose, Quaternion, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from numpy.typing import ArrayLike
from sensor_msgs.msg import Imu as ImuMessage, JointState
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from legkin_ros.control.imu import Imu
from legkin_ros.control.plant import State
from legkin_ros.errors import JobError
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import Trajectory

ODOM = "odom"  # the fixed frame of a floating robot

_POINT_FIELDS = ("positions", "velocities", "accelerations", "effort")


def seconds(time: Time | Duration) -> float:
    """A stamp or a duration, in seconds."""
    return time.sec + time.nanosec * 1e-9


def stamp(time: float) -> Time:
    """A `time` in seconds, as a stamp."""
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def floats(values: ArrayLike) -> array:
    """What a float64[] field takes without looking at each value."""
    return array("d", np.asarray(values, dtype=float).tobytes())


def fill_xyz(message: Point | Vector3, values: Array) -> None:
    """Put three `values` into the `message`."""
    message.x, message.y, message.z = values.tolist()


def xyz(message: Point | Vector3) -> Array:
    """The three values of the `message`."""
    return np.array((message.x, message.y, message.z))


def quaternion_message(pose: Array) -> Quaternion:
    """The rotation of a 4×4 `pose`."""
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, pose[:3, :3].flatten())  # SciPy's is slow at 100 Hz
    w, x, y, z = quaternion.tolist()
    return Quaternion(x=x, y=y, z=z, w=w)


def fill_pose(message: Pose, pose: Array) -> None:
    """Put a 4×4 `pose`, in metres, into the `message`."""
    fill_xyz(message.position, pose[:3, 3])
    message.orientation = quaternion_message(pose)


def fill_odometry(
    message: Odometry, time: Time, pose: Array, linear: Array, angular: Array
) -> None:
    """From a body's pose and its velocities along the world's axes."""
    message.header.stamp = time
    fill_pose(message.pose.pose, pose)
    fill_xyz(message.twist.twist.linear, linear @ pose[:3, :3])
    fill_xyz(message.twist.twist.angular, angular @ pose[:3, :3])


def new_odometry(root: str) -> Odometry:
    """An empty message for the link `root` in `odom`."""
    message = Odometry(child_frame_id=root)
    message.header.frame_id = ODOM
    return message


def transform_message(odometry: Odometry) -> TFMessage:
    """The pose of `odometry`, with its stamp and frames, for `/tf`."""
    message = TransformStamped(header=odometry.header, child_frame_id=odometry.child_frame_id)
    fill_xyz(message.transform.translation, xyz(odometry.pose.pose.position))
    message.transform.rotation = odometry.pose.pose.orientation
    return TFMessage(transforms=[message])


def fill_imu(message: ImuMessage, time: Time, reading: Imu) -> None:
    """Put the `reading` into the `message`, stamped with `time`."""
    message.header.stamp = time
    fill_xyz(message.angular_velocity, reading.gyro)
    fill_xyz(message.linear_acceleration, reading.accel)


def new_imu(root: str) -> ImuMessage:
    """An empty message for an IMU on the link `root`."""
    message = ImuMessage()
    message.header.frame_id = root
    message.orientation_covariance[0] = -1.0  # it has no orientation
    return message


def state_from(message: JointState, joint_names: Sequence[str]) -> State | None:
    """The reading of these joints, or None if `message` lacks one and so is someone else's."""
    rows = []
    for values in message.position, message.velocity, message.effort:
        named = dict(zip(message.name, values, strict=False))
        rows.append([named.get(name, np.nan) for name in joint_names])
    sane = (np.abs(rows[0]) < 1e6).all()
    return State(seconds(message.header.stamp), *np.array(rows)) if sane else None


def trajectory_message(trajectory: Trajectory, tag: str, start: float | None) -> JointTrajectory:
    """`start` is ROS time, or None for at once."""
    message = JointTrajectory(joint_names=list(trajectory.joint_names))
    message.header.frame_id = tag
    if start is not None:
        message.header.stamp = stamp(start)
    arrays = trajectory.positions, trajectory.velocities, trajectory.accelerations
    given = dict(zip(_POINT_FIELDS, (*arrays, trajectory.efforts), strict=True))
    for i, time in enumerate(trajectory.times.tolist()):
        sec, nanosec = divmod(round(time * 1e9), 10**9)
        fields = {name: floats(rows[i]) for name, rows in given.items() if rows is not None}
        message.points.append(
            JointTrajectoryPoint(time_from_start=Duration(sec=sec, nanosec=nanosec), **fields)
        )
    return message


def trajectory_from(message: JointTrajectory) -> Trajectory:
    """The message's points, which may each leave out derivatives and effort.

    Raises:
        JobError: if a point has the wrong number of values.
    """
    points, count = message.points, len(message.joint_names)
    columns = {name: [getattr(point, name) for point in points] for name in _POINT_FIELDS}
    for name, rows in columns.items():
        for i, row in enumerate(rows):
            if len(row) != count and (row or name == "positions"):
                raise JobError(f"point {i} has {len(row)} {name} for {count} joints")
    given = np.array([[bool(row) for row in rows] for rows in columns.values()], dtype=bool)
    times = np.array([seconds(point.time_from_start) for point in points])
    positions, *optional = (_rows(rows, count) for rows in columns.values())
    velocities, accelerations, efforts = (
        values if points_with.any() else None
        for values, points_with in zip(optional, given[1:], strict=True)
    )
    degrees = 1 + 2 * given[1] + 2 * (given[1] & given[2])
    names = tuple(message.joint_names)
    return Trajectory(names, times, positions, velocities, accelerations, efforts, degrees)


def _rows(rows: Sequence[array], count: int) -> Array:
    blank = bytes(8 * count)
    joined = b"".join(row or blank for row in rows)
    return np.frombuffer(joined, dtype=float).reshape(len(rows), count)
