"""Pen arms, and plain geometry to judge drawings by."""

from contextlib import contextmanager
from functools import cache

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from legkin_ros.connection.rig import run_drawing
from legkin_ros.control.controller import Controller
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.model.resources import bundled_robots
from legkin_ros.sim.simulator import Simulator

SQUARE = np.array([(0.24, 0.02), (0.40, 0.02), (0.40, 0.18), (0.24, 0.18), (0.24, 0.02)])

bundled = cache(lk.load)


def own_profile(path, name="plotter", **sections):
    """A user's copy of a bundled profile, with these sections' keys changed."""
    profile = yaml.safe_load(bundled_robots()[name].read_text())
    for section, values in sections.items():
        profile[section] = profile.get(section, {}) | values
    path.write_text(yaml.safe_dump(profile))
    return path


def pen_xy(q, lengths=(0.30, 0.25)):
    """The textbook formula, for rows of shoulder and elbow."""
    angles = np.cumsum(np.asarray(q)[..., :2], axis=-1)
    return np.stack([np.cos(angles) @ lengths, np.sin(angles) @ lengths], axis=-1)


def distances(points, strokes):
    """From each point to the nearest line of any stroke."""
    a = np.concatenate([np.asarray(stroke)[:-1] for stroke in strokes])
    d = np.concatenate([np.diff(stroke, axis=0) for stroke in strokes])
    offset = np.asarray(points)[:, None, :2] - a
    along = np.clip((offset * d).sum(axis=2) / (d * d).sum(axis=1), 0, 1)
    return np.linalg.norm(offset - along[..., None] * d, axis=2).min(axis=1)


def simulate(robot, engine="mujoco", *, built=None, **request):
    """Draw with `robot` as the model, on an arm that is really `built`."""
    plan = plan_drawing(robot, Request(**request))
    with Simulator(built or robot, engine) as simulator:
        controller = Controller(robot, simulator, simulator.dynamics, feed_forward=not plan.plain)
        controller.enable()
        return plan, run_drawing(controller, plan)


@contextmanager
def tracking_pen(connection, pen="pen"):
    """A list that gets the pen's 4×4 pose at each cycle, by the engine's own kinematics."""
    poses = []
    with connection.listening(lambda _: poses.append(connection.simulator.link_pose(pen))):
        yield poses


def on_paper(poses, paper):
    """Each pose's x and y from the middle of this `paper` section, and its height above it."""
    turn, poses = Rotation.from_euler("xyz", paper.rpy).as_matrix(), np.array(poses)
    return (poses[:, :3, 3] - (*paper.center, paper.height or 0.0)) @ turn


def length(strokes):
    return sum(np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum() for stroke in strokes)


def svg(body):
    """A page of 100 mm, in millimetres."""
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" '
        f'width="100mm" height="100mm" viewBox="0 0 100 100">{body}</svg>'
    )


# Each joint's place on the link before it, and its axis. The pen is 80 mm further along the last.
ARMS = {
    "five": [((0, 0, 0.06), "z"), ((0, 0, 0.06), "y"), ((0, 0, 0.2), "y"), ((0.2, 0, 0), "y"),
             ((0.04, 0, 0), "x")],
    "six": [((0, 0, 0.06), "z"), ((0, 0, 0.06), "y"), ((0, 0, 0.22), "y"), ((0.1, 0, 0.02), "x"),
            ((0.12, 0, 0), "y"), ((0.04, 0, 0), "x")],
}  # fmt: skip
PAPERS = {
    "table": {"center": [0.25, 0.0], "height": 0.0},
    "easel": {"center": [0.29, 0.0], "height": 0.06, "rpy": [0, -np.pi / 6, 0]},
    "wall": {"center": [0.40, 0.0], "height": 0.16, "rpy": [np.pi / 2, 0, -np.pi / 2]},
}


def own_arm(folder, arm="five", paper="table", **changes):
    """The profile of one of ARMS, on ideal servos, with one of PAPERS and these keys changed."""
    axes, parts = {"x": "1 0 0", "y": "0 1 0", "z": "0 0 1"}, ['<link name="link0"/>']
    places = [place for place, _ in ARMS[arm]] + [(0.08, 0, 0)]
    for i, (place, axis) in enumerate(ARMS[arm], 1):
        middle = " ".join(str(value / 2) for value in places[i])
        parts.append(
            f'<joint name="j{i}" type="revolute"><parent link="link{i - 1}"/>'
            f'<child link="link{i}"/><origin xyz="{" ".join(map(str, place))}"/>'
            f'<axis xyz="{axes[axis]}"/><limit lower="-2.8" upper="2.8" effort="20" velocity="5"/>'
            f'</joint><link name="link{i}"><inertial><origin xyz="{middle}"/><mass value="0.2"/>'
            '<inertia ixx="5e-4" iyy="5e-4" izz="5e-4" ixy="0" ixz="0" iyz="0"/></inertial>'
            f'<collision><origin xyz="{middle}"/><geometry><sphere radius="0.015"/></geometry>'
            "</collision></link>"
        )
    parts.append(
        f'<link name="pen"/><joint name="holder" type="fixed"><parent link="link{i}"/>'
        '<child link="pen"/><origin xyz="0.08 0 0"/></joint>'
    )
    (folder / f"{arm}.urdf").write_text(f'<robot name="{arm}">{"".join(parts)}</robot>')
    profile = {"version": 1, "urdf": f"{arm}.urdf", "tips": ["pen"], "home": {f"j{i - 1}": 1.2}}
    profile["paper"] = PAPERS[paper] | {"size": [0.17, 0.17]} | changes
    (folder / f"{arm}.yaml").write_text(yaml.safe_dump(profile))
    return folder / f"{arm}.yaml"
