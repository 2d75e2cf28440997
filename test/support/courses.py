"""Courses of uneven ground, and what counts as crossing one."""

import math

import numpy as np

from legkin_ros.connection.walk_rig import WalkRig
from legkin_ros.derive.limbs import rigid_links
from legkin_ros.model.parts import Box
from legkin_ros.model.scene.scene import Floor, Scene, SceneObject
from legkin_ros.model.scene.terrain import BLOCK, BLOCKS, RAMP, STAIRS, START, TREAD, terrain
from legkin_ros.model.transforms import transform
from legkin_ros.motion.legs import Legs
from legkin_ros.sim.simulator import Simulator
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.walker import Walker

SPEED = 0.5  # m/s
_CLEAR = 0.4  # m past the last edge, by which the rear feet are over it too
_SIDE_SLOPE = 2.5  # m


def hillside(degrees):
    """A slope through the origin that rises to the left."""
    pose = transform(rpy=(math.radians(degrees), 0, 0)) @ transform((0, 0, -0.2))
    slab = SceneObject("hillside", Box((20.0, 6.0, 0.4)), pose)
    return Scene(Floor(-3.0), (slab,), f"side:{degrees:g}")


def place(simulator, x=0.0, yaw=0.0, degrees=0.0):
    """Stand the robot on the floor or on a hillside. Its trunk is level, or it might topple."""
    legs = Legs(simulator.robot)
    start, angle = transform((x, 0, 0), (0, 0, yaw)), math.radians(degrees)
    feet = legs.home_feet.copy()
    feet[:, 2] += (feet @ start[1, :3]) * math.tan(angle)
    q = simulator.robot.home_q.copy()
    q[legs.indices] = legs.ik(feet, legs.home)[0]
    start[2, 3] = legs.foot_radii.max() * (1 / math.cos(angle) - 1)
    simulator.reset(q, start @ simulator.robot.base_pose)


def course(kind, size, seed):
    """The scene, and the x at which it has been crossed."""
    if kind == "side":
        return hillside(size), _SIDE_SLOPE
    length = {
        "slope": RAMP * math.cos(math.radians(size)),
        "step": 0.0,
        "stairs": (STAIRS - 1) * TREAD,
        "rough": BLOCKS * BLOCK,
    }[kind]
    return terrain(kind, size, seed), START + length + _CLEAR


def cross(robot, engine, kind, size, seed):
    """Walk straight on, with nobody steering. Returns how it failed, or "" if it got across.

    The seed sets the start (up to 22 cm back, and turned by up to 7°), the IMU and the blocks.
    """
    scene, end = course(kind, size, seed)
    random = np.random.default_rng(seed)
    back, yaw = random.uniform(0, 0.22), math.radians(random.uniform(-7, 7))
    trunk = set(rigid_links(robot, robot.root))
    with Simulator(robot, engine, seed=seed, scene=scene) as simulator:
        place(simulator, -back, yaw, size if kind == "side" else 0.0)
        rig = WalkRig(Walker(robot, simulator.dynamics), simulator)
        rig.run(1.0)
        x0, y0, *_, heading = rig.body_pose()
        deadline = rig.now() + 2 * (end - x0) / SPEED + 1
        while rig.now() < deadline:
            rig.run(0.05, Twist(SPEED))
            x, y, _, roll, pitch, _ = rig.body_pose()
            touching = {contact.link for contact in simulator.contacts()}
            if max(abs(roll), abs(pitch)) > math.radians(50) or trunk & touching:
                return "fell"
            if abs((y - y0) * math.cos(heading) - (x - x0) * math.sin(heading)) > 0.5:
                return "strayed"
            if x > end:
                return ""
    return "stalled"
