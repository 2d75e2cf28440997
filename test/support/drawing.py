"""Pen arms, and plain geometry to judge drawings by."""

from functools import cache

import numpy as np
import yaml

import legkin_ros as lk
from legkin_ros.control.controller import Controller
from legkin_ros.control.draw import run_drawing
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


def length(strokes):
    return sum(np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum() for stroke in strokes)


def svg(body):
    """A page of 100 mm, in millimetres."""
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" '
        f'width="100mm" height="100mm" viewBox="0 0 100 100">{body}</svg>'
    )
