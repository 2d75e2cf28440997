# Use this as moveit_controllers.yaml in a MoveIt configuration. For another robot, name its joints.
moveit_controller_manager: moveit_simple_controller_manager/MoveItSimpleControllerManager

moveit_simple_controller_manager:
  controller_names: [joint_trajectory_controller, gripper_controller]
  joint_trajectory_controller:
    type: FollowJointTrajectory
    action_ns: follow_joint_trajectory
    default: true
    joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex, wrist_roll]
  gripper_controller:
    type: GripperCommand
    action_ns: gripper_cmd
    default: true
    joints: [gripper]

trajectory_execution:
  allowed_start_tolerance: 0.05  # rad; cheap servos rest further from their goal than the usual 0.01
  allowed_execution_duration_scaling: 2.0  # a trajectory that is too fast is slowed
  allowed_goal_duration_margin: 3.5  # s; the joints are given 3 s to settle
