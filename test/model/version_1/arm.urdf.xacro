<?xml version="1.0"?>
<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="forearm" default="0.1"/>
  <xacro:macro name="part" params="joint type parent child x lower upper">
    <link name="${child}"/>
    <joint name="${joint}" type="${type}">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${x} 0 0"/>
      <axis xyz="0 0 1"/>
      <limit lower="${lower}" upper="${upper}" effort="2" velocity="3"/>
    </joint>
  </xacro:macro>
  <link name="base"/>
  <xacro:part joint="shoulder" type="revolute" parent="base" child="upper" x="0" lower="-1.5" upper="1.5"/>
  <xacro:part joint="elbow" type="revolute" parent="upper" child="lower" x="0.28" lower="0" upper="2.5"/>
  <xacro:part joint="lift" type="prismatic" parent="lower" child="slide" x="$(arg forearm)" lower="0" upper="0.02"/>
</robot>
