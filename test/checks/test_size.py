from support.faults import Model


def test_an_origin_in_millimetres(tmp_path):
    model = Model("pen_arm", tmp_path)
    model.joint("elbow", "origin").set("xyz", "300 0 0")
    assert model.found() == {("error", "length-units", "elbow")}
