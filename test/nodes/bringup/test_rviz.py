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

import legkin_ros as lk
from legkin_ros.nodes.bringup.rviz import write_rviz_config
from support.ros import simulated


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
        outside = [name for name, _ in node.get_topic_names_and_types() if "/left/" not in name]
        assert sorted(outside) == ["/parameter_events", "/rosout"]
