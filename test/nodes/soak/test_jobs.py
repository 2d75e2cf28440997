import pytest
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry

from legkin_ros.msg import FootContacts
from legkin_ros.nodes.probe import private_probe
from legkin_ros.nodes.soak.jobs import Walks


@pytest.mark.parametrize("lifts", [True, False])
def test_targets_wait_for_a_walk_that_is_slow_to_start_and_its_feet_must_lift(lifts):
    with private_probe() as probe:
        truth, odometry = probe.node.create_publisher(Odometry, "ground_truth", 1), Odometry()
        probe.node.create_timer(0.01, lambda: truth.publish(odometry))
        feet = probe.node.create_publisher(FootContacts, "foot_contacts", 1)
        contacts = FootContacts(feet=["foot"], in_contact=[not lifts])
        probe.node.create_timer(0.01, lambda: feet.publish(contacts))
        walks = Walks(probe)
        probe.node.create_subscription(Twist, "cmd_vel", lambda _: None, 1)
        assert [walks.tick(now) for now in (0.0, 1.5, 3.0)] == [False] * 3

        contacts.in_contact = [True]
        heard = probe.listen(FootContacts, "foot_contacts")
        probe.until(lambda: len(heard) > 2)
        odometry.pose.pose.position.x = 1.0
        probe.until(lambda: walks.tick(4.0), "targets to be let through", timeout=30)
        assert not walks.tick(10.1)
    assert (walks.done, walks.failures) == (
        (1, []) if lifts else (0, ["foot_contacts missed a step, or a foot that stands"])
    )
