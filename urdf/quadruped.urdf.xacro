<?xml version="1.0"?>
<!-- A quadruped with three joints a leg. At zero the legs hang straight down; a positive roll
     swings a leg outwards, a positive pitch forwards, and a positive knee folds it backwards. -->
<robot name="quadruped" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="body_length" default="0.42"/>
  <xacro:arg name="body_width" default="0.20"/>
  <xacro:arg name="body_height" default="0.12"/>
  <!-- From the middle of the trunk to each hip. -->
  <xacro:arg name="hip_x" default="0.10"/>
  <xacro:arg name="hip_y" default="0.08"/>
  <xacro:arg name="hip_radius" default="0.03"/>
  <xacro:arg name="thigh_length" default="0.22"/>
  <xacro:arg name="thigh_radius" default="0.018"/>
  <!-- From the knee to the centre of the foot. -->
  <xacro:arg name="calf_length" default="0.22"/>
  <xacro:arg name="foot_radius" default="0.02"/>
  <xacro:arg name="calf_radius" default="${$(arg foot_radius) / 2}"/>

  <!-- The whole robot. The trunk has what the legs leave. -->
  <xacro:arg name="mass" default="12.0"/>
  <xacro:arg name="hip_mass" default="${$(arg mass) * 0.5 / 12}"/>
  <xacro:arg name="thigh_mass" default="${$(arg mass) * 0.7 / 12}"/>
  <xacro:arg name="calf_mass" default="${$(arg mass) * 0.25 / 12}"/>
  <xacro:arg name="foot_mass" default="${$(arg mass) * 0.05 / 12}"/>

  <xacro:arg name="roll_range" default="0.8"/>
  <xacro:arg name="pitch_lower" default="-1.6"/>
  <xacro:arg name="pitch_upper" default="2.6"/>
  <xacro:arg name="knee_lower" default="0"/>
  <xacro:arg name="knee_upper" default="2.5"/>
  <xacro:arg name="joint_effort" default="23.7"/>
  <xacro:arg name="joint_speed" default="30"/>

  <xacro:include filename="shapes.xacro"/>

  <xacro:property name="thigh_length" value="$(arg thigh_length)"/>
  <xacro:property name="calf_length" value="$(arg calf_length)"/>
  <xacro:property name="trunk_mass" value="${$(arg mass)
      - 4 * ($(arg hip_mass) + $(arg thigh_mass) + $(arg calf_mass) + $(arg foot_mass))}"/>
  <xacro:if value="${trunk_mass &lt;= 0}">
    ${xacro.fatal('the four legs weigh more than the whole robot: raise the argument mass')}
  </xacro:if>

  <link name="trunk">
    <xacro:box mass="${trunk_mass}" color="shell"
               x="$(arg body_length)" y="$(arg body_width)" z="$(arg body_height)"/>
    <visual>  <!-- a head, to tell the front by; RViz gives it the trunk's colour -->
      <origin xyz="${0.56 * $(arg body_length)} 0 ${0.5 * $(arg body_height)}" rpy="0 0.2 0"/>
      <geometry>
        <box size="${0.3 * $(arg body_length)} ${0.55 * $(arg body_width)} ${0.65 * $(arg body_height)}"/>
      </geometry>
      <material name="accent"/>
    </visual>
  </link>

  <xacro:macro name="hinge" params="name parent child xyz axis lower upper">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${xyz}"/>
      <axis xyz="${axis}"/>
      <limit lower="${lower}" upper="${upper}"
             effort="$(arg joint_effort)" velocity="$(arg joint_speed)"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="leg" params="corner front side">
    <xacro:hinge name="${corner}_hip_roll" parent="trunk" child="${corner}_hip"
                 xyz="${front * $(arg hip_x)} ${side * $(arg hip_y)} 0" axis="${side} 0 0"
                 lower="-$(arg roll_range)" upper="$(arg roll_range)"/>
    <link name="${corner}_hip">
      <xacro:sphere mass="$(arg hip_mass)" radius="$(arg hip_radius)" color="dark"/>
    </link>

    <xacro:hinge name="${corner}_hip_pitch" parent="${corner}_hip" child="${corner}_thigh"
                 xyz="0 0 0" axis="0 -1 0" lower="$(arg pitch_lower)" upper="$(arg pitch_upper)"/>
    <link name="${corner}_thigh">
      <xacro:cylinder mass="$(arg thigh_mass)" radius="$(arg thigh_radius)" color="limb"
                      length="${thigh_length}" xyz="0 0 ${-thigh_length / 2}"/>
    </link>

    <xacro:hinge name="${corner}_knee" parent="${corner}_thigh" child="${corner}_calf"
                 xyz="0 0 ${-thigh_length}" axis="0 1 0"
                 lower="$(arg knee_lower)" upper="$(arg knee_upper)"/>
    <link name="${corner}_calf">
      <xacro:cylinder mass="$(arg calf_mass)" radius="$(arg calf_radius)" color="dark"
                      length="${calf_length}" xyz="0 0 ${-calf_length / 2}"/>
    </link>

    <joint name="${corner}_ankle" type="fixed">
      <parent link="${corner}_calf"/>
      <child link="${corner}_foot"/>
      <origin xyz="0 0 ${-calf_length}"/>
    </joint>
    <link name="${corner}_foot">
      <xacro:sphere mass="$(arg foot_mass)" radius="$(arg foot_radius)" color="accent"/>
    </link>
  </xacro:macro>

  <xacro:leg corner="FL" front="1" side="1"/>
  <xacro:leg corner="FR" front="1" side="-1"/>
  <xacro:leg corner="RL" front="-1" side="1"/>
  <xacro:leg corner="RR" front="-1" side="-1"/>
</robot>
