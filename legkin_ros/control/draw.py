"""Drawing a plan on a controller in this process."""

from collections.abc import Callable

from legkin_ros.control.controller import Controller
from legkin_ros.control.plant import State
from legkin_ros.motion.drawing.ink import Ink, InkRecorder
from legkin_ros.motion.drawing.plan import Piece, Plan

_AHEAD = 0.5  # s by which a piece is handed over before it is due


def run_drawing(
    controller: Controller, plan: Plan, progress: Callable[[float], None] = lambda _: None
) -> Ink:
    """Follow the plan to its end. An interrupt brakes and lifts the pen on its way out.

    Raises:
        JobError: if a fault stops the robot.
    """
    clock = controller.plant.clock
    recorder = InkRecorder(plan)
    start = clock.now() + _AHEAD

    def observe(state: State) -> None:
        recorder.add(state.time - start, state.position)

    def submit(piece: Piece) -> None:
        controller.submit(piece.trajectory, "draw", start + piece.start)

    try:
        for piece in plan.pieces():
            controller.run(start + piece.start - _AHEAD - clock.now(), observe)
            submit(piece)
            progress(piece.start / plan.total_time)
        controller.run(observe=observe)
    except (KeyboardInterrupt, SystemExit):
        if controller.enabled:
            submit(plan.brake(clock.now() - start + controller.plant.period))
            controller.run()
        raise
    return recorder.ink()
