"""The benchmarks. They take their cases and their judges from the tests, never the reverse."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "test"))
