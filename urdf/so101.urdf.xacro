<?xml version="1.0"?>
<!-- The SO-101 follower arm, in boxes. Names, joint frames, limits and masses are those that
     TheRobotStudio publishes in SO-ARM100 (so101_new_calib.urdf): zero is the middle of each joint's
     range, with the upper arm upright and the forearm level. Lengths here are in millimetres. -->
<robot name="so101" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="pen_length" default="0.03"/>  <!-- metres that a pen sticks out of the jaws -->

  <material name="print"><color rgba="0.95 0.76 0.18 1"/></material>
  <material name="servo"><color rgba="0.18 0.19 0.22 1"/></material>

  <!-- A box between two opposite corners. -->
  <xacro:macro name="block" params="x0 x1 y0 y1 z0 z1 color:=print">
    <xacro:property name="middle" value="${(x0 + x1) / 2000} ${(y0 + y1) / 2000} ${(z0 + z1) / 2000}"/>
    <xacro:property name="size" value="${(x1 - x0) / 1000} ${(y1 - y0) / 1000} ${(z1 - z0) / 1000}"/>
    <visual>
      <origin xyz="${middle}"/>
      <geometry><box size="${size}"/></geometry>
      <material name="${color}"/>
    </visual>
    <collision>
      <origin xyz="${middle}"/>
      <geometry><box size="${size}"/></geometry>
    </collision>
  </xacro:macro>

  <!-- Grams, the centre of mass, and the inertia about it in kg·mm². -->
  <xacro:macro name="mass" params="grams x y z xx yy zz xy:=0 xz:=0 yz:=0">
    <inertial>
      <origin xyz="${x / 1000} ${y / 1000} ${z / 1000}"/>
      <mass value="${grams / 1000}"/>
      <inertia ixx="${xx / 1e6}" iyy="${yy / 1e6}" izz="${zz / 1e6}"
               ixy="${xy / 1e6}" ixz="${xz / 1e6}" iyz="${yz / 1e6}"/>
    </inertial>
  </xacro:macro>

  <!-- Effort and speed are those of the strongest STS3215; the profile's servo model narrows them. -->
  <xacro:macro name="servo" params="name parent child x y z rpy lower upper">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${x / 1000} ${y / 1000} ${z / 1000}" rpy="${rpy}"/>
      <axis xyz="0 0 1"/>
      <limit lower="${lower}" upper="${upper}" effort="2.94" velocity="4.7"/>
    </joint>
  </xacro:macro>

  <link name="base_link">
    <xacro:mass grams="147" x="13.72" y="-0.05" z="33.48" xx="114.7" yy="136.1" zz="130.4" xz="5.0"/>
    <xacro:block x0="-22" x1="64" y0="-55" y1="55" z0="0" z1="15"/>
    <xacro:block x0="-31" x1="14" y0="-24" y1="24" z0="15" z1="69"/>
    <xacro:block x0="14" x1="49" y0="-12.4" y1="12.4" z0="24" z1="64" color="servo"/>
  </link>

  <xacro:servo name="shoulder_pan" parent="base_link" child="shoulder_link"
               x="38.8353" y="0" z="62.4" rpy="${pi} 0 ${-pi}" lower="-1.91986" upper="1.91986"/>
  <link name="shoulder_link">
    <xacro:mass grams="100" x="-30.76" y="-0.02" z="-25.27" xx="83.8" yy="81.0" zz="24.0" xz="-1.2"/>
    <xacro:block x0="-48" x1="12" y0="-23" y1="23" z0="-19" z1="-2"/>
    <xacro:block x0="-48" x1="-18" y0="-23" y1="23" z0="-2" z1="46"/>
    <xacro:block x0="-42.8" x1="-18" y0="-19.8" y1="19.8" z0="-64.4" z1="-19" color="servo"/>
  </link>

  <xacro:servo name="shoulder_lift" parent="shoulder_link" child="upper_arm_link"
               x="-30.3992" y="-18.2778" z="-54.2" rpy="${-pi / 2} ${-pi / 2} 0"
               lower="-1.74533" upper="1.74533"/>
  <link name="upper_arm_link">
    <xacro:mass grams="103" x="-89.85" y="-8.38" z="18.41" xx="40.8" yy="147.3" zz="142.5" xy="-19.8"/>
    <xacro:block x0="-100" x1="12" y0="-12" y1="12" z0="-13.5" z1="50"/>
    <xacro:block x0="-130" x1="-100" y0="-12" y1="12" z0="-6.8" z1="43.2"/>
    <xacro:block x0="-125" x1="-100.2" y0="-38.2" y1="7.2" z0="-1.5" z1="38.1" color="servo"/>
  </link>

  <xacro:servo name="elbow_flex" parent="upper_arm_link" child="lower_arm_link"
               x="-112.57" y="-28" z="0" rpy="0 0 ${pi / 2}" lower="-1.69" upper="1.69"/>
  <link name="lower_arm_link">
    <xacro:mass grams="104" x="-98.07" y="3.24" z="18.28" xx="28.7" yy="159.8" zz="145.3" xy="7.4" xz="1.3"/>
    <xacro:block x0="-91" x1="12" y0="-12" y1="12" z0="-12" z1="48"/>
    <xacro:block x0="-118.7" x1="-91" y0="-15" y1="21.9" z0="-8.2" z1="48.2"/>
    <xacro:block x0="-145.1" x1="-99.7" y0="-7.2" y1="17.6" z0="-1.5" z1="38.1" color="servo"/>
  </link>

  <xacro:servo name="wrist_flex" parent="lower_arm_link" child="wrist_link"
               x="-134.9" y="5.2" z="0" rpy="0 0 ${-pi / 2}" lower="-1.65806" upper="1.65806"/>
  <link name="wrist_link">
    <xacro:mass grams="79" x="-0.10" y="-38.61" z="28.12" xx="36.8" yy="25.4" zz="21.0" yz="3.6"/>
    <xacro:block x0="-15.7" x1="15.7" y0="-40" y1="12" z0="-9" z1="48"/>
    <xacro:block x0="-12.4" x1="12.4" y0="-61" y1="-23" z0="7.9" z1="53.3" color="servo"/>
  </link>

  <xacro:servo name="wrist_roll" parent="wrist_link" child="gripper_link"
               x="0" y="-61.1" z="18.1" rpy="${pi / 2} 0.0486795 ${pi}" lower="-2.74385" upper="2.84121"/>
  <link name="gripper_link">
    <xacro:mass grams="87" x="0.21" y="0.25" z="-25.19" xx="27.5" yy="43.4" zz="34.5" xz="-5.7"/>
    <xacro:block x0="-35" x1="30" y0="-24" y1="24" z0="-11" z1="0"/>
    <xacro:block x0="-35" x1="-15" y0="-24" y1="24" z0="-36" z1="-11"/>
    <xacro:block x0="-15" x1="30.4" y0="-19.3" y1="20.3" z0="-35.8" z1="-11" color="servo"/>
    <!-- The fixed jaw. Its face steps back from the fingertip, as the printed one does. -->
    <xacro:block x0="-32" x1="-13.3" y0="-11" y1="11" z0="-66" z1="-36"/>
    <xacro:block x0="-23" x1="-11.6" y0="-8" y1="8" z0="-84" z1="-66"/>
    <xacro:block x0="-19" x1="-9.9" y0="-7" y1="7" z0="-94" z1="-84"/>
    <xacro:block x0="-15" x1="-7.9" y0="-5.5" y1="5.5" z0="-104.4" z1="-94"/>
  </link>

  <joint name="gripper_frame_joint" type="fixed">
    <parent link="gripper_link"/>
    <child link="gripper_frame_link"/>
    <origin xyz="-0.0079 -0.000218121 -0.0981274" rpy="0 ${pi} 0"/>
  </joint>
  <link name="gripper_frame_link"/>  <!-- on the fixed jaw's face, with z along the fingers -->

  <!-- The point of a pen 10 mm thick that lies along the fixed jaw. It is only a frame. -->
  <joint name="pen_joint" type="fixed">
    <parent link="gripper_frame_link"/>
    <child link="pen"/>
    <origin xyz="-0.005 0 ${0.0063 + $(arg pen_length)}"/>
  </joint>
  <link name="pen"/>

  <xacro:servo name="gripper" parent="gripper_link" child="moving_jaw_so101_v1_link"
               x="20.2" y="18.8" z="-23.4" rpy="${pi / 2} 0 0" lower="-0.174533" upper="1.74533"/>
  <link name="moving_jaw_so101_v1_link">
    <xacro:mass grams="12" x="-1.57" y="-30.02" z="19.28" xx="6.61" yy="1.89" zz="5.29" xy="-0.32" yz="-0.11"/>
    <xacro:block x0="-10" x1="10" y0="-20" y1="10" z0="-5" z1="43"/>
    <xacro:block x0="-8.3" x1="5" y0="-62" y1="-20" z0="10" z1="28"/>
    <xacro:block x0="-10.3" x1="0" y0="-72" y1="-62" z0="12.4" z1="25.4"/>
    <xacro:block x0="-12.3" x1="-5" y0="-82" y1="-72" z0="13.7" z1="24.1"/>
  </link>
</robot>
