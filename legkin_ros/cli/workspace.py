"""legkin workspace"""

from legkin_ros.cli.chain_options import FrameOption
from legkin_ros.cli.common import JsonOption, PlotOption, RobotArgument, TipOption, progress, report


def workspace(
    robot: RobotArgument,
    tip: TipOption = None,
    frame: FrameOption = None,
    as_json: JsonOption = False,
    plot: PlotOption = None,
) -> None:
    """Print the tip's least and greatest reach; plot all it can reach, and a cross-section.

    Example: legkin workspace a1 --tip FR_toe --plot workspace.png
    """
    from legkin_ros.derive.load import load
    from legkin_ros.kinematics.chain import Chain
    from legkin_ros.kinematics.workspace import SAMPLES, cloud, reach, section

    chain = Chain(load(robot), tip, frame)
    span, points = reach(chain), cloud(chain)
    if plot:
        from legkin_ros.plots.workspace import plot_workspace

        with progress("cross-section") as advance:
            plot_workspace(chain, span, section(chain, advance), plot)

    low, high = points.min(axis=0), points.max(axis=0)
    result = {
        "tip": chain.tip,
        "frame": chain.base,
        "reach_from": span.joint,
        "least_reach_m": span.least,
        "greatest_reach_m": span.greatest,
        "cloud_min": low,
        "cloud_max": high,
    }
    lines = [
        f"{chain.tip} reaches {span.least:.3f} to {span.greatest:.3f} m from {span.joint}",
        f"{SAMPLES:,} random poses span, in the frame of {chain.base}:",
        *(
            f"  {axis} {a:z7.3f} to {b:z6.3f} m"
            for axis, a, b in zip("xyz", low, high, strict=True)
        ),
    ]
    report(result, "\n".join(lines), as_json)
