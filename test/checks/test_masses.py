import numpy as np
import pytest

from support.faults import Model, found, sound

PARTS = [
    ("quadruped", "FR_thigh"),
    ("quadruped", "RL_calf"),
    ("a1", "RR_upper"),
    ("a1", "FL_lower"),
    ("pen_arm", "forearm"),
]


def about_the_joint(model, link):
    inertial = model.robot.links[link].inertial
    cross = np.cross(np.eye(3), inertial.center)
    model.set_inertia(link, inertial.inertia + inertial.mass * cross @ cross.T)


@pytest.mark.parametrize(("name", "link"), [*PARTS[::2], ("quadruped", "FL_foot"), ("a1", "trunk")])
def test_inertia_in_kg_mm2(name, link, tmp_path):
    model = Model(name, tmp_path)
    model.set_inertia(link, 1e6 * model.robot.links[link].inertial.inertia)
    assert model.found() == {("error", "inertia-units", link)}


@pytest.mark.parametrize(("name", "link"), [*PARTS[:4], ("pen_arm", "upper_arm"), PARTS[4]])
def test_inertia_about_the_joint(name, link, tmp_path):
    model = Model(name, tmp_path)
    about_the_joint(model, link)
    assert model.found() == {("error", "inertia-origin", link)}


def test_inertia_about_the_joint_in_all_four_legs(tmp_path):
    model = Model("quadruped", tmp_path)
    thighs = [f"{leg.corner}_thigh" for leg in model.robot.legs]
    for thigh in thighs:
        about_the_joint(model, thigh)
    assert model.found() == {("error", "inertia-origin", thigh) for thigh in thighs}


@pytest.mark.parametrize(("name", "link"), PARTS[3:])
@pytest.mark.parametrize("moments", [(1, 1, 2.1), (0, 0, 0), (-1, 2, 2)])
def test_impossible_inertia(name, link, moments, tmp_path):
    model = Model(name, tmp_path)
    model.set_inertia(link, 1e-3 * np.diag(moments))
    assert model.found() == {("error", "inertia-impossible", link)}


def test_products_can_break_the_triangle_and_a_thin_plate_does_not(tmp_path):
    model = Model("quadruped", tmp_path)
    model.set_inertia("trunk", np.diag([0.02, 0.0882, 0.10821]))
    assert model.found() == set()
    model.set_inertia("trunk", 0.1 * np.array([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]]))
    assert model.found() == {("error", "inertia-impossible", "trunk")}


def test_placeholder_inertia(tmp_path):
    model = Model("quadruped", tmp_path)
    model.set_inertia("FL_hip", 0.1 * np.eye(3))
    assert model.found() == {("warning", "inertia-too-large", "FL_hip")}


@pytest.mark.parametrize(("name", "link"), [PARTS[4], ("quadruped", "RR_foot"), ("a1", "trunk")])
def test_zero_negative_and_missing_mass(name, link, tmp_path):
    model = Model(name, tmp_path)
    for value in "0", "-0.1":
        model.link(link, "inertial/mass").set("value", value)
        assert model.found() == {("error", "no-mass", link)}
    model.remove(model.link(link, "inertial"))
    assert model.found() == {("error", "no-mass", link)}


def test_mass_may_be_on_a_link_of_its_own(tmp_path):
    model = Model("pen_arm", tmp_path)
    for element in model.link("pen").findall("*"):
        model.remove(element)
    model.link("pen").append(model.link("forearm", "inertial"))
    model.link("pen", "inertial/origin").set("xyz", "-0.125 0 0")
    assert model.found("no-mass") == set()


def test_a_frame_needs_no_mass():
    assert sound("pen_arm").links["pen"].inertial is None
    assert found("pen_arm") == set()


def test_an_impossible_inertia_that_changes_nothing_is_a_warning(tmp_path):
    model = Model("a1", tmp_path)
    model.link("imu_link", "inertial/mass").set("value", "1e-6")
    model.set_inertia("imu_link", np.full((3, 3), 1e-6))  # as Unitree's own files have it
    model.set_inertia("FL_toe", np.zeros((3, 3)))  # a point mass
    assert model.found() == {("warning", "inertia-impossible", n) for n in ("imu_link", "FL_toe")}


def test_a_weightless_hand_on_a_sound_wrist(tmp_path):
    model = Model("panda", tmp_path)
    model.link("panda_hand", "inertial/mass").set("value", "0")
    assert model.found("no-mass") == {("warning", "no-mass", "panda_hand")}
