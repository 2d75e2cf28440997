"""Services and subscriptions that go past the node's executor.

rclpy's executor rebuilds a wait set of all the node's entities twice for each message, which takes
several times as long as the rest of a round trip. These use the handles directly, as
`rclpy.wait_for_message` does.
"""

import logging
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription

MANY_CALLS = QoSProfile(depth=1000)  # by default a service forgets all but the last ten
_log = logging.getLogger(__name__)


class NotForExecutors(ReentrantCallbackGroup):
    """The group of a service or a subscription that is read by other means."""

    def can_execute(self, entity: Any) -> bool:
        """Never, so that an executor leaves the group's messages where they are."""
        return False


def backlog(subscription: Subscription) -> Iterator[tuple[bytes, float, float]]:
    """The waiting messages, undecoded, each with the system times at which it was sent and came."""
    for _ in range(subscription.qos_profile.depth):
        if not (item := subscription.handle.take_message(subscription.msg_type, True)):
            return
        yield item[0], item[1]["source_timestamp"] * 1e-9, item[1]["received_timestamp"] * 1e-9


def _backlog(subscription: Subscription) -> Iterator[bytes]:
    return (data for data, *_ in backlog(subscription))


def subscribe_in_batches(
    node: Node, kind: type, topic: str, take: Callable[[Iterator[bytes]], None], qos: Any
) -> None:
    """Gives `take` all the messages that are waiting, oldest first and undecoded.

    The executor hands over one message a turn. On a busy machine, where a turn takes longer than a
    stream's period, every message would then be a whole queue late.
    """

    def take_all(first: bytes) -> None:
        take(chain([first], _backlog(subscription)))

    subscription = node.create_subscription(kind, topic, take_all, qos, raw=True)


class Mailbox:
    """A subscription that costs nothing until it is read. DDS keeps the last `qos.depth`."""

    def __init__(self, node: Node, kind: type, topic: str, qos: QoSProfile) -> None:
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=NotForExecutors()
        )

    def newest_first(self) -> Iterator[Any]:
        """Take all the messages that have come. Only those that are asked for are decoded."""
        taken, kind = list(_backlog(self._subscription)), self._subscription.msg_type
        return (deserialize_message(data, kind) for data in reversed(taken))


class ServiceThread:
    """Answers from a thread of its own, so also while the node is busy.

    `services` maps each name to its type and its callback, which must be thread-safe.
    """

    def __init__(self, node: Node, services: Mapping[str, tuple[Any, Callable[..., Any]]]) -> None:
        group = NotForExecutors()
        self._services = [
            node.create_service(kind, name, callback, qos_profile=MANY_CALLS, callback_group=group)
            for name, (kind, callback) in services.items()
        ]
        self._end = GuardCondition(None, None, node.context)
        self._waits = rclpy_implementation.WaitSet(
            0, 1, 0, 0, len(services), 0, node.context.handle
        )
        self._thread = threading.Thread(target=self._serve, name="services", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._end.trigger()
        self._thread.join()
        self._waits.destroy_when_not_in_use()
        self._end.destroy()

    def _serve(self) -> None:
        waits = self._waits
        while True:
            waits.clear_entities()
            waits.add_guard_condition(self._end.handle)
            for service in self._services:
                waits.add_service(service.handle)
            waits.wait(-1)
            if waits.is_ready("guard_condition", 0):
                return
            for index, service in enumerate(self._services):
                if waits.is_ready("service", index):
                    try:
                        self._answer(service)
                    except Exception:
                        _log.error("a request failed; the node goes on\n%s", traceback.format_exc())

    @staticmethod
    def _answer(service: Any) -> None:
        request, header = service.handle.service_take_request(service.srv_type.Request)
        if header is not None:
            service.send_response(service.callback(request, service.srv_type.Response()), header)
