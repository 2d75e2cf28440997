"""Laying the user's profile over what a model's own file says, as an MJCF file does."""

from typing import Any

import numpy as np

from legkin_ros.model.profile.limits import JointLimits
from legkin_ros.model.profile.profile import Profile, ServoSettings
from legkin_ros.model.robot import Robot


def over_defaults(stated: Profile, model: Robot) -> Profile:
    """The `stated` profile, with the gaps filled from the profile that `model` was read with."""
    implied = model.profile
    if implied == Profile(version=1):
        return stated
    merged: dict[str, Any] = {
        key: getattr(implied, key)
        for key in ("base", "up", "forward", "tips", "gripper", "paper", "gait")
        if key not in stated.model_fields_set
    }
    limits = {
        name: JointLimits(**implied.limits.of(name) | stated.limits.of(name))
        for name in implied.limits.joints
    }
    merged["limits"] = stated.limits.model_copy(
        update={"joints": {**stated.limits.joints, **limits}}
    )
    servos = {name: _servo(stated, name, own) for name, own in implied.servos.joints.items()}
    merged["servos"] = stated.servos.model_copy(
        update={"joints": {**stated.servos.joints, **servos}}
    )
    if stated.standing_height is None and stated.stance is None:
        # A keyframe may lie past a limit, above all one that the profile has narrowed.
        home = {}
        for name, position in implied.home.items():
            joint, ends = model.joints[name], stated.limits.of(name)
            lower, upper = ends.get("lower", joint.lower), ends.get("upper", joint.upper)
            home[name] = float(np.clip(position, lower, upper))
        merged["home"] = home | stated.home
    return stated.model_copy(update=merged)


def _servo(profile: Profile, joint: str, implied: ServoSettings) -> ServoSettings:
    own = profile.servos.joints.get(joint, ServoSettings())
    stated = profile.servos.model_dump(exclude={"joints"}, exclude_none=True)
    stated |= own.model_dump(exclude_none=True)
    if "model" in stated:  # a real servo takes the place of the file's actuator
        return own
    # A damping belongs to the stiffness that it was chosen for.
    replaced = {*stated, *(("kp", "kd") if stated.keys() & {"kp", "leg_stiffness"} else ())}
    return own.model_copy(update=implied.model_dump(exclude=replaced, exclude_none=True))
