"""From what a user asks to have drawn to a plan that is checked against the scene."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from legkin_ros.control.status import LoopStatus
from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.clearance import with_paper
from legkin_ros.drawing.lead_in import resting_pose
from legkin_ros.drawing.plan import Plan
from legkin_ros.drawing.request import Request, plan_request
from legkin_ros.drawing.sources.shapes import SHAPES
from legkin_ros.errors import UnknownNameError
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene
from legkin_ros.sim.collision import CollisionChecker


def request_for(source: str | os.PathLike[str] | None, **options: Any) -> Request:
    """A request for `source`, a shape's name or a file, with the `options` of `legkin draw`."""
    names = [field.name for field in fields(Request) if field.name not in ("shape", "svg")]
    for name in options.keys() - set(names):
        raise UnknownNameError("option", name, "draw", names)
    if source is None or source in SHAPES:
        return Request(source and str(source), **options)
    if isinstance(source, str) and not (Path(source).suffix or os.path.exists(source)):
        return Request(source, **options)  # a misspelt shape
    return Request(svg=Path(source), **options)


def plan_in_scene(
    robot: Robot,
    request: Request,
    scene: Scene | None,
    status: LoopStatus | None = None,
    *,
    simulated: bool,
) -> Plan:
    """As `plan_drawing`, and clear of the arm itself, its paper and `scene`.

    Args:
        robot: an arm whose profile has `paper`.
        request: what to draw, and how.
        scene: what stands around it; with None, no collisions are checked at all.
        status: of the loop, to start from where the arm would come to rest; by default, from home.
        simulated: to resume, go on from the last simulated run and not the last real one.
    """
    arm = PenArm(robot, request.elbow)
    start = resting_pose(arm, status.position, status.velocity) if status else robot.home_q
    collides = None if scene is None else CollisionChecker(robot, with_paper(arm, scene))
    return plan_request(arm, request, start, collides, simulated)
