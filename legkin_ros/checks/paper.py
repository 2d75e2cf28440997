"""Whether the arm can draw on all of its paper."""

import math

import numpy as np

from legkin_ros.checks.finding import Finding, Trial
from legkin_ros.drawing import reach
from legkin_ros.drawing.arm import STEEP, PenArm
from legkin_ros.drawing.clearance import with_paper
from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene
from legkin_ros.sim.collision import CollisionChecker


def paper_reach(robot: Robot) -> Trial:
    """Try all over the paper of `robot`. If any of it is out of reach, propose a better one."""
    try:
        arm = PenArm(robot)
    except LegkinError as error:
        fault = Finding("error", "paper", "paper", str(error), "mend the profile's paper section")
        return Trial.judged("paper", "it cannot draw", [fault])
    try:
        collides = CollisionChecker(robot, with_paper(arm, Scene()))
    except LegkinError:  # another finding says why
        collides = None
    found = reach.paper_reach(arm, collides)
    tilt, percent = math.degrees(found.max_tilt), math.floor(100 * found.share)
    figures = {"reached": found.share, "max_tilt_deg": tilt}
    if found.share == 1:
        summary = f"{arm.pen} reaches all of it, and tilts by up to {tilt:.1f}°"
        mend = "move the paper nearer, or make it smaller"
        leaning = Finding("warning", "pen-tilt", "paper", summary, mend)
        steep = found.max_tilt > STEEP and len(arm.home) > 3  # with fewer joints there is no help
        return Trial.judged("paper", summary, [leaning] * steep, **figures)
    mend = "the arm reaches next to nothing in this plane; change the paper's height or rpy"
    if largest := reach.largest_paper(arm, collides):
        (x, y, z), (width, height) = largest[0].round(4) + 0.0, np.floor(largest[1] * 1e3) / 1e3
        mend = (
            "the largest that it can draw on in this plane is "
            f"{{center: [{x:g}, {y:g}], height: {z:g}, size: [{width:g}, {height:g}]}}"
        )
    if robot.calibration.paper:
        mend += "; the profile's place counts only once you delete `paper` from the calibration"
    summary = f"{arm.pen} reaches {percent}% of it"
    message = f"{arm.pen} can draw on only {percent}% of the paper"
    fault = Finding("warning" if found.share else "error", "paper-reach", "paper", message, mend)
    return Trial.judged("paper", summary, [fault], **figures)
