"""Naming what an MJCF model has and a tree of links and joints cannot hold."""

from collections.abc import Collection, Iterator, Mapping

import mujoco
import numpy as np

from legkin_ros.model.mjcf.drives import Drives
from legkin_ros.model.problems import Problem

_OBJECT = mujoco.mjtObj
_LISTED = 8  # names in one message


def left_out(
    model: mujoco.MjModel, bodies: Collection[int], joints: Mapping[int, str], drives: Drives
) -> Iterator[Problem]:
    """A warning for each kind of thing in `model` that the robot does not carry over.

    Args:
        model: the whole compiled file.
        bodies: the numbers of the robot's bodies.
        joints: the names of its hinges and slides, by number.
        drives: what its actuators and equalities were read as.
    """

    def named(kind: mujoco.mjtObj, number: int) -> str:
        return repr(mujoco.mj_id2name(model, kind, int(number)) or f"#{number}")

    def warn(code: str, what: str, names: list[str], message: str, mend: str) -> Iterator[Problem]:
        if names:
            more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
            where = f"{what} {', '.join(names[:_LISTED])}{more}"
            yield Problem(code, where, message, mend, fatal=False)

    loops, others = [], []
    for number in np.flatnonzero(model.eq_active0).tolist():
        if number in drives.equalities:
            continue
        kind, ends = model.eq_type[number], (model.eq_obj1id[number], model.eq_obj2id[number])
        if kind == mujoco.mjtEq.mjEQ_CONNECT or kind == mujoco.mjtEq.mjEQ_WELD:
            if model.eq_objtype[number] == _OBJECT.mjOBJ_SITE:
                ends = model.site_bodyid[ends[0]], model.site_bodyid[ends[1]]
            if any(end in bodies for end in ends):
                loops.append(" to ".join(named(_OBJECT.mjOBJ_BODY, end) for end in ends))
        else:
            others.append(named(_OBJECT.mjOBJ_EQUALITY, number))
    couple = 'couple them with <equality><joint polycoef="offset ratio 0 0 0"/>, or remove them'
    yield from warn("closed-loop", "the tie from", loops, "is cut, so its loop is open", couple)
    message = "is not carried over: only a linear coupling of two joints is"
    yield from warn("mjcf-equality", "equality", others, message, "make it one, or remove it")

    # A fixed tendon that only shares out a motor among coupled joints is in the drives.
    active = np.any([model.tendon_limited, model.tendon_stiffness, model.tendon_damping], axis=0)
    tendons = [t for t in range(model.ntendon) if active[t] or t not in drives.tendons]
    names = [named(_OBJECT.mjOBJ_TENDON, tendon) for tendon in tendons]
    yield from warn("mjcf-tendon", "tendon", names, "is not carried over", "drive the joints")

    unread = [a for a in range(model.nactuator) if a not in drives.actuators]
    names = [named(_OBJECT.mjOBJ_ACTUATOR, actuator) for actuator in unread]
    message = "is not carried over: only a motor or servo of one joint is"
    yield from warn("mjcf-actuator", "actuator", names, message, "give `limits` and `servos`")

    driven = drives.actuated.keys() | drives.mimics.keys()
    names = [
        repr(name) for joint, name in joints.items() if model.nactuator and joint not in driven
    ]
    message = "has no actuator of its own, but is driven here like any other joint"
    yield from warn("passive-joint", "joint", names, message, couple)

    names = [repr(name) for joint, name in joints.items() if model.jnt_stiffness[joint]]
    message = "has a spring, which is not carried over"
    yield from warn("mjcf-spring", "joint", names, message, "expect other efforts")

    names = [named(_OBJECT.mjOBJ_FLEX, flex) for flex in range(model.nflex)]
    yield from warn("mjcf-flex", "flex", names, "is not carried over", "make it rigid")

    tops = [b for b in range(1, model.nbody) if not model.body_parentid[b] and b not in bodies]
    names = [named(_OBJECT.mjOBJ_BODY, body) for body in tops]
    solid = (model.geom_bodyid == 0) & (model.geom_type != int(mujoco.mjtGeom.mjGEOM_PLANE))
    names += [named(_OBJECT.mjOBJ_GEOM, geom) for geom in np.flatnonzero(solid).tolist()]
    message = "is no part of the robot, and is left out"
    yield from warn("mjcf-scenery", "object", names, message, "describe it in a scene file")
