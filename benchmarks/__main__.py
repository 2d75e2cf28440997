"""Runs every benchmark, or those named, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
PEERS = str(FOLDER.parent / ".venv-peers" / "bin" / "python")
PYTHONS = {"kinematics": PEERS, "directions": PEERS}


def fails(name: str) -> bool:
    return subprocess.call([PYTHONS.get(name, sys.executable), "-m", f"benchmarks.{name}"]) != 0


scripts = sorted(FOLDER.glob("[a-z]*.py"))
names = sys.argv[1:] or [path.stem for path in scripts if '"__main__"' in path.read_text("utf-8")]
missed = [name for name in names if fails(name)]
sys.exit(f"missed a target, or failed: {', '.join(missed)}" if missed else 0)
