<?xml version="1.0"?>
<!-- Solids of even density: each macro gives a link its visual, collision and inertial. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="shell"><color rgba="0.80 0.82 0.85 1"/></material>
  <material name="limb"><color rgba="0.20 0.45 0.75 1"/></material>
  <material name="dark"><color rgba="0.18 0.19 0.22 1"/></material>
  <material name="accent"><color rgba="0.90 0.45 0.15 1"/></material>

  <!-- `shown_at` puts the visual elsewhere than at xyz, and changes nothing physical. -->
  <xacro:macro name="solid" params="mass ixx iyy izz color xyz rpy shown_at:='' *geometry">
    <visual>
      <origin xyz="${shown_at or xyz}" rpy="${rpy}"/>
      <xacro:insert_block name="geometry"/>
      <material name="${color}"/>
    </visual>
    <collision>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <xacro:insert_block name="geometry"/>
    </collision>
    <inertial>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <mass value="${mass}"/>
      <inertia ixx="${ixx}" iyy="${iyy}" izz="${izz}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="box" params="mass x y z color xyz:='0 0 0' rpy:='0 0 0'">
    <xacro:solid mass="${mass}" color="${color}" xyz="${xyz}" rpy="${rpy}"
                 ixx="${mass * (y*y + z*z) / 12}" iyy="${mass * (x*x + z*z) / 12}"
                 izz="${mass * (x*x + y*y) / 12}">
      <geometry><box size="${x} ${y} ${z}"/></geometry>
    </xacro:solid>
  </xacro:macro>

  <xacro:macro name="sphere" params="mass radius color xyz:='0 0 0'">
    <xacro:property name="moment" value="${0.4 * mass * radius**2}"/>
    <xacro:solid mass="${mass}" color="${color}" xyz="${xyz}" rpy="0 0 0"
                 ixx="${moment}" iyy="${moment}" izz="${moment}">
      <geometry><sphere radius="${radius}"/></geometry>
    </xacro:solid>
  </xacro:macro>

  <xacro:macro name="cylinder" params="mass radius length color xyz:='0 0 0' rpy:='0 0 0'">
    <xacro:property name="across" value="${mass * (3 * radius**2 + length**2) / 12}"/>
    <xacro:solid mass="${mass}" color="${color}" xyz="${xyz}" rpy="${rpy}"
                 ixx="${across}" iyy="${across}" izz="${mass * radius**2 / 2}">
      <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
    </xacro:solid>
  </xacro:macro>

  <!-- URDF has no capsule: this is a cylinder with the inertia of one with round ends. -->
  <xacro:macro name="capsule"
               params="mass radius length color xyz:='0 0 0' rpy:='0 0 0' shown_at:=''">
    <xacro:property name="ends" value="${mass * 4 * radius / (4 * radius + 3 * length)}"/>
    <xacro:property name="across" value="${(mass - ends) * (3 * radius**2 + length**2) / 12
        + ends * (0.4 * radius**2 + length**2 / 4 + 3 * radius * length / 8)}"/>
    <xacro:solid mass="${mass}" color="${color}" xyz="${xyz}" rpy="${rpy}" shown_at="${shown_at}"
                 ixx="${across}" iyy="${across}"
                 izz="${((mass - ends) / 2 + 0.4 * ends) * radius**2}">
      <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
    </xacro:solid>
  </xacro:macro>
</robot>
