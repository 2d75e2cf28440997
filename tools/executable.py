#!/usr/bin/env python3
"""Every executable: it is installed once as `legkin`, and once under each node's name.

The build fills in the interpreter above and the remedy below.
"""

import gc
import os
import signal
import sys
from importlib import import_module

REMEDY = "make setup"


def main(name: str) -> None:
    """Run the command or the node called `name`."""
    module = "cli.main" if name == "legkin" else f"nodes.{name}.node"
    if name != "legkin":
        # Until the node has started there is nothing to tidy up, and no call for a traceback.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: os._exit(0))
        # The matrices are tiny, and a pool of threads would only spin.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        gc.disable()  # until the node serves; a fifth of its start would go on collecting imports
    try:
        import_module(f"legkin_ros.{module}").main()
    except ImportError as error:
        if not error.name or error.name.startswith("legkin_ros."):
            raise
        if error.name in ("legkin_ros", "rclpy"):
            remedy = "Source the workspace's install/setup.bash, or env.sh in a checkout."
        elif error.name.endswith("_msgs"):
            remedy = "A ROS package is missing. Run: rosdep install --from-paths src --ignore-src"
        else:
            remedy = f"A Python dependency is missing or too old. Run: {REMEDY}"
        print(f"{name}: {error}. {remedy}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main(os.path.basename(sys.argv[0]))
