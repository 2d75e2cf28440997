"""MuJoCo's inverse dynamics, for the follower's feed-forward."""

from dataclasses import replace

import mujoco

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.sim.engine import mimic_map
from legkin_ros.sim.mujoco_model import build_spec, compile_spec


class InverseDynamics:
    """The efforts that move the limbs, with the base held still and upright and nothing touched.

    It has a model of its own, so it never sees a simulator's state.
    """

    def __init__(self, robot: Robot) -> None:
        bare = {name: replace(link, collisions=()) for name, link in robot.links.items()}
        self._model = compile_spec(build_spec(replace(robot, floating=False, links=bare)), robot)
        self._model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT.value
        self._data = data = mujoco.MjData(self._model)
        self._views = data.qpos, data.qvel, data.qacc, data.qfrc_inverse
        names, matrix, offset = mimic_map(robot)
        order = [names.index(self._model.joint(i).name) for i in range(self._model.njnt)]
        self._matrix, self._offset = matrix[order], offset[order]

    def __call__(self, position: Array, velocity: Array, acceleration: Array) -> Array:
        qpos, qvel, qacc, effort = self._views
        matrix = self._matrix
        matrix.dot(position, qpos)
        qpos += self._offset
        matrix.dot(velocity, qvel)
        matrix.dot(acceleration, qacc)
        mujoco.mj_inverse(self._model, self._data)
        return effort.dot(matrix)
