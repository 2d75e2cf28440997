<?xml version="1.0"?>
<!-- A horizontal arm of two links. The base frame is on the shoulder's axis, in the pen's plane. -->
<robot name="pen_arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="upper_arm_length" default="0.3"/>
  <xacro:arg name="upper_arm_radius" default="0.02"/>
  <xacro:arg name="upper_arm_mass" default="1.0"/>
  <xacro:arg name="forearm_length" default="0.25"/>
  <xacro:arg name="forearm_radius" default="0.015"/>
  <xacro:arg name="forearm_mass" default="0.6"/>
  <xacro:arg name="base_radius" default="0.035"/>
  <xacro:arg name="base_height" default="0.06"/>
  <xacro:arg name="pen_radius" default="0.004"/>
  <xacro:arg name="pen_length" default="0.07"/>
  <xacro:arg name="joint_range" default="${radians(170)}"/>
  <xacro:arg name="joint_damping" default="0.5"/>
  <xacro:arg name="joint_effort" default="50"/>
  <xacro:arg name="joint_speed" default="10"/>
  <xacro:arg name="lift_travel" default="0"/>  <!-- above zero, the pen rides on a slide -->
  <xacro:arg name="lift_mass" default="0.03"/>
  <xacro:arg name="lift_effort" default="20"/>
  <xacro:arg name="lift_speed" default="0.2"/>

  <xacro:include filename="shapes.xacro"/>

  <!-- The links are shown at the top of the pen. Their masses and collisions are in its plane. -->
  <xacro:property name="shown_height" value="${$(arg pen_length) - $(arg forearm_radius)}"/>

  <xacro:macro name="segment" params="name joint parent offset length radius mass color">
    <joint name="${joint}" type="revolute">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="${offset} 0 0"/>
      <axis xyz="0 0 1"/>
      <limit lower="-$(arg joint_range)" upper="$(arg joint_range)"
             effort="$(arg joint_effort)" velocity="$(arg joint_speed)"/>
      <dynamics damping="$(arg joint_damping)"/>
    </joint>
    <link name="${name}">
      <xacro:capsule mass="${mass}" radius="${radius}" length="${length}" color="${color}"
                     xyz="${length / 2} 0 0" rpy="0 ${pi / 2} 0"
                     shown_at="${length / 2} 0 ${shown_height}"/>
      <visual>
        <origin xyz="0 0 ${shown_height}"/>
        <geometry><cylinder radius="${1.7 * radius}" length="${3 * radius}"/></geometry>
        <material name="${color}"/>
      </visual>
    </link>
  </xacro:macro>

  <link name="base">
    <visual>
      <origin xyz="0 0 ${$(arg base_height) / 2 - 0.01}"/>
      <geometry><cylinder radius="$(arg base_radius)" length="$(arg base_height)"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <xacro:segment name="upper_arm" joint="shoulder" parent="base" offset="0" color="limb"
                 length="$(arg upper_arm_length)" radius="$(arg upper_arm_radius)"
                 mass="$(arg upper_arm_mass)"/>
  <xacro:segment name="forearm" joint="elbow" parent="upper_arm" color="shell"
                 offset="$(arg upper_arm_length)" length="$(arg forearm_length)"
                 radius="$(arg forearm_radius)" mass="$(arg forearm_mass)"/>

  <xacro:unless value="${$(arg lift_travel) > 0}">
    <joint name="pen_mount" type="fixed">
      <parent link="forearm"/>
      <child link="pen"/>
      <origin xyz="$(arg forearm_length) 0 0"/>
    </joint>
    <link name="pen">
      <visual>
        <origin xyz="0 0 ${$(arg pen_length) / 2}"/>
        <geometry><cylinder radius="$(arg pen_radius)" length="$(arg pen_length)"/></geometry>
        <material name="accent"/>
      </visual>
    </link>
  </xacro:unless>

  <xacro:if value="${$(arg lift_travel) > 0}">
    <joint name="lift" type="prismatic">
      <parent link="forearm"/>
      <child link="pen"/>
      <origin xyz="$(arg forearm_length) 0 0"/>
      <axis xyz="0 0 1"/>
      <!-- Zero is on the paper; a little below it leaves room to press. -->
      <limit lower="${-$(arg lift_travel) / 4}" upper="$(arg lift_travel)"
             effort="$(arg lift_effort)" velocity="$(arg lift_speed)"/>
    </joint>
    <link name="pen">
      <xacro:cylinder mass="$(arg lift_mass)" radius="$(arg pen_radius)" length="$(arg pen_length)"
                      color="accent" xyz="0 0 ${$(arg pen_length) / 2}"/>
    </link>
  </xacro:if>
</robot>
