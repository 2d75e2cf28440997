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

string state         # stopped, relaxed, faulted, following or commanded
string fault_kind    # such as overheated, for a program; empty if there is no fault
string fault_joint   # empty if the fault is not one joint's
builtin_interfaces/Time last_stop  # on the system clock; it voids whatever was sent before

# The goals under way and the last few that ended. The fields above are derived from these.
string[] goal_tags
string[] goal_states    # running, settling, succeeded, cancelled, failed or refused
string[] goal_reasons   # a code such as replaced or not_arrived; empty unless it has gone wrong
string[] goal_messages
string[] goal_refusals  # why its last refused trajectory was refused
float64[] goal_delays   # s for which stalls have paused it

string source   # the node that sends this, and after a space its process ID
bool sim_time   # whether the stamp is simulated time
string model    # JSON: a checksum of the joint that leads to each link
