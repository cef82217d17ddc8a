<!-- A RealSense, with its depth registered to the colour image. Needs the realsense2_camera package. -->
<launch>
  <arg name="models" default="models" description="Folder of model files"/>

  <set_env name="FASTRTPS_DEFAULT_PROFILES_FILE" value="$(env FASTRTPS_DEFAULT_PROFILES_FILE '$(find-pkg-share gam_recognition)/config/fastdds.xml')"/>
  <node pkg="realsense2_camera" exec="realsense2_camera_node" name="camera" namespace="camera" respawn="true">
    <param name="align_depth.enable" value="true"/>
    <param name="enable_sync" value="true"/>
  </node>
  <include file="$(find-pkg-share gam_recognition)/launch/recognition.launch.xml">
    <arg name="image" value="/camera/camera/color/image_raw"/>
    <arg name="depth" value="/camera/camera/aligned_depth_to_color/image_raw"/>
  </include>
</launch>
