# Where a tip should be. Give at most one of orientation, direction and pitch.
string tip                                 # a link; may be empty if the robot has one tip
geometry_msgs/Point position               # m
geometry_msgs/Quaternion[<=1] orientation  # empty for a position only
geometry_msgs/Vector3[<=1] direction       # where the tool's axis points; its roll stays free
float64[<=1] pitch                         # rad that the axis dips in the arm's plane; pi/2 is down
geometry_msgs/Vector3[<=1] axis            # the tool's axis in the tip's frame; empty for its own
