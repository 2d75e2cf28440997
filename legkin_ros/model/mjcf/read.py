"""An MJCF file into links and joints, from the model that MuJoCo compiles of it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from legkin_ros.model.mjcf.drives import Drives, JointDrive, read_drives
from legkin_ros.model.mjcf.left_out import left_out
from legkin_ros.model.mjcf.shapes import geom_shapes, pose_of
from legkin_ros.model.mjcf.source import MeshFile, compile_mjcf
from legkin_ros.model.parts import Inertial, Joint, Link, Mesh, Shape
from legkin_ros.model.problems import FileError, Problem
from legkin_ros.model.profile.profile import Profile, ServoSettings
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen, transform
from legkin_ros.model.tree import MAX_LINKS, assemble
from legkin_ros.model.yaml_sections import parse_section

PROFILE_TEXT = "legkin_profile"  # the <custom><text> that holds what MJCF has no words for

_JOINT = mujoco.mjtJoint
_NO_MASS = 1e-9  # kg; MuJoCo needs a token mass on every body that moves
_NO_LIMIT = 1e6
_HIDDEN = 3  # MuJoCo's viewer draws the groups below this


def read_mjcf(path: Path, problems: list[Problem]) -> Robot | None:
    """The bare tree of the file at `path`, or None. Faults are added to `problems`.

    The robot's profile holds what the file says beyond a URDF: its base, home pose and servos.
    """
    model, files = compile_mjcf(path)
    bodies, floating = _robot_bodies(model, path, problems)
    if len(bodies) + model.nsite > MAX_LINKS:
        message = f"has {len(bodies) + model.nsite} bodies and sites"
        raise FileError(path, Problem("too-large", "the file", message, f"{MAX_LINKS} at most"))
    tree = _BodyTree(model, files, bodies, problems)
    drives = read_drives(model, tree.joint_names)
    # The robot's frame is MuJoCo's world, unless it floats or its first body says the same.
    first, *others = (body for body in bodies if not model.body_parentid[body])
    in_place = np.array_equal(tree.body_pose(first), np.eye(4)) and not model.body_jntnum[first]
    root = first if floating or (in_place and not others) else 0
    if not root:
        tree.links.append(Link("world"))
    for body in bodies:
        tree.add_body(body, drives, is_root=body == root)
    text = _profile_text(model)
    for site in range(model.nsite):
        if model.site_bodyid[site] in bodies and not (text and model.site(site).name == "imu"):
            tree.add_site(site)
    problems += left_out(model, bodies, tree.joint_names, drives)
    robot = assemble(_model_name(model) or path.stem, tree.links, tree.joints, problems)
    if robot is None:
        return None
    profile = parse_section(text, Profile, path, None) if text else Profile(version=1)
    servos = _servos(model, tree.joint_names, drives, profile.servos.joints)
    said = {
        "base": "floating" if floating else "fixed",
        "home": _home(model, tree.joint_names, robot),
        "servos": profile.servos.model_copy(update={"joints": servos}),
    }
    profile = profile.model_copy(update=said)
    return replace(robot, floating=floating, profile=profile, model_format="mjcf")


def _robot_bodies(
    model: mujoco.MjModel, path: Path, problems: list[Problem]
) -> tuple[list[int], bool]:
    """The bodies that are the robot and not its surroundings, and whether it floats."""
    tops = model.body_rootid[model.jnt_bodyid]
    is_free = model.jnt_type == int(_JOINT.mjJNT_FREE)
    counts = np.bincount(tops[~is_free], minlength=1)
    if not counts.any():
        mend = "name the file of a robot, which may include others"
        raise FileError(path, Problem("not-a-tree", "the file", "has no hinge or slide", mend))
    free, largest = set(tops[is_free].tolist()), int(counts.argmax())
    roots = {largest} if largest in free else set(np.flatnonzero(counts).tolist()) - free
    bodies = [body for body in range(model.nbody) if model.body_rootid[body] in roots]
    for joint in np.flatnonzero(model.jnt_type == int(_JOINT.mjJNT_BALL)):
        if tops[joint] in roots:
            name = model.joint(joint).name or f"of {model.body(model.jnt_bodyid[joint]).name}"
            mend = "write it as three hinges on the one body"
            problems.append(Problem("unsupported-joint", f"joint {name!r}", "is a ball", mend))
    return bodies, largest in free


class _BodyTree:
    """Collects links and joints. In MJCF, parts may go unnamed, and a site have a body's name."""

    def __init__(
        self,
        model: mujoco.MjModel,
        files: Mapping[int, MeshFile],
        bodies: list[int],
        problems: list[Problem],
    ) -> None:
        self._model, self._files, self._problems = model, files, problems
        self.links: list[Link] = []
        self.joints: list[Joint] = []
        self._links_taken = {model.body(body).name for body in range(model.nbody)}
        self._joints_taken = {model.joint(joint).name for joint in range(model.njnt)}
        self._body_names = {0: "world"} | {
            body: model.body(body).name or _unused(f"body{body}", self._links_taken)
            for body in bodies
        }
        single = int(_JOINT.mjJNT_HINGE), int(_JOINT.mjJNT_SLIDE)
        self.joint_names = {
            joint: model.joint(joint).name or _unused(f"joint{joint}", self._joints_taken)
            for joint in range(model.njnt)
            if model.jnt_type[joint] in single and model.jnt_bodyid[joint] in self._body_names
        }
        self._paired = {*model.pair_geom1.tolist(), *model.pair_geom2.tolist()}

    def body_pose(self, body: int) -> Array:
        return pose_of(self._model.body_pos[body], self._model.body_quat[body])

    def add_body(self, body: int, drives: Drives, *, is_root: bool) -> None:
        """A URDF joint sits at its link's origin, one to a link; MuJoCo's need massless links."""
        model, name = self._model, self._body_names[body]
        self.links.append(Link(name, self._inertial(body), *self._shapes(body)))
        if is_root:
            return
        parent, pending = self._body_names[model.body_parentid[body]], self.body_pose(body)
        own = [joint for joint in self.joint_names if model.jnt_bodyid[joint] == body]
        for joint in own:
            slides = model.jnt_type[joint] == _JOINT.mjJNT_SLIDE
            pivot, child = np.zeros(3) if slides else model.jnt_pos[joint], name
            if joint != own[-1] or pivot.any():
                child = _unused(f"{self.joint_names[joint]}_link", self._links_taken)
                self.links.append(Link(child))
            placed = Joint(
                self.joint_names[joint],
                "prismatic" if slides else "revolute",
                parent,
                child,
                pending @ transform(pivot),
                frozen(model.jnt_axis[joint]),
            )
            # The body is where the file puts it when the joint is at its `ref`, not at zero.
            origin = frozen(placed.pose(-model.qpos0[model.jnt_qposadr[joint]]))
            self.joints.append(replace(placed, origin=origin, **self._motion(joint, drives)))
            parent, pending = child, transform(-pivot)
        if parent != name:
            self._fix(name, parent, pending)

    def add_site(self, site: int) -> None:
        model = self._model
        if name := model.site(site).name:
            name = _unused(f"{name}_site" if name in self._links_taken else name, self._links_taken)
            self.links.append(Link(name))
            pose = pose_of(model.site_pos[site], model.site_quat[site])
            self._fix(name, self._body_names[model.site_bodyid[site]], pose)

    def _fix(self, link: str, parent: str, pose: Array) -> None:
        name = _unused(f"{link}_fixed", self._joints_taken)
        self.joints.append(Joint(name, "fixed", parent, link, frozen(pose)))

    def _motion(self, joint: int, drives: Drives) -> dict[str, Any]:
        model, dof = self._model, self._model.jnt_dofadr[joint]
        drive = drives.actuated.get(joint, JointDrive())
        lower, upper = drive.lower, drive.upper
        if model.jnt_limited[joint]:
            own = model.jnt_range[joint].tolist()
            lower, upper = max(lower, own[0]), min(upper, own[1])
        if lower > upper:
            where, mend = f"joint {self.joint_names[joint]!r}", "mend its range or the ctrlrange"
            self._problems.append(
                Problem("bad-limit", where, "is out of its actuator's range", mend)
            )
            lower = upper
        effort = drive.effort or math.inf
        if model.jnt_actfrclimited[joint]:
            effort = min(effort, float(abs(model.jnt_actfrcrange[joint]).min()) or math.inf)
        values: dict[str, Any] = {
            "lower": lower if lower > -_NO_LIMIT else -math.inf,
            "upper": upper if upper < _NO_LIMIT else math.inf,
            "effort": effort,
            "damping": float(model.dof_damping[dof]) + drive.damping,
            "friction": float(model.dof_frictionloss[dof]),
            "mimic": drives.mimics.get(joint),
        }
        if model.jnt_type[joint] == _JOINT.mjJNT_HINGE and lower == -upper == -math.inf:
            values["type"] = "continuous"
        return values

    def _inertial(self, body: int) -> Inertial | None:
        model = self._model
        if model.body_mass[body] < _NO_MASS:
            return None
        turn = pose_of(model.body_ipos[body], model.body_iquat[body])[:3, :3]
        inertia = turn * model.body_inertia[body] @ turn.T
        return Inertial(
            float(model.body_mass[body]), frozen(model.body_ipos[body]), frozen(inertia)
        )

    def _shapes(self, body: int) -> tuple[tuple[Shape, ...], tuple[Shape, ...]]:
        """The body's visual shapes, and its collision shapes."""
        model, where = self._model, f"link {self._body_names[body]!r}"
        visuals: list[Shape] = []
        collisions: list[Shape] = []
        for geom in np.flatnonzero(model.geom_bodyid == body).tolist():
            shapes = geom_shapes(model, geom, self._files)
            if not shapes:
                kind = mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
                message = f"has a geom of type {kind}, which is left out"
                self._problems.append(Problem("mjcf-geom", where, message, "use a mesh", False))
            if model.geom_group[geom] < _HIDDEN:
                visuals += shapes
            if model.geom_contype[geom] or model.geom_conaffinity[geom] or geom in self._paired:
                collisions += [replace(shape, rgba=None) for shape in shapes]
        meshes = [s.geometry for s in visuals + collisions if isinstance(s.geometry, Mesh)]
        for name in dict.fromkeys(mesh.filename for mesh in meshes if mesh.path is None):
            mend = "mend its path or meshdir; a body with no <inertial> lacks that mesh's mass"
            message = f"mesh {name!r} not found"
            self._problems.append(Problem("missing-mesh", where, message, mend, fatal=False))
        return tuple(visuals), tuple(collisions)


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _model_name(model: mujoco.MjModel) -> str:
    name = bytes(model.names).partition(b"\0")[0].decode(errors="replace")
    return "" if name == "MuJoCo Model" else name


