# Where a tip should be.
string tip                                 # a link; may be empty if the robot has one tip
geometry_msgs/Point position               # m
geometry_msgs/Quaternion[<=1] orientation  # empty for a position only
