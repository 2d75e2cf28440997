"""Acceptance tests 3 and 4: the robot stands, and its weight falls between its feet."""

import numpy as np

from legkin_ros.checks.finding import Finding, Trial
from legkin_ros.checks.torque import floor_efforts
from legkin_ros.checks.walk_causes import loose_feet, too_soft
from legkin_ros.control.controller import Controller
from legkin_ros.derive.limbs import body_of
from legkin_ros.derive.mechanics import center_of_mass
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import GRAVITY
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.sim.simulator import Simulator

SECONDS = 10.0
_LIFT_SECONDS = 4.0
SETTLED_MM = 5.0
BALANCED_MM = 30.0
_STIFFER = "raise servos.kp in the profile, and look at the torque margins"


def stand(robot: Robot) -> Trial:
    """Hold the home pose in MuJoCo, under the follower that every command uses."""
    if robot.floating and not robot.legs:
        return Trial.skipped("standing", "its base floats, but it has no legs")
    with Simulator(robot) as simulator:
        controller = Controller(robot, simulator, simulator.dynamics)
        controller.enable()
        controller.run(SECONDS)
        if not robot.floating:
            return _on_base(robot, simulator)
        # Soft servos give way like springs, which is no fault of the model. So the height is
        # judged once they are also told the floor's force, as they are in a walk.
        sag = float(robot.base_pose[2, 3] - simulator.ground_truth().pose[2, 3])
        times = np.array([0.5, _LIFT_SECONDS + 1])
        q, efforts = np.tile(robot.home_q, (2, 1)), np.tile(floor_efforts(robot), (2, 1))
        controller.submit(Trajectory(robot.joint_names, times, q, efforts=efforts))
        controller.run(_LIFT_SECONDS)
        return _on_feet(robot, simulator, sag)


def _on_base(robot: Robot, simulator: Simulator) -> Trial:
    home = robot.link_poses(robot.home_q)
    drifts = {
        tip: 1000 * float(np.linalg.norm((simulator.link_pose(tip) - home[tip])[:3, 3]))
        for tip in robot.tips
    }
    findings = [
        Finding("error", "does-not-hold", tip, f"drifts {mm:.0f} mm from its home pose", _STIFFER)
        for tip, mm in drifts.items()
        if mm > SETTLED_MM
    ]
    worst = max(drifts.values(), default=0.0)
    summary = f"holds its pose for {SECONDS:g} s to {worst:.2f} mm"
    return Trial.judged("standing", summary, findings, drift_mm=worst)


def _on_feet(robot: Robot, simulator: Simulator, sag: float) -> Trial:
    pose, contacts = simulator.ground_truth().pose, simulator.contacts()
    height, meant = float(pose[2, 3]), float(robot.base_pose[2, 3])
    force, weight = sum(contact.force for contact in contacts), robot.mass * GRAVITY
    # A calf's own end may be the foot, and a mesh or a box touches at several points.
    feet = {body_of(robot, leg.tip): leg.tip for leg in robot.legs}
    touching = {_foot_or_body(robot, contact.link) for contact in contacts}
    faults = []
    if others := sorted(touching - feet.keys()):
        faults.append(f"rests on {', '.join(others)}")
    if lifted := [tip for body, tip in feet.items() if body not in touching]:
        faults.append(f"has {', '.join(lifted)} off the floor")
    if abs(force - weight) > 0.01 * weight:
        faults.append(f"presses on the floor with {force:.1f} N but weighs {weight:.1f} N")
    if 1000 * abs(height - meant) > SETTLED_MM:
        faults.append(f"settles at a height of {height:.4f} m instead of {meant:.4f}")
    findings, soft = [], too_soft(robot) or loose_feet(robot)
    if faults:
        mend = soft or f"give each foot a <collision> and mend the other findings; then {_STIFFER}"
        message = f"it {', and '.join(faults)}"
        findings.append(Finding("error", "does-not-stand", robot.root, message, mend))
    elif sag > 0.05 * _hip_height(robot):
        message = f"it stands, but sinks {sag * 1000:.0f} mm on its servos alone"
        findings.append(Finding("warning", "sags", robot.root, message, soft or _STIFFER))
    summary = (
        f"{height:.4f} m of {meant:.4f} ({meant - sag:.4f} on kp alone), "
        f"{len(contacts)} contacts, {force:.2f} N of {weight:.2f}"
    )
    figures = {"height_m": height, "home_height_m": meant, "sag_m": sag}
    figures |= {"contacts": len(contacts), "force_n": force, "weight_n": weight}
    return Trial.judged("standing", summary, findings, **figures)


def _foot_or_body(robot: Robot, link: str) -> str:
    """A wheel that a calf carries counts as that leg's foot."""
    above = {joint.name for joint in robot.path(link)}
    return body_of(robot, next((leg.tip for leg in robot.legs if leg.joints[-1] in above), link))


def _hip_height(robot: Robot) -> float:
    """The root's own height will not do: its frame may be anywhere, even on the floor."""
    hip = robot.link_poses(robot.home_q)[robot.joints[robot.legs[0].joints[0]].child]
    return float((robot.base_pose @ hip)[2, 3])


def balance(robot: Robot) -> Trial:
    """The test of whether the centre of mass of `robot` is over the middle of its feet."""
    if not robot.legs:
        return Trial.skipped("balance", "it has no legs")
    poses = robot.link_poses(robot.home_q)
    middle = np.mean([poses[leg.tip][:3, 3] for leg in robot.legs], axis=0)
    ahead, left, _ = 1000 * robot.base_pose[:3, :3] @ (center_of_mass(robot, poses) - middle)
    offset = float(np.hypot(ahead, left))
    summary = f"the centre of mass is {offset:.1f} mm from the middle of the feet"
    findings = []
    if offset > BALANCED_MM:
        message = f"{summary} ({ahead:+.0f} forward, {left:+.0f} left), over {BALANCED_MM:g} mm"
        mend = "check each <inertial>'s origin; then move mass, or the feet with a home pose"
        findings.append(Finding("warning", "off-balance", robot.root, message, mend))
    return Trial.judged("balance", summary, findings, offset_mm=offset)
