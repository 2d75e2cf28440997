"""Small robot files for the loader's tests."""

from pathlib import Path

import numpy as np
import pybullet_data
from scipy.spatial.transform import Rotation

from legkin_ros.model.transforms import rpy_of

PYBULLET_DATA = Path(pybullet_data.getDataPath())

INERTIAL = """<inertial><mass value="0.5"/>
      <inertia ixx="0.002" iyy="0.003" izz="0.004" ixy="0" ixz="0" iyz="0"/></inertial>"""
LIMIT = '<limit lower="-2" upper="2" effort="5" velocity="3"/>'
ARM = f"""<?xml version="1.0"?>
<robot name="arm">
  <link name="base"/>
  <link name="upper">
    {INERTIAL}
  </link>
  <link name="lower">
    {INERTIAL}
  </link>
  <link name="tool"/>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="upper"/>
    <origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    {LIMIT}
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper"/><child link="lower"/>
    <origin xyz="0.3 0 0"/><axis xyz="0 0 2"/>
    {LIMIT}
  </joint>
  <joint name="mount" type="fixed">
    <parent link="lower"/><child link="tool"/>
    <origin xyz="0.2 0 0"/>
  </joint>
</robot>
"""


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def edited(text, *changes):
    """The text with the first of each `old` replaced by its `new`."""
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def extended(text, parts):
    return edited(text, ("</robot>", f"{parts}</robot>"))


def joint(name, kind, parent, child, inside=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{inside}</joint>'


def arm_profile(folder, text=""):
    write(folder / "arm.urdf", ARM)
    return write(folder / "arm.yaml", f"version: 1\nurdf: arm.urdf\n{text}")


def place(robot, link, q=None):
    return robot.link_poses(robot.home_q if q is None else np.array(q))[link][:3, 3]


def standing(robot):
    """Each link's position in the world, at home."""
    poses = robot.link_poses(robot.home_q)
    return {name: (robot.base_pose @ pose)[:3, 3] for name, pose in poses.items()}


def _words(vector):
    return " ".join(repr(float(value)) for value in vector)


def walker(*, seed=None, rpy=(0, 0, 0), first="1 0 0", feet=True, xs=(0.2, -0.2), com=0.0):
    """A robot with two legs at each of `xs`, thigh 0.2, calf 0.22 and feet of radius 0.02.

    A seed gives every joint a random frame, axis sign and zero: the same machine, described as
    another exporter might. `rpy` turns the root's frame. `first` is the first joint's axis, or
    None for legs of two joints.
    """
    rng = np.random.default_rng(seed)
    root = Rotation.from_euler("xyz", rpy).inv()
    parts = [
        f'<link name="trunk"><inertial><origin xyz="{_words(root.apply([com, 0, 0]))}"/>'
        '<mass value="16"/><inertia ixx="0.05" iyy="0.05" izz="0.05"/></inertial></link>'
    ]
    for number, (x, side) in enumerate((x, side) for x in xs for side in (-1, 1)):
        steps = [("thigh", (0, side * 0.06, 0), (0, 1, 0)), ("calf", (0, 0, -0.2), (0, 1, 0))]
        if first == "0 0 1":  # sprawling: the leg sticks out sideways
            steps = [
                ("thigh", (0, side * 0.06, 0), (1, 0, 0)),
                ("calf", (0, side * 0.2, 0), (1, 0, 0)),
            ]
        if first:
            steps.insert(0, ("hip", (0, 0, 0), tuple(map(float, first.split()))))
        parent, frame, hip = "trunk", root, np.array([x, side * 0.05, 0])
        for part, offset, axis in steps:
            name = f"{part}{number}"
            axis, own, turn = np.array(axis, float), Rotation.identity(), Rotation.identity()
            if seed is not None:
                own = Rotation.from_quat(rng.normal(size=4))
                turn = Rotation.from_rotvec(
                    axis * rng.uniform(-1, 1) * (0.3 if part == "hip" else 3)
                )
                axis *= rng.choice([-1, 1])
            angles = rpy_of((frame * turn * own.inv()).as_matrix())
            inside = (
                f'<origin xyz="{_words(frame.apply(hip + offset))}" rpy="{_words(angles)}"/>'
                f'<axis xyz="{_words(own.apply(axis))}"/>'
            )
            parts.append(joint(f"to_{name}", "continuous", parent, name, inside))
            parent, frame, hip = name, own, np.zeros(3)
            end = f'<origin xyz="{_words(own.apply([0, 0, -0.22]))}"/>'
            ball = '<geometry><sphere radius="0.02"/></geometry></collision>'
            shape = f"<collision>{end}{ball}" if part == "calf" and not feet else ""
            parts.append(f'<link name="{name}">{INERTIAL}{shape}</link>')
        if feet:
            parts.append(joint(f"to_foot{number}", "fixed", parent, f"foot{number}", end))
            parts.append(f'<link name="foot{number}"><collision>{ball}</link>')
    return '<robot name="walker">\n' + "\n".join(parts) + "\n</robot>\n"
