"""Running a drawing from a terminal: a progress bar, a prompt for each pen, and Ctrl-C."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import typer

from legkin_ros.cli.common import progress
from legkin_ros.errors import JobError

if TYPE_CHECKING:
    from legkin_ros.drawing.ink import Ink
    from legkin_ros.drawing.plan import Plan
    from legkin_ros.drawing.result import DrawingResult
    from legkin_ros.jobs.goal import Goal

_log = logging.getLogger(__name__)


class PlanRunner:
    """Draws on `ports` if there are any, or else in `engine`. `options` are those of `connect`.

    With `home`, servos go home first, unless they might touch the paper on the way.
    `results` has one for each run that began, however it ended.
    """

    def __init__(
        self, engine: str, ports: Sequence[str] | None, home: bool = True, **options: Any
    ) -> None:
        self.results: list[DrawingResult] = []
        self._home = home and bool(ports)
        self._options = {"engine": engine, "port": ports or None, **options}

    def run(self, plan: "Plan") -> None:
        """Draw `plan`. Raises a JobError if that fails."""
        from legkin_ros.connection.connect import connect
        from legkin_ros.drawing.bookmark import describe
        from legkin_ros.drawing.clearance import paper_bars_homing

        goal = None
        try:
            with connect(plan.arm.robot, feed_forward=not plan.plain, **self._options) as arm:
                if (unmeasured := getattr(arm.loop, "unmeasured", "")) and not plan.plain:
                    _log.warning("no lag is known for %s; see `legkin calibrate lag`", unmeasured)
                start = arm.loop.status.position
                if self._home and not paper_bars_homing(plan.arm, start, plan.collides):
                    arm.home()
                if any(plan.skipped):
                    typer.echo(f"resuming in {describe(plan.whole, plan.skipped)}", err=True)
                _see_through(goal := arm.draw(plan, wait=False))
        except (KeyboardInterrupt, SystemExit):
            if goal and goal.result and goal.result.where:
                typer.echo(f"stopped in {goal.result.where}; add --resume to go on", err=True)
            raise
        finally:
            if goal and goal.result:
                self.results.append(goal.result)


def _see_through(goal: "Goal") -> None:
    while True:
        with progress("drawing") as advance:
            if not (layer := goal.wait(advance).waiting_for):
                return
        typer.echo(f"Put in the pen for {layer}, and press Enter. ", nl=False, err=True)
        try:
            input()
        except EOFError:
            raise JobError(
                f"the input ended while the drawing waited for {layer}; go on with --resume"
            ) from None
        goal.proceed()


def run_plan(plan: "Plan", engine: str, ports: Sequence[str] | None) -> "Ink | None":
    """Draw `plan` on `ports`, or else in `engine`. Servos with no feedback give no ink."""
    runner = PlanRunner(engine, ports)
    runner.run(plan)
    return runner.results[0].ink
