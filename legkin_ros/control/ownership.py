"""Who may command which joints, told by the tags that trajectories carry.

Our nodes tag each job as "kind:serial". Any other text, the empty one too, is an outsider's.
"""

from collections.abc import Iterable
from uuid import uuid4

_OWNERS = {"draw": "a drawing", "walk": "a walk"}
_SENDERS = {**_OWNERS, "move": "a move", "targets": "streamed targets"}
_REMEMBERED = 8


def new_tag(kind: str) -> str:
    """A tag for one job: "move", "targets", "draw" or "walk"."""
    return f"{kind}:{uuid4().hex[:8]}"


def owns(tag: str) -> bool:
    """Whether this job keeps its joints from our other jobs until it ends."""
    return _kind(tag) in _OWNERS


def describe(tag: str) -> str:
    return "homing" if tag == "home" else _SENDERS.get(_kind(tag), "another trajectory")


def busy(running_tags: Iterable[str], tag: str) -> str:
    """Why the job `tag` must wait for those now running on its joints; empty if it need not.

    An outsider never waits, so that a user can always take over.
    """
    if _kind(tag) in _SENDERS:
        for other in running_tags:
            if other != tag and owns(other):
                return f"busy: {describe(other)} has the joints"
    return ""


class Reasons(dict[str, str]):
    """What became of the last few tags."""

    def note(self, tag: str, reason: str) -> None:
        if tag:
            self.pop(tag, None)
            self[tag] = reason
        if len(self) > _REMEMBERED:
            # An owner's entry is what keeps it from taking its joints back, so it goes last.
            older = list(self)[:-1]
            del self[next((tag for tag in older if not owns(tag)), older[0])]


def _kind(tag: str) -> str:
    kind, colon, _ = tag.partition(":")
    return kind if colon else ""
