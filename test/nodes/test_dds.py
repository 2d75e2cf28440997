import os

import pytest

from legkin_ros.nodes.dds import use_our_profile

OLD, NEW = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"


@pytest.mark.parametrize(
    ("rclpy", "given", "ours"),
    [
        ("7.1.5", [], [OLD]),
        ("7.1.5", [NEW], [OLD]),  # which Jazzy does not read
        ("9.1.2", [], [NEW]),
        ("10.0.0", [], [NEW]),
        ("9.1.2", [OLD], []),
        ("9.1.2", [NEW], []),
    ],
)
def test_the_profile_is_named_as_this_release_of_ros_wants(
    rclpy, given, ours, tmp_path, monkeypatch
):
    (tmp_path / "rclpy.egg-info").write_text(f"Name: rclpy\nVersion: {rclpy}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(os, "environ", dict.fromkeys(given, "mine.xml"))
    use_our_profile()
    assert [name for name, file in os.environ.items() if file.endswith("fastdds.xml")] == ours
