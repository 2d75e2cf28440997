"""MuJoCo's inverse dynamics, for the follower's feed-forward."""

import mujoco
import numpy as np

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.sim.engine import mimic_map
from legkin_ros.sim.engine_urdf import skeleton
from legkin_ros.sim.mujoco_model import build_spec, compile_spec


class InverseDynamics:
    """The efforts that move the limbs, with the base held still and upright and nothing touched.

    It has a model of its own, so it never sees a simulator's state.
    """

    def __init__(self, robot: Robot) -> None:
        spec = build_spec(skeleton(robot))
        spec.compiler.fusestatic = True  # fewer bodies, the same dynamics
        self._model = compile_spec(spec, robot)
        self._data = data = mujoco.MjData(self._model)
        self._views = data.qpos, data.qvel, data.qacc
        names, matrix, offset = mimic_map(robot)
        order = [names.index(self._model.joint(i).name) for i in range(self._model.njnt)]
        self._matrix, self._offset = matrix[order], offset[order]
        self._damping = self._model.dof_damping.copy()
        self._damped = bool(self._damping.any())
        self._same_joints = np.array_equal(self._matrix, np.eye(len(names)))

    def __call__(self, position: Array, velocity: Array, acceleration: Array) -> Array:
        if self._same_joints:
            return self._efforts(position, velocity, acceleration)
        matrix = self._matrix
        state = matrix @ position + self._offset, matrix @ velocity, matrix @ acceleration
        return self._efforts(*state) @ matrix

    def _efforts(self, position: Array, velocity: Array, acceleration: Array) -> Array:
        """For MuJoCo's joints, mimics included."""
        model, data, effort = self._model, self._data, np.empty(len(position))
        qpos, qvel, qacc = self._views
        qpos[...], qvel[...], qacc[...] = position, velocity, acceleration
        # The part of mj_inverse that an untouched tree needs, at half the cost.
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 1, effort)
        return effort + self._damping * velocity if self._damped else effort
