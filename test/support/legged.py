"""Small robots with other legs than a dog's, as URDF files."""

import math

import legkin_ros as lk


def _link(name, mass, center="0 0 0", shape="", moment=None):
    moment = moment or mass * 0.03**2
    inertia = f'ixx="{moment}" iyy="{moment}" izz="{moment}" ixy="0" ixz="0" iyz="0"'
    collision = f"<collision><geometry>{shape}</geometry></collision>" if shape else ""
    return (
        f'<link name="{name}"><inertial><origin xyz="{center}"/><mass value="{mass}"/>'
        f"<inertia {inertia}/></inertial>{collision}</link>"
    )


def _leg(name, mount, yaw, hinges, speed):
    """`hinges` has an axis, and the way to the next joint or the foot, for each joint."""
    parts, parent, origin = [], "trunk", f'xyz="{mount}" rpy="0 0 {yaw}"'
    for number, (axis, span) in enumerate(hinges):
        child = f"{name}_{number}"
        parts.append(_link(child, 0.04, " ".join(str(x / 2) for x in span)))
        parts.append(
            f'<joint name="{child}" type="revolute"><parent link="{parent}"/>'
            f'<child link="{child}"/><origin {origin}/><axis xyz="{axis}"/>'
            f'<limit lower="-2.4" upper="2.4" effort="2" velocity="{speed}"/></joint>'
        )
        parent, origin = child, f'xyz="{" ".join(map(str, span))}"'
    parts.append(_link(f"{name}_foot", 0.005, shape='<sphere radius="0.008"/>', moment=1e-6))
    parts.append(
        f'<joint name="{name}_ankle" type="fixed"><parent link="{parent}"/>'
        f'<child link="{name}_foot"/><origin {origin}/></joint>'
    )
    return "".join(parts)


def _load(folder, name, legs):
    trunk = _link("trunk", 0.8, shape='<box size="0.2 0.1 0.03"/>', moment=0.003)
    path = folder / f"{name}.urdf"
    path.write_text(f'<robot name="{name}">{trunk}{"".join(legs)}</robot>')
    return lk.load(path)


def sprawler(folder, pairs=3, joints=3):
    """Its legs swing about the vertical, as an insect's do."""
    hinges = [("0 0 1", (0.04, 0, 0)), ("0 1 0", (0.07, 0, 0)), ("0 1 0", (0.11, 0, 0))]
    hinges = hinges if joints == 3 else [hinges[0], hinges[2]]
    legs = [
        _leg(f"leg{row}{side + 1}", f"{0.1 * row} {0.05 * side} 0", yaw, hinges, 6)
        for row in ((1, 0, -1) if pairs == 3 else (1, -1))
        for side in (1, -1)
        for yaw in [side * (math.pi / 2 - 0.6 * row)]
    ]
    return _load(folder, "sprawler", legs)


def planar_dog(folder):
    """Four legs of two joints, which swing fore and aft only."""
    hinges = [("0 1 0", (0, 0, -0.09))] * 2
    legs = [
        _leg(f"leg{row}{side + 1}", f"{0.1 * row} {0.07 * side} 0", 0, hinges, 8)
        for row in (1, -1)
        for side in (1, -1)
    ]
    return _load(folder, "planar_dog", legs)


def wheeled_dog(folder):
    """Four legs of three joints, each with a fourth at its end."""
    hinges = [("1 0 0", (0, 0, -0.02)), *[("0 1 0", (0, 0, -0.09))] * 2, ("0 1 0", (0, 0, 0))]
    legs = [
        _leg(f"leg{row}{side + 1}", f"{0.1 * row} {0.07 * side} 0", 0, hinges, 8)
        for row in (1, -1)
        for side in (1, -1)
    ]
    return _load(folder, "wheeled_dog", legs)