def _profile_text(model: mujoco.MjModel) -> bytes:
    text = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_TEXT, PROFILE_TEXT)
    if text < 0:
        return b""
    return bytes(model.text_data)[model.text_adr[text] :][: model.text_size[text] - 1]


def _home(model: mujoco.MjModel, names: Mapping[int, str], robot: Robot) -> dict[str, float]:
    """The keyframe "home", or else the first."""
    if not model.nkey:
        return {}
    qpos = model.key_qpos[max(mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_KEY, "home"), 0)]
    at = {name: float(qpos[model.jnt_qposadr[joint]]) for joint, name in names.items()}
    return {joint.name: at[joint.name] for joint in robot.actuated}


def _servos(
    model: mujoco.MjModel,
    names: Mapping[int, str],
    drives: Drives,
    noted: Mapping[str, ServoSettings],
) -> dict[str, ServoSettings]:
    """What the actuators say of each driven joint, over what is `noted` in the profile's text."""
    servos = {}
    for joint, name in names.items():
        if joint in drives.mimics:
            continue
        drive, dof = drives.actuated.get(joint, JointDrive()), model.jnt_dofadr[joint]
        values = noted.get(name, ServoSettings()).model_dump(exclude_none=True)
        if armature := float(model.dof_armature[dof]) + drive.armature:
            values["armature"] = max(armature, 0.0)
        if drive.kp:
            values = {"input": "position"} | values | {"kp": drive.kp}
            if drive.kd or drive.damping or model.dof_damping[dof]:  # or else it would ring
                values["kd"] = drive.kd
        servos[name] = ServoSettings(**values)
    return servos
