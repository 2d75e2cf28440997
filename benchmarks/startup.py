"""How long `legkin ik` takes: with compiled kernels, and the first time beside the first release.

docs/figures.md gives the method.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.report import Row, report

ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "868476c"
ROUNDS = 5
MAIN = "from legkin_ros.cli.main import main; main()"
LEG = "-c", MAIN, "ik", "a1", "--tip", "FR_toe", "--xyz", "0.17,-0.13,-0.29"
ARM = "-c", MAIN, "ik", "so101", "--xyz", "0.2,0.05,0.03", "--direction", "down"
NUMBA = "-c", "import numba"


def cpu_seconds(arguments: tuple[str, ...], checkout: Path = ROOT, **variables: str) -> float:
    """What Python takes, from start to exit, for these `arguments` in a `checkout`."""
    env = os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"} | variables
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=checkout, env=env, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def row(what: str, ours: float, other: float, most: float) -> Row:
    measured = f"{ours:.2f} s over {other:.2f} s: {ours / other:.2f} times"
    return Row(what, measured, f"at most {most:g}", ours <= most * other)


def warm_rows() -> list[Row]:
    rounds = [[cpu_seconds(command) for command in (NUMBA, LEG, ARM)] for _ in range(ROUNDS)]
    numba, leg, arm = map(min, zip(*rounds, strict=True))
    return [
        row("the A1's leg, over `import numba`", leg, numba, 2),
        row("the SO-101 pointing down, over `import numba`", arm, numba, 2),
    ]


def first_row(folder: Path) -> Row:
    what = "the A1's leg with nothing compiled, over the first release"
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return Row(what, "not measured: this checkout lacks the history", "at most 0.5", False)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    cpu_seconds(("-m", "compileall", "-q", "legkin_ros"), folder)
    empty = str(folder / "empty")
    # That release read URDF with urdf_parser_py, which only the peers' environment still has.
    peers = [str(path) for path in ROOT.glob(".venv-peers/lib/*/site-packages")]
    old = "-c", f"import sys; sys.path += {peers!r}; {MAIN}", *LEG[2:]
    ours = cpu_seconds(LEG, NUMBA_CACHE_DIR=empty)
    released = cpu_seconds(old, folder, NUMBA_CACHE_DIR=empty)
    return row(what, ours, released, 0.5)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        return report(
            "Start-up of `legkin ik`, in CPU time", [*warm_rows(), first_row(Path(folder))]
        )


if __name__ == "__main__":
    sys.exit(main())
