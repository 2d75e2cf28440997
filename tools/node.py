#!/usr/bin/env python3
"""Every node's executable: it is installed once under each node's name."""

import os
import signal
import sys
from importlib import import_module

# Until the node has started there is nothing to tidy up, and no call for a traceback.
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda *_: os._exit(0))
# The matrices are tiny, and a pool of threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import_module(f"legkin_ros.nodes.{os.path.basename(sys.argv[0])}.node").main()
