"""Whether a pose brings a robot into collision with itself or a scene, by MuJoCo's geometry."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import mujoco
import numpy as np

from legkin_ros.errors import LegkinError
from legkin_ros.model.meshes import hull_corners
from legkin_ros.model.parts import Box, Cylinder, Geometry, Gripper, Link, Mesh, Sphere
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene, load_scene
from legkin_ros.model.tools import hand_links
from legkin_ros.model.transforms import Array, inverse, transform
from legkin_ros.sim.engine import mimic_map
from legkin_ros.sim.mujoco_model import build_spec, compile_spec
from legkin_ros.sim.mujoco_scene import PREFIX, add_floor, add_shape, in_scene

# Parts that slide over each other with no gap would otherwise collide by rounding alone.
TOUCHING = 0.001  # m
# A loose object is there to be touched and set down, so it counts as this much smaller all round.
GIVE = 0.002  # m
_AT_HAND = 0.012  # m from a finger; closing jaws push an object, so it is not quite where it was
_DEEPEST = 10.0  # m that an object falls
_ROUNDING = 1e-6  # m, of MuJoCo's distances


class CollisionChecker:
    """Call it with all the joints' positions for the two things that overlap most, or None.

    The first is a link or a held object. Some pairs of links never count: those that touch in the
    home pose, those of one hand, and a joint's own parent and child, which its limits keep apart.
    A mesh counts as its convex hull, or in a hand as convex slices.
    One checker must not be called from two threads at once.

    Args:
        robot: whose links are checked.
        scene: as for `load_scene`. It is left out for a floating base, whose place in it is not
            known.
    """

    def __init__(self, robot: Robot, scene: Scene | str | None = None) -> None:
        self.scene = load_scene(scene)
        robot = self.scene.with_robot(robot)
        links = {name: _readable(link) for name, link in robot.links.items()}
        self._robot = replace(robot, floating=False, links=links)
        self._spec = spec = build_spec(self._robot)
        # MuJoCo's own filter spares whole rigid bodies, and not those fixed to the world.
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_FILTERPARENT.value
        spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_OVERRIDE.value  # for `o_margin`
        self._compile(spec)
        self._collide(robot.home_q, TOUCHING)
        ignored = {self._names(geoms) for geoms in self._data.contact.geom}
        ignored |= {(joint.parent, joint.child) for joint in robot.joints.values()}
        for gripper in robot.grippers:  # jaws are meant to meet
            ignored |= set(combinations(hand_links(robot, gripper), 2))
        for first, second in {tuple(sorted(pair)) for pair in ignored}:
            spec.add_exclude(bodyname1=first, bodyname2=second)
        if robot.floating:
            self.scene = Scene()
        self.put_back()

    def __call__(self, q: Array) -> tuple[str, str] | None:
        return self.nearest(q, 0.0)

    def nearest(self, q: Array, margin: float) -> tuple[str, str] | None:
        """The two things that are nearest each other at `q`, if within `margin` metres."""
        if not self._collide(q, margin):
            return None
        contacts = self._data.contact
        return self._names(contacts.geom[contacts.dist.argmin()])

    def with_margin(self, margin: float, ends: Sequence[Array]) -> Callable[[Array], bool]:
        """A test of whether a pose is free with `margin` metres to spare.

        Shapes that are nearer than that in one of the poses `ends` only must not overlap, or if
        they do so there, not more deeply.
        """
        least: dict[tuple[int, int], float] = {}
        for q in ends:
            self._collide(q, margin)
            for pair, distance in self._distances():
                least[pair] = min(least.get(pair, 0.0), distance - _ROUNDING)

        def free(q: Array) -> bool:
            if not self._collide(q, margin):
                return True
            return bool(least) and all(d >= least.get(p, math.inf) for p, d in self._distances())

        return free

    def put_back(self) -> None:
        """Take nothing to be held, and every loose object to be where the scene has it."""
        self._poses = {item.name: item.pose for item in self.scene.objects}
        self._held: dict[str, Gripper] = {}
        self._rebuild()

    def pick_up(self, gripper: Gripper, q: Array) -> None:
        """From the pose `q` on, the loose object nearest the fingers of `gripper` moves with it.

        Nothing does if none is at hand, or if it holds one already. The object is not checked
        against the hand's own links.
        """
        if gripper in self._held.values():
            return
        loose = {item.name for item in self.scene.objects if item.loose} - set(self._held)
        self._collide(q, _AT_HAND)
        pairs = [(gap, *self._names(geoms)) for geoms, gap in self._distances()]
        near = [
            (gap, name) for gap, link, name in pairs if link in gripper.fingers and name in loose
        ]
        if near:
            _, name = min(near)
            self._poses[name] = inverse(self._link_pose(gripper.palm, q)) @ self._poses[name]
            self._held[name] = gripper
            self._rebuild()

    def let_go(self, gripper: Gripper, q: Array) -> None:
        """What `gripper` holds in the pose `q` drops straight down onto whatever is under it."""
        for name in [name for name, holder in self._held.items() if holder == gripper]:
            drop = transform((0, 0, -self._height_over_scene(name, q)))
            self._poses[name] = drop @ self.object_pose(name, q)
            del self._held[name]
            self._rebuild()

    def object_pose(self, name: str, q: Array) -> Array:
        """Where the object `name` is taken to be, 4x4 in the world, with the joints at `q`."""
        pose = self._poses[self.scene.find(name).name]
        return self._link_pose(self._held[name].palm, q) @ pose if name in self._held else pose

    def _height_over_scene(self, name: str, q: Array) -> float:
        self._collide(q, 0.0)
        model, data, geom = self._model, self._data, self._model.geom(PREFIX + name).id
        others = [i for i in range(model.ngeom) if i != geom and in_scene(model.geom(i).name)]
        fall = 0.0
        while fall < _DEEPEST:
            gaps = (mujoco.mj_geomDistance(model, data, geom, i, _DEEPEST, None) for i in others)
            # What is only beside it stays `GIVE` away or more, and what is under it does not.
            if (gap := min(gaps, default=_DEEPEST)) < GIVE / 2:
                return max(fall + gap - GIVE, 0.0)
            fall += gap
            data.geom_xpos[geom, 2] -= gap
        return fall

    def _link_pose(self, link: str, q: Array) -> Array:
        return self._robot.base_pose @ self._robot.link_poses(q)[link]

    def _rebuild(self) -> None:
        spec = self._spec.copy()
        if self.scene.floor:
            add_floor(spec, self.scene.floor)
        for item in self.scene.objects:
            # A body of its own, so that it is none of the robot's where the root is "world".
            holder = self._held.get(item.name)
            parent = spec.body(holder.palm) if holder else spec.worldbody
            body = parent.add_body(name=PREFIX + item.name)
            for other in hand_links(self._robot, holder) if holder else ():
                spec.add_exclude(bodyname1=body.name, bodyname2=other)
            shape, offset = _shrunk(item.geometry) if item.loose else (item.geometry, np.eye(4))
            add_shape(spec, body, item.name, shape, self._poses[item.name] @ offset)
        self._compile(spec)

    def _compile(self, spec: mujoco.MjSpec) -> None:
        self._model = model = compile_spec(spec, self._robot)
        self._data = mujoco.MjData(model)
        self._qpos, self._options, self._margin = self._data.qpos, model.opt, -1.0
        names, matrix, offset = mimic_map(self._robot)
        order = [names.index(model.joint(i).name) for i in range(model.njnt)]
        self._matrix, self._offset = matrix[order], offset[order]
        self._same_joints = np.array_equal(self._matrix, np.eye(len(names)))

    def _collide(self, q: Array, margin: float) -> int:
        """How many pairs of shapes are within `margin` of each other."""
        if margin != self._margin:
            self._margin = self._options.o_margin = margin
        self._qpos[:] = q if self._same_joints else self._matrix.dot(q) + self._offset
        model, data = self._model, self._data
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        return data.ncon

    def _distances(self) -> Iterator[tuple[tuple[int, int], float]]:
        contacts = self._data.contact
        return zip(map(tuple, contacts.geom.tolist()), contacts.dist.tolist(), strict=True)

    def _names(self, geoms: Iterable[int]) -> tuple[str, str]:
        found = []
        for geom in geoms:
            name, body = self._model.geom(geom).name, self._model.geom_bodyid[geom]
            if in_scene(name):
                name = name.removeprefix(PREFIX)
                found.append((1 if name in self._held else 2, body, name))
            else:
                found.append((0, body, self._model.body(body).name))
        first, second = sorted(found)
        return first[2], second[2]


def _shrunk(geometry: Geometry) -> tuple[Geometry, Array]:
    """Smaller by `GIVE` all round, or by half if it is tiny; and its pose in its old frame."""

    def less(size: float) -> float:
        return max(size - 2 * GIVE, size / 2)

    if isinstance(geometry, Box):
        x, y, z = map(less, geometry.size)
        return Box((x, y, z)), np.eye(4)
    if isinstance(geometry, Sphere):
        return Sphere(less(2 * geometry.radius) / 2), np.eye(4)
    if isinstance(geometry, Cylinder):
        return Cylinder(less(2 * geometry.radius) / 2, less(geometry.length)), np.eye(4)
    corners = hull_corners(geometry)
    shares = np.array([less(size) / size if size else 1.0 for size in np.ptp(corners, axis=0)])
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    x, y, z = shares * geometry.scale
    return replace(geometry, scale=(x, y, z)), transform(middle * (1 - shares))


def _readable(link: Link) -> Link:
    """The link without the meshes that cannot be read: kinematics must run without them."""
    shapes = []
    for shape in link.collisions:
        try:
            if isinstance(shape.geometry, Mesh):
                hull_corners(shape.geometry)
            shapes.append(shape)
        except LegkinError as error:
            message = "link %r: collision %s, so moves are not checked against it"
            logging.getLogger(__name__).warning(message, link.name, error)
    return link if len(shapes) == len(link.collisions) else replace(link, collisions=tuple(shapes))
