import numpy as np
import pytest
import yaml
from rclpy.duration import Infinite
from rclpy.qos import (
    DurabilityPolicy,
    LivelinessPolicy,
    QoSCompatibility,
    QoSProfile,
    ReliabilityPolicy,
    qos_check_compatible,
)
from tf2_msgs.msg import TFMessage

import legkin_ros as lk
from legkin_ros.nodes.bringup.rviz import write_rviz_config
from legkin_ros.nodes.bringup.wiring import SimOptions, sim_processes
from support.ros import simulated
from support.rviz import with_paper


def manager(robot, folder):
    return yaml.safe_load(write_rviz_config(robot, folder).read_text())["Visualization Manager"]


def qos(topic):
    def policy(kind, key):
        return kind[topic[key].upper().replace(" ", "_")]

    return QoSProfile(
        depth=topic["Depth"],
        reliability=policy(ReliabilityPolicy, "Reliability Policy"),
        durability=policy(DurabilityPolicy, "Durability Policy"),
        # The defaults, spelt as discovery reports them.
        liveliness=LivelinessPolicy.AUTOMATIC,
        deadline=Infinite,
        liveliness_lease_duration=Infinite,
    )


def test_the_frame_and_the_view_suit_the_robot(tmp_path):
    large = lk.from_dh([{"a": 2.0}, {"a": 1.0}])
    views = []
    for robot, frame in [(lk.load("a1"), "odom"), (large, large.root)]:
        config = manager(robot, tmp_path)
        assert config["Global Options"]["Fixed Frame"] == frame
        views.append(config["Views"]["Current"]["Distance"])
    assert 1 < views[0] < 3 and views[1] > 4


def test_the_grid_is_under_hanging_feet_and_under_paper_and_reaches_far_for_a_walk(tmp_path):
    def grid(robot):
        return next(d for d in manager(robot, tmp_path)["Displays"] if d["Name"] == "Grid")

    assert grid(lk.load("a1", base="fixed"))["Offset"]["Z"] < -0.42  # a straight leg and its foot
    assert -0.02 < grid(lk.load("plotter"))["Offset"]["Z"] < -0.006
    walking = grid(lk.load("a1"))
    assert walking["Cell Size"] * walking["Plane Cell Count"] >= 100


def test_the_camera_is_on_the_side_of_the_tip_that_clicks_move(tmp_path):
    for tip, side in [("FL_toe", [1, 1]), ("FR_toe", [1, -1]), ("RR_toe", [-1, -1])]:
        config = yaml.safe_load(write_rviz_config(lk.load("a1"), tmp_path, "", tip).read_text())
        yaw = config["Visualization Manager"]["Views"]["Current"]["Yaw"]
        assert list(np.sign([np.cos(yaw), np.sin(yaw)])) == side


def test_the_camera_faces_the_paper_as_a_reader_would_and_the_grid_is_under_it(tmp_path):
    def seen(**paper):
        config = manager(with_paper(lk.load("so101"), **paper), tmp_path)
        view, grid = config["Views"]["Current"], config["Displays"][0]
        level = np.cos(view["Pitch"]) * np.array([np.cos(view["Yaw"]), np.sin(view["Yaw"])])
        return np.append(level, np.sin(view["Pitch"])), grid["Offset"]["Z"]

    (x, y, z), _ = seen(rpy=(0, 0, np.pi))  # the bottom of the page is towards +y
    assert abs(x) < 0.01 and y > 0.3 and z > 0.6
    # A whiteboard that faces the arm, with its lower edge 0.07 m under the base.
    (x, y, z), grid = seen(rpy=(np.pi / 2, 0, -np.pi / 2))
    assert x < -0.6 and abs(y) > 0.4 and z > 0 and grid < -0.07


def test_the_users_own_file_is_written_once_and_then_left_alone(tmp_path):
    own = tmp_path / "my view.rviz"

    def opened(path):
        rviz = sim_processes(SimOptions(rviz_config=str(path)), tmp_path)[-1]
        return rviz.executable, rviz.arguments

    assert opened(own) == ("rviz2", ("-d", str(own)))
    assert "Visualization Manager" in yaml.safe_load(own.read_text())
    own.write_text("saved by RViz")
    assert opened(own) == ("rviz2", ("-d", str(own))) and own.read_text() == "saved by RViz"
    with pytest.raises(lk.LegkinError, match=r"rviz_config .*nowhere.* cannot be written"):
        opened(tmp_path / "nowhere" / "view.rviz")


@pytest.mark.parametrize(("robot", "nodes"), [("plotter", {"ik", "draw"}), ("a1", {"ik", "walk"})])
def test_our_topics_have_the_type_and_qos_that_rviz_is_set_to(tmp_path, robot, nodes):
    config = manager(lk.load(robot), tmp_path)
    topics = {
        item["Class"].split("/")[1]: item["Topic"]
        for item in (*config["Displays"], *config["Tools"])
        if "Topic" in item
    }
    assert set(topics) == {"MarkerArray", "PublishPoint"}
    with simulated(robot, namespace="left", paused=True) as system:
        node = system.probe.node

        def ends(find, topic, names):
            name = node.resolve_topic_name(topic)
            system.probe.until(lambda: {end.node_name for end in find(name)} == names, name)
            return find(name)

        shown, clicks = topics["MarkerArray"], topics["PublishPoint"]
        for end in ends(node.get_publishers_info_by_topic, shown["Value"], nodes):
            assert end.topic_type == "visualization_msgs/msg/MarkerArray"
            assert qos_check_compatible(end.qos_profile, qos(shown))[0] == QoSCompatibility.OK
        for end in ends(node.get_subscriptions_info_by_topic, clicks["Value"], {"ik"}):
            assert end.topic_type == "geometry_msgs/msg/PointStamped"
            assert qos_check_compatible(qos(clicks), end.qos_profile)[0] == QoSCompatibility.OK
        for end in ends(node.get_publishers_info_by_topic, "tf", nodes & {"walk"}):
            assert end.topic_type == "tf2_msgs/msg/TFMessage"
            listener = QoSProfile(depth=100, liveliness=LivelinessPolicy.AUTOMATIC)
            assert qos_check_compatible(end.qos_profile, listener)[0] == QoSCompatibility.OK
        # A robot that has never run has a place all the same.
        if "walk" in nodes:
            heard = system.probe.listen(TFMessage, "tf")
            system.probe.until(lambda: heard)
            assert heard[0].transforms[0].transform.translation.z == pytest.approx(0.3, abs=0.01)
        outside = [name for name, _ in node.get_topic_names_and_types() if "/left/" not in name]
        assert sorted(outside) == ["/parameter_events", "/rosout"]
