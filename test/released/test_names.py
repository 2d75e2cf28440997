"""Every module of the first release imports, and what it defined is still found there."""

import json
from importlib import import_module
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "names.json").read_text())
# Inner parts that no page offered, and that were replaced by something of another shape.
REPLACED = set((HERE / "replaced.txt").read_text().split())


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_module_keeps_its_names(name):
    module = import_module(f"legkin_ros.{name}")
    gone = {f"{name}:{item}" for item in RELEASED[name] if not hasattr(module, item)}
    assert gone == {item for item in REPLACED if item.startswith(f"{name}:")}


def test_an_old_path_gives_the_very_same_object():
    from legkin_ros.drawing.request import Request
    from legkin_ros.motion.drawing.request import Request as OldRequest

    assert OldRequest is Request


def test_a_name_that_never_was_is_an_import_error():
    with pytest.raises(ImportError, match="nothing"):
        from legkin_ros.model.read_urdf import nothing  # noqa: F401
