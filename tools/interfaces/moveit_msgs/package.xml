<?xml version="1.0"?>
<package format="3">
  <name>moveit_msgs</name>
  <version>0.0.0</version>
  <description>The fields of moveit_msgs that gam_recognition uses, for the wheel environment.</description>
  <maintainer email="maintainers@example.org">gam_recognition maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>geometry_msgs</depend>
  <depend>object_recognition_msgs</depend>
  <depend>octomap_msgs</depend>
  <depend>sensor_msgs</depend>
  <depend>shape_msgs</depend>
  <depend>std_msgs</depend>
  <depend>trajectory_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
