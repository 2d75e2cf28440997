import pytest

from support.faults import Model


@pytest.mark.parametrize(
    ("name", "copy", "original"),
    [
        ("a1", "FR_upper", "FL_upper"),
        ("aliengo", "RL_upper", "RR_upper"),
        ("aliengo", "FL_hip", "FR_hip"),
        ("a1", "RR_hip", "RL_hip"),
    ],
)
def test_the_copy_is_named(name, copy, original, tmp_path):
    model = Model(name, tmp_path)
    model.set_inertia(copy, model.robot.links[original].inertial.inertia)
    assert model.found("inertia-not") == {("warning", "inertia-not-mirrored", copy)}


def test_front_parts_copied_to_the_rear(tmp_path):
    model = Model("a1", tmp_path)
    for side in "LR":
        model.set_inertia(f"R{side}_hip", model.robot.links[f"F{side}_hip"].inertial.inertia)
    assert {where for *_, where in model.found()} == {"RL_hip", "RR_hip"}


@pytest.mark.parametrize(("sign", "named"), [(1, {"FR_thigh", "RR_thigh"}), (-1, set())])
def test_a_macro_that_forgets_the_side(sign, named, tmp_path):
    model = Model("quadruped", tmp_path)
    for corner, side in ("FL", 1), ("FR", sign), ("RL", 1), ("RR", sign):
        model.link(f"{corner}_thigh", "inertial/inertia").set("iyz", repr(side * 1e-4))
    assert {where for *_, where in model.found()} == named


def test_one_part_may_serve_both_sides(tmp_path):
    model = Model("quadruped", tmp_path)
    for leg in model.robot.legs:
        model.link(f"{leg.corner}_thigh", "inertial/inertia").set("iyz", "1e-4")
        model.link(f"{leg.corner}_thigh", "inertial/origin").set("xyz", "0 0.003 -0.11")
    assert model.found() == set()
