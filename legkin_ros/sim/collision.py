"""Whether a pose brings two of a robot's links into collision, by MuJoCo's geometry."""

import logging
from dataclasses import replace

import mujoco

from legkin_ros.errors import LegkinError
from legkin_ros.model.meshes import hull_corners
from legkin_ros.model.parts import Link, Mesh
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.sim.engine import mimic_map
from legkin_ros.sim.mujoco_model import build_spec, compile_spec

# Parts that slide over each other with no gap would otherwise collide by rounding alone.
TOUCHING = 0.001  # m


class CollisionChecker:
    """Call it with joint positions for the two links that overlap most deeply, or None.

    Two kinds of pair never count: links that touch in the home pose, and a joint's own parent and
    child, which its limits keep apart. A mesh counts as its convex hull. One checker must not be
    called from two threads at once.
    """

    def __init__(self, robot: Robot) -> None:
        links = {name: _readable(link) for name, link in robot.links.items()}
        self._robot = replace(robot, floating=False, links=links)
        spec = build_spec(self._robot)
        # MuJoCo's own filter spares whole rigid bodies, and not those fixed to the world.
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_FILTERPARENT.value
        self._compile(spec, margin=TOUCHING / 2)
        self._collide(robot.home_q)
        ignored = {self._links(geoms) for geoms in self._data.contact.geom}
        ignored |= {(joint.parent, joint.child) for joint in robot.joints.values()}
        for first, second in ignored:
            spec.add_exclude(bodyname1=first, bodyname2=second)
        self._compile(spec, margin=0.0)

    def __call__(self, q: Array) -> tuple[str, str] | None:
        self._collide(q)
        if not self._data.ncon:
            return None
        contacts = self._data.contact
        return self._links(contacts.geom[contacts.dist.argmin()])

    def _compile(self, spec: mujoco.MjSpec, margin: float) -> None:
        for geom in spec.geoms:
            geom.margin = margin
        self._model = model = compile_spec(spec, self._robot)
        self._data = mujoco.MjData(model)
        self._qpos = self._data.qpos
        names, matrix, offset = mimic_map(self._robot)
        order = [names.index(model.joint(i).name) for i in range(model.njnt)]
        self._matrix, self._offset = matrix[order], offset[order]

    def _collide(self, q: Array) -> None:
        self._qpos[:] = self._matrix.dot(q) + self._offset
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_collision(self._model, self._data)

    def _links(self, geoms: Array) -> tuple[str, str]:
        first, second = sorted(self._model.geom_bodyid[geoms])
        return self._model.body(first).name, self._model.body(second).name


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
