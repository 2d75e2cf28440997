import gc
import os

import pytest

# No test may reach a robot on the network, whatever the shell says.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MUJOCO_GL", "disable")  # or each import of MuJoCo looks for OpenGL
gc.disable()  # until the tests are collected: none of what they import is garbage

# In this order, and then the rest: a long file that began last would leave the other workers idle.
SLOWEST = ("nodes/two_computers/", "test_docs.py", "walking/", "nodes/", "install/", "cli/")


def pytest_collection_modifyitems(items):
    def rank(item):
        found = (i for i, start in enumerate(SLOWEST) if item.nodeid.startswith(f"test/{start}"))
        return next(found, len(SLOWEST))

    items.sort(key=rank)


def pytest_collection_finish():
    gc.freeze()
    gc.enable()


@pytest.fixture(autouse=True, scope="session")
def _own_state_folder(tmp_path_factory):
    """Drawings keep their bookmarks there, and must not touch those of whoever runs the tests."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
