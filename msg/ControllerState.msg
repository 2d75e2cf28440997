# What the trajectory follower is doing. Sent at 50 Hz, and at once when it changes.
std_msgs/Header header
bool enabled
string fault         # why the robot stopped or cannot be enabled; empty if there is none
bool has_feedback    # false if joint_states only repeats the command

string[] joint_names
float64[] positions  # the present command, before feed-forward
float64[] velocities

# A trajectory's tag is its header.frame_id.
string[] tags        # for each joint, that of the last trajectory that it took
bool[] running       # for each joint, whether that trajectory still has it

string[] refused_tags     # the last few that were not taken,
string[] refused_reasons
string[] dropped_tags     # and the last few that were replaced or stopped before their end
string[] dropped_reasons
