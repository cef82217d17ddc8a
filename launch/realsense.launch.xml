<!-- A RealSense, with its depth registered to the colour image. Needs the realsense2_camera package. -->
<launch>
  <arg name="models" default="models" description="Folder of model files"/>
  <arg name="image" default="/camera/camera/color/image_raw" description="The colour topic; a D405's ends in image_rect_raw"/>

  <node pkg="realsense2_camera" exec="realsense2_camera_node" name="camera" namespace="camera" respawn="true" respawn_delay="1.0" launch-prefix="$(find-pkg-prefix gam_recognition)/lib/gam_recognition/with_transport">
    <param name="align_depth.enable" value="true"/>
    <param name="enable_sync" value="true"/>
    <!-- The node alone starts every stream, which costs USB bandwidth and needs IMU permissions. -->
    <param name="enable_infra" value="false"/>
    <param name="enable_infra1" value="false"/>
    <param name="enable_infra2" value="false"/>
    <param name="enable_gyro" value="false"/>
    <param name="enable_accel" value="false"/>
  </node>
  <include file="$(find-pkg-share gam_recognition)/launch/recognition.launch.xml">
    <arg name="image" value="$(var image)"/>
    <arg name="depth" value="/camera/camera/aligned_depth_to_color/image_raw"/>
  </include>
</launch>
